"""The flags and steps of every command that reads a user's caption files."""

import argparse
import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from captionlab.errors import CaptionlabError

if TYPE_CHECKING:
    from captionlab.data.custom.caption_files import CaptionFile


def add_own_data(command: argparse.ArgumentParser, required: bool) -> None:
    command.add_argument(
        "--captions", type=Path, metavar="FILE", help="CSV, xlsx, Parquet or JSON; left out, each photo's .txt file"
    )
    command.add_argument("--images", type=Path, required=required, metavar="DIR", help="the folder of the photos")
    command.add_argument("--split", type=Path, metavar="FILE", help="the split.csv of an earlier training, to keep it")
    _add_caption_options(command, "captions")
    _add_column(command, "--split-column", "the column that says train, val or test")


def add_reading_options(command: argparse.ArgumentParser) -> None:
    _add_caption_options(command, "references")
    _add_column(command, "--prediction-image-column", "the column that names the predictions' images")
    _add_column(command, "--prediction-column", "the column of the predictions; repeat it if the files differ")


def _add_caption_options(command: argparse.ArgumentParser, kind: str) -> None:
    command.add_argument("--language", metavar="CODE", help="such as en, fr or zh; guessed if not given")
    _add_column(command, "--image-column", f"the column that names the {kind}' images")
    _add_column(command, "--caption-column", f"the column of the {kind}; repeat it for several")


def _add_column(command: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    command.add_argument(flag, action="append", default=[], metavar="NAME", help=meaning)


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def register_own_data(arguments: argparse.Namespace) -> str:
    from captionlab.data.custom.columns import Wanted
    from captionlab.data.custom.own import register

    if not arguments.images:
        raise CaptionlabError("Your own data needs both --captions FILE and --images DIR.")
    if arguments.split and not arguments.split.is_file():
        raise CaptionlabError(f"{arguments.split} is not a file. Give the split.csv of an earlier training.")
    wanted = Wanted(images=arguments.image_column, captions=arguments.caption_column, split=arguments.split_column)
    captions = arguments.captions or arguments.images
    choices: list[str] = []  # held back, so that a refusal is the only line
    name = register(captions, arguments.images, arguments.language, arguments.split, wanted=wanted, say=choices.append)
    _say("\n".join(choices))
    return name


def read_scored_files(
    systems: Sequence[Path], references: Path, arguments: argparse.Namespace
) -> tuple[list[dict[str, str]], dict[str, list[str]], str]:
    """Each file's predictions under the references' names for the images, the references, and their language."""
    from captionlab.data.custom.matching import match_predictions
    from captionlab.data.text.languages import check_language, describe_language, only_language

    gc.set_threshold(200_000)  # captions make millions of lists, and none is in a cycle
    choices: list[str] = []
    files = [read_caption_file(system, arguments, predictions=True, say=choices.append) for system in systems]
    reference_file = read_caption_file(references, arguments, predictions=False, say=choices.append)
    predictions = [match_predictions(file, reference_file) for file in files]
    captions = reference_file.captions()
    language = arguments.language or only_language([text for image in predictions[0] for text in captions[image]])
    check_language(language)
    _say("\n".join([*choices, describe_language(language, is_guess=not arguments.language)]))
    return predictions, captions, language


def read_caption_file(
    path: Path, arguments: argparse.Namespace, predictions: bool, say: Callable[[str], None] = _say
) -> CaptionFile:
    """Read once, by the columns that the flags name, and then kept with the command's arguments."""
    from captionlab.data.custom.caption_files import read_captions
    from captionlab.data.custom.columns import Wanted

    files = vars(arguments).setdefault("caption_files", {})
    if (path, predictions) not in files:
        images = arguments.prediction_image_column if predictions else arguments.image_column
        captions = arguments.prediction_column if predictions else arguments.caption_column
        files[path, predictions] = read_captions(path, Wanted(predictions, images, captions))
        say(files[path, predictions].summary())
    return files[path, predictions]


def image_aliases(path: Path, arguments: argparse.Namespace) -> dict[str, list[str]]:
    """Every other name, id or file name, of each image of the references or, without those, of the predictions."""
    file = read_caption_file(path, arguments, predictions=arguments.references is None)
    return {name: image.aliases for name, image in file.images.items()}


def find_photo_files(aliases: Mapping[str, Sequence[str]], folder: Path) -> dict[str, Path]:
    """The photo in `folder` of each image of `aliases`: by its file name if it has one, and else by its id."""
    from captionlab.data.custom.matching import match_photos
    from captionlab.data.custom.names import is_photo

    written = {image: next(filter(is_photo, [*others, image]), image) for image, others in aliases.items()}
    return {image: folder / file for image, file in match_photos(written, folder, Path("--images"), {}).items()}
