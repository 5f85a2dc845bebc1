"""The flags and steps that `score` and `compare` share."""

import argparse
import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from captionlab.cli.reading import (
    add_reading_options,
    find_photo_files,
    image_aliases,
    read_caption_file,
    read_scored_files,
)
from captionlab.errors import CaptionlabError
from captionlab.metrics.scoring import DEFAULT_METRICS, METRICS, PUBLISHED_CLIP, metric_names


@contextmanager
def without_collecting() -> Iterator[None]:
    """Scoring makes millions of small lists and no cycles. Searching them for cycles only slows it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def add_scoring_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--metrics", help=f"any of {','.join(METRICS)} (default: {','.join(DEFAULT_METRICS)})")
    command.add_argument("--tokenized", action="store_true", help="the text only needs splitting at spaces")
    command.add_argument("--objects", type=Path, metavar="INSTANCES.json", help="COCO's annotations, for chair")
    command.add_argument("--images", type=Path, metavar="DIR", help="the folder of the photos")
    command.add_argument("--clip-model", metavar="ID", help=f"a hub id or folder, for clip (default: {PUBLISHED_CLIP})")
    command.add_argument("--intervals", action="store_true", help='with --json: add the key "intervals"')
    add_reading_options(command)


def chosen_metrics(arguments: argparse.Namespace) -> list[str]:
    """Those of --metrics, or else those that the other flags point to. What each one needs must be there."""
    if arguments.metrics is not None:
        metrics = metric_names(arguments.metrics)
    elif arguments.references is None and arguments.images:
        metrics = ["clip"]
    else:
        implied = {"chair": arguments.objects, "clip": arguments.clip_model}
        metrics = [*DEFAULT_METRICS, *(metric for metric, flag in implied.items() if flag)]
    if arguments.references is None and metrics != ["clip"]:
        raise CaptionlabError("Give a references file. Only --metrics clip, with --images DIR, works without one.")
    if "chair" in metrics and not arguments.objects:
        raise CaptionlabError("CHAIR needs to know the photos' objects: give COCO's annotations as --objects FILE.")
    if "clip" in metrics and not arguments.images:
        raise CaptionlabError("CLIPScore needs the photos: give their folder as --images DIR.")
    if arguments.images and not arguments.images.is_dir():
        raise CaptionlabError(f"{arguments.images} is not a folder. Give --images the folder of the photos.")
    return metrics


def read_runs(
    files: Sequence[Path], arguments: argparse.Namespace
) -> tuple[list[dict[str, str]], dict[str, list[str]] | None, str | None]:
    """Each file's predictions, the references if there are any, and the language."""
    if arguments.references is not None:
        return read_scored_files(files, arguments.references, arguments)
    runs = [read_caption_file(file, arguments, predictions=True).predictions() for file in files]
    return runs, None, arguments.language


def scoring_options(
    images: Iterable[str], file: Path, arguments: argparse.Namespace, with_photos: bool, with_objects: bool
) -> dict[str, Any]:
    """The keywords for `evaluate` on these images of the predictions in `file`."""
    options = {"tokenized": arguments.tokenized, "clip_model": arguments.clip_model or PUBLISHED_CLIP}
    if not (with_photos or with_objects):
        return options
    other_names = image_aliases(arguments.references or file, arguments)
    aliases = {image: other_names.get(image, []) for image in images}
    if with_objects:
        from captionlab.data.custom.instances import read_objects

        options["objects"] = read_objects(arguments.objects, aliases)
    if with_photos:
        options["photos"] = find_photo_files(aliases, arguments.images)
    return options


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Before any work: the file can be written, and writing it loses nothing that was given to read."""
    if path.is_dir():
        raise CaptionlabError(f"{path} is a folder. Name the file to write.")
    if path.exists() and any(file and file.exists() and path.samefile(file) for file in inputs):
        raise CaptionlabError(f"{path} is one of the inputs. Name another file to write.")


def named_scores(scores: Mapping[str, float | None], clip_model: str | None) -> dict[str, Any]:
    """The scores for JSON. A CLIPScore means nothing without its model."""
    return {**scores, "clip_model": clip_model} if clip_model else dict(scores)
