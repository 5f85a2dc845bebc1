"""The flags and steps of every command that reads a user's caption files."""

import argparse
from collections.abc import Sequence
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
