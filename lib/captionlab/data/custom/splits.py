"""Which photos train, validate and test: the names of splits, a seeded split, and the file that keeps one."""

import csv
import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from captionlab.data.custom.names import Names, name_parts
from captionlab.data.custom.tables import column_name, read_table
from captionlab.data.formulas import as_text, from_text
from captionlab.data.records import Dataset
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing

SPLITS = ("train", "val", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "restval"), "train"),  # Karpathy's restval is trained on
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LEAST = 2  # pictures in each split, because CIDEr-D needs two
_SEED = "0"
_SPLIT_FOLDER = re.compile(rf"({'|'.join(SPLIT_NAMES)})(?:\d*|images|imgs|photos|set|data)")  # val2014, test_images


def refuse(source: Path, problem: str, cases: Sequence[str], advice: str) -> None:
    """Refuse a file in one line that names the first few cases of a problem, if there are any."""
    if cases:
        more = f" and {len(cases) - 3} more" if len(cases) > 3 else ""
        raise CaptionlabError(f"{source}: {problem}: {', '.join(cases[:3])}{more}. {advice}")


def split_name(written: str, place: str) -> str:
    if (name := column_name(written)) not in SPLIT_NAMES:
        raise CaptionlabError(f"{place} has the split {written!r:.40}. Write train, val or test.")
    return SPLIT_NAMES[name]


def shuffled_place(name: str) -> bytes:
    """A sort key that shuffles names the same way on every machine, whatever order they come in."""
    return hashlib.sha256(f"{_SEED}:{name}".encode()).digest()


def complete(stated: Mapping[str, str]) -> dict[str, str]:
    """Each picture's split. If val or test has no picture, it takes a tenth of them all from train."""
    splits = dict(stated)
    train = sorted((name for name, split in stated.items() if split == "train"), key=shuffled_place)
    for split in ("test", "val"):
        if split not in stated.values():
            count = max(LEAST, round(len(stated) / 10))
            splits.update(dict.fromkeys(train[:count], split))
            del train[:count]
    return splits


def write_split(data: Dataset, path: Path) -> None:
    """An image,split table, with a quote before any name that a spreadsheet would run as a formula."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "split"])
        for split, photos in data.splits.items():
            writer.writerows([as_text(photo.name), split] for photo in photos)


def column_splits(written: Mapping[str, Mapping[str, str]], source: Path) -> dict[str, str]:
    """The caption file's split for every photo, or for none. `written` has each photo's splits, with their places."""
    splits, twice = {}, []
    for file, places in written.items():
        named = {split_name(split, f"{source}: {place}"): place for split, place in places.items()}
        if len(named) > 1:
            twice.append(f"{file!r} ({' and '.join(f'{split} at {place}' for split, place in named.items())})")
        elif named:
            [splits[file]] = named
    refuse(source, "photos in two splits", twice, "Give all of a photo's captions one split.")
    blank = [repr(file) for file in written if splits and file not in splits]
    refuse(source, "photos without a split", blank, "Fill in the split column, or remove it.")
    return splits


def folder_splits(paths: Mapping[str, str]) -> dict[str, str]:
    """Each photo's split by the folders in its path, if they tell the photos apart. Any other folder trains."""
    splits = dict.fromkeys(paths, "train")
    for file, path in paths.items():
        for folder in name_parts(path)[:-1]:
            if match := _SPLIT_FOLDER.fullmatch(column_name(folder)):
                splits[file] = SPLIT_NAMES[match[1]]
    return splits if len(set(splits.values())) > 1 else {}


def saved_splits(files: Collection[str], stated: dict[str, str], path: Path) -> dict[str, str]:
    """The splits of a file that `write_split` wrote, and the `stated` ones for photos that it does not list."""
    names = Names((file, file) for file in files)
    carved = set(SPLITS) - set(stated.values())
    saved: dict[str, str] = {}
    shared, twice, changed = [], [], []
    for place, row in read_table(path, ["image", "split"]):
        image, split = from_text(row["image"]), split_name(row["split"], f"{path}: {place}")
        fitting = names.find(image)  # none, if the photo has left the data set
        if len(fitting) > 1:
            shared.append(image)
        for file in fitting:
            if saved.setdefault(file, split) != split:
                twice.append(f"{image!r} ({place})")
            if stated.get(file, split) != split and not (stated[file] == "train" and split in carved):
                changed.append(f"{image!r} ({split} at {place}, but {stated[file]} there)")
    refuse(path, "photos in two splits", twice, "Keep one row for each.")
    refuse(path, "it contradicts the split column or the folders", changed, "Mend one, or leave out --split.")
    if not saved:
        raise CaptionlabError(f"{path} lists none of these photos. Leave out --split to split them afresh.")
    if shared:  # whichever photo was meant keeps its split
        problem = f"{len(shared)} name(s), such as {shared[0]!r}, fit photos in several folders"
        warnings.warn(f"{path}: {problem}. All of those photos get the name's split.", stacklevel=2)
    if not stated and (new := [file for file in files if file not in saved]):
        problem = f"lacks {len(new)} photo(s), such as {new[0]!r}"
        warnings.warn(f"{path} {problem}. They are trained on, unless they copy a held-out photo.", stacklevel=2)
    return stated | saved


def split_pictures(pictures: Sequence[Sequence[str]], stated: Mapping[str, str], source: Path) -> dict[str, str]:
    """Each photo's split. A picture is a photo with its copies, which stay together so that no test picture trains."""
    splits, leaks = {}, []
    for files in pictures:
        homes = {stated[file]: file for file in files if file in stated}
        if len(homes) > 1:
            leaks.append(" is ".join(f"{file!r} ({split})" for split, file in homes.items()))
        splits[files[0]] = next(iter(homes), "train")
    refuse(source, "the same picture in two splits", leaks, "Put the copies in one split, or keep one.")

    splits = complete(splits)
    sizes = Counter(splits.values())
    if min(sizes[split] for split in SPLITS) < LEAST:
        raise CaptionlabError(
            f"{source}: too few photos: {len(splits)} different one(s) give "
            f"{', '.join(f'{sizes[split]} to {split}' for split in SPLITS)}, and each split needs {LEAST}."
        )
    return {file: splits[files[0]] for files in pictures for file in files}
