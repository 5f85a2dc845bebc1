"""The flags and steps of every command that reads a user's caption files."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from captionlab.errors import CaptionlabError


def add_own_data(command: argparse.ArgumentParser, required: bool) -> None:
    command.add_argument(
        "--captions", type=Path, required=required, metavar="FILE", help="your captions: CSV, xlsx, JSON"
    )
    command.add_argument("--images", type=Path, required=required, metavar="DIR", help="the folder of their photos")
    command.add_argument("--language", metavar="CODE", help="such as fr or zh; guessed from the script if not given")
    command.add_argument("--split", type=Path, metavar="FILE", help="the split.csv of an earlier training, to keep it")


def register_own_data(arguments: argparse.Namespace) -> str:
    from captionlab.data.custom.own import register

    if not (arguments.captions and arguments.images):
        raise CaptionlabError("Your own data needs both --captions FILE and --images DIR.")
    if arguments.split and not arguments.split.is_file():
        raise CaptionlabError(f"{arguments.split} is not a file. Give the split.csv of an earlier training.")
    return register(arguments.captions, arguments.images, arguments.language, arguments.split)


def add_reading_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--language", metavar="CODE", help="such as en, ar or zh; guessed if not given")


def read_scored_files(
    systems: Sequence[Path], references: Path, arguments: argparse.Namespace
) -> tuple[list[dict[str, str]], dict[str, list[str]], str | None]:
    """Each file's predictions under the references' names for the images, the references, and their language."""
    from captionlab.data.custom.caption_files import read_for_scoring

    pairs = [read_for_scoring(file, references) for file in systems]
    return [predictions for predictions, _ in pairs], pairs[0][1], arguments.language


def image_aliases(references: Path, arguments: argparse.Namespace) -> dict[str, list[str]]:
    """Every other name, id or file name, of each image of the references."""
    from captionlab.data.custom.caption_files import read_captions

    contents = read_captions(references)
    aliases: dict[str, list[str]] = {image: [] for image in contents.captions()}
    for name, image in dict.fromkeys(contents.other_names):
        aliases.get(image, []).append(name)
    return aliases


def find_photo_files(aliases: Mapping[str, Sequence[str]], folder: Path) -> dict[str, Path]:
    """The photo in `folder` of each image of `aliases`. Pass only the images that are needed."""
    from captionlab.data.custom.names import Names
    from captionlab.data.images import find_photos

    files = (photo.relative_to(folder).as_posix() for photo in find_photos([folder]))
    names = Names((file, file) for file in files)
    photos = {}
    for image, others in aliases.items():
        fitting = {file for name in (image, *others) for file in names.find(name)}
        if len(fitting) != 1:
            raise CaptionlabError(f"Image {image!r} fits {len(fitting)} photos in {folder}.")
        photos[image] = folder / fitting.pop()
    return photos
