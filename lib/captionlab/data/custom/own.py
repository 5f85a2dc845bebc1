"""A user's own data set: captions and a folder of photos, checked, split and kept under a name."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from captionlab.data.copies import group_copies
from captionlab.data.custom.caption_files import read_captions
from captionlab.data.custom.columns import Wanted
from captionlab.data.custom.matching import match_photos
from captionlab.data.custom.splits import (
    SPLITS,
    column_splits,
    folder_splits,
    refuse,
    saved_splits,
    shuffled_place,
    split_pictures,
)
from captionlab.data.digests import digests
from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text.languages import choose_language, describe_language
from captionlab.data.text.leftovers import marker_doubts
from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json

FORMAT = 1


def register(
    captions: Path,
    images: Path,
    language: str | None = None,
    split_file: Path | None = None,
    *,
    wanted: Wanted | None = None,
    say: Callable[[str], object] = lambda line: None,
) -> str:
    """Check and split a data set, `say` what was chosen, and return the name that `load_own` knows it by.

    The name follows the photos, captions, language and split, and not the caption file's format or order.
    """
    folder = images.resolve()
    texts, written_splits, written_names = _read_photos(captions, folder, wanted, say)
    every_text = [text for group in texts.values() for text in group]
    is_guess, language = language is None, choose_language(language, every_text)
    say(describe_language(language, is_guess))
    for doubt in marker_doubts("captions", every_text):
        warnings.warn(doubt, stacklevel=2)

    source, origin, stated = captions, "the caption file", column_splits(written_splits, captions)
    if not stated:
        stated = folder_splits({file: file for file in texts}) or folder_splits(written_names)
        origin = "the folders" if stated else "a seeded draw"
    if split_file is not None and split_file.exists():
        source, origin, stated = split_file, str(split_file), saved_splits(texts, stated, split_file)
    if stated and (drawn := [split for split in ("val", "test") if split not in stated.values()]):
        origin += f", with {' and '.join(drawn)} drawn from train"
    content = dict(zip(texts, digests([folder / file for file in texts]), strict=True))
    pictures = group_copies(folder, content)
    splits = split_pictures(pictures, stated, source)
    sizes = Counter(splits.values())
    say(f"Photos: {', '.join(f'{sizes[split]:,} {split}' for split in SPLITS)}, split by {origin}.")
    if copies := [files for files in pictures if len(files) > 1]:
        example = f"{copies[0][1]!r} of {copies[0][0]!r}"
        say(f"Copies: {len(texts) - len(pictures):,}, such as {example}. Each stays in its picture's split.")

    rows = [[file, splits[file], sorted(texts[file])] for file in sorted(texts, key=shuffled_place)]
    name = "own_" + key(FORMAT, language, rows, content)[:12]
    write_json(_file(name), {"format": FORMAT, "language": language, "folder": str(folder), "photos": rows}, None)
    return name


def is_own(name: str) -> bool:
    """Whether a data set's name has the form that `register` gives."""
    return re.fullmatch("own_[0-9a-f]{12}", name) is not None


def load_own(name: str) -> Dataset:
    """A registered data set. Each split is in a fixed shuffled order, so its start is a fair sample."""
    splits: dict[str, list[Photo]] = {split: [] for split in SPLITS}
    try:
        stored = read_json(_file(name))
        for file, split, captions in stored["photos"]:
            splits[split].append(Photo(Path(stored["folder"], file), tuple(map(Caption, captions)), label=file))
    except OSError, ValueError, KeyError, TypeError:
        problem = f"No data set {name!r} is in {_file(name).parent}, or it is damaged"
        raise CaptionlabError(f"{problem}. Give its captions and photos again.") from None
    train, val, test = map(tuple, splits.values())
    return Dataset(name, stored["language"], train, val, test)


def _file(name: str) -> Path:
    return cache_root() / "own" / f"{name}.json"


def _read_photos(
    source: Path, folder: Path, wanted: Wanted | None, say: Callable[[str], object]
) -> tuple[dict[str, list[str]], dict[str, dict[str, str]], dict[str, str]]:
    """By each photo's path inside the folder: its captions, the splits that they give, and its name as written."""
    caption_file = read_captions(source, wanted)
    say(caption_file.summary())
    images = {name: caption_file.images[name] for name in caption_file.captions()}
    written = {name: image.file or name for name, image in images.items()}
    places = {name: image.places[0] for name, image in images.items() if image.places}
    files = match_photos(written, folder, source, places)
    texts: defaultdict[str, list[str]] = defaultdict(list)
    splits: defaultdict[str, dict[str, str]] = defaultdict(dict)
    empty = [repr(written[name]) for name in images if name not in places]
    for name, image in images.items():
        splits[files[name]] |= image.splits
        for place, caption in zip(image.places, image.captions, strict=True):
            texts[files[name]].append(" ".join(unicodedata.normalize("NFC", caption).split()))
            if not any(map(str.isalnum, caption)):
                empty.append(f"{written[name]!r} ({place})")
    refuse(source, "empty captions", empty, "Write them, or remove their rows.")
    return texts, splits, {files[name]: written[name] for name in images}
