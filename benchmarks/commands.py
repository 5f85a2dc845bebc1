"""Whole commands, from start to exit. Their photos are crops of the open samples, so no data set is needed."""

import csv
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from cases import RANDOM, Row, made_up_text, seconds

SMALL, LARGE = (500, 375), (4000, 3000)


def _command(*words: str, repeats: int = 1, warmups: int = 0) -> float:
    line = [Path(sys.executable).with_name("captionlab"), *words]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True), repeats, warmups)


@contextmanager
def _scratch() -> Iterator[None]:
    """An empty working folder and cache."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["CAPTIONLAB_CACHE"] = str(Path(folder) / "cache")
        yield


def _write_photos(folder: str, count: int, size: tuple[int, int]) -> None:
    from captionlab.data.images import load_image
    from captionlab.data.samples import open_photos

    Path(folder).mkdir()
    samples = [load_image(photo) for photo in open_photos()]
    for number in range(count):
        photo, (left, top) = samples[number % len(samples)], RANDOM.uniform(0, 100, 2)
        photo.resize(size, box=(left, top, *photo.size)).save(f"{folder}/{number}.jpg")


def _write_captions(file: str, images: int, each: int) -> None:
    with Path(file).open("w", newline="") as stream:
        rows = ([f"{number}.jpg", made_up_text()] for number in range(images) for _ in range(each))
        csv.writer(stream).writerows([["image", "caption"], *rows])


def caption(model: str) -> Row:
    with _scratch():
        for folder, count, size in (("few", 1, SMALL), ("many", 100, SMALL), ("large", 20, LARGE)):
            _write_photos(folder, count, size)
        return {
            "model": model,
            "1 photo, s": _command("caption", "few", "--model", model, repeats=3, warmups=1),
            "100 photos, s": _command("caption", "many", "--model", model),
            "20 of 12 megapixels, s": _command("caption", "large", "--model", model),
        }


def other(command: str, images: int = 0) -> Row:
    with _scratch():
        _write_captions("references.csv", images, 5)
        if command == "train":
            _write_photos("photos", images, SMALL)
            took = _command("train", "--captions", "references.csv", "--images", "photos", "--out", "model")
        elif command == "score":
            _write_captions("predictions.csv", images, 1)
            took = _command("score", "predictions.csv", "references.csv", repeats=3)
        else:
            took = _command(*command.split(), repeats=3)
    return {"command": f"`captionlab {command}`", "photos": images or "-", "seconds": took}
