"""A user's own data set: a caption file and a folder of photos, checked, split and kept under a name."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from captionlab.data.custom.caption_files import read_captions
from captionlab.data.custom.names import Names, name_parts
from captionlab.data.custom.splits import LEAST, SPLITS, complete, read_split, shuffled_place, split_name
from captionlab.data.digests import digests
from captionlab.data.images import find_photos, load_image
from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text.languages import choose_language
from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root
from captionlab.storage import key, read_versioned, write_json

FORMAT = 1


@dataclass
class _Found:
    """What the caption file says of one photo."""

    written: str  # the fullest of the names that it goes by
    place: str
    captions: list[str] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)  # each with a place that gives it


def register(captions: Path, images: Path, language: str | None = None, split_file: Path | None = None) -> str:
    """Check and split a data set, and return the name that `load_own` knows it by.

    The name follows the photos, captions, language and split, and not the caption file's format or order.
    """
    if not images.is_dir():
        raise CaptionlabError(f"{images} is not a folder. Name the folder that holds the photos.")
    folder = images.resolve()
    photos = _match(captions, folder)
    texts = [caption for photo in photos.values() for caption in photo.captions]
    language = choose_language(language, texts)
    content = dict(zip(photos, digests([folder / file for file in photos]), strict=True))
    splits = _split(photos, content, captions, split_file)

    rows = [[file, splits[file], sorted(photos[file].captions)] for file in sorted(photos, key=shuffled_place)]
    name = "own_" + key(FORMAT, language, rows, content)[:12]
    if not _file(name).exists():  # otherwise these very bytes have been decoded before
        _check_readable([folder / file for file in photos])
    stored = {"format": FORMAT, "language": language, "folder": str(folder), "photos": rows}
    write_json(_file(name), stored, indent=None)
    return name


def is_own(name: str) -> bool:
    """Whether a data set's name has the form that `register` gives."""
    return re.fullmatch("own_[0-9a-f]{12}", name) is not None


def load_own(name: str) -> Dataset:
    """A registered data set. Each split is in a fixed shuffled order, so its start is a fair sample."""
    if not is_own(name) or not _file(name).exists():
        raise CaptionlabError(f"No data set {name!r} is in {_file(name).parent}. Give its captions and photos again.")
    stored = read_versioned(_file(name), FORMAT)
    folder = Path(stored["folder"])
    shared = Counter(file.rpartition("/")[2].casefold() for file, _, _ in stored["photos"])
    splits: dict[str, list[Photo]] = {split: [] for split in SPLITS}
    for file, split, captions in stored["photos"]:
        label = file if shared[file.rpartition("/")[2].casefold()] > 1 else ""
        splits[split].append(Photo(folder / file, tuple(map(Caption, captions)), label=label))
    train, val, test = map(tuple, splits.values())
    return Dataset(name, stored["language"], train, val, test)


def _file(name: str) -> Path:
    return cache_root() / "own" / f"{name}.json"


def _refuse(source: Path, problem: str, cases: Sequence[str], advice: str) -> None:
    if cases:
        more = f" and {len(cases) - 3} more" if len(cases) > 3 else ""
        raise CaptionlabError(f"{source}: {problem}: {', '.join(cases[:3])}{more}. {advice}")


def _match(source: Path, folder: Path) -> dict[str, _Found]:
    """The captioned photos, by their paths inside the folder."""
    contents = read_captions(source)
    files = (photo.relative_to(folder).as_posix() for photo in find_photos([folder]))
    names = Names((file, file) for file in files)
    fitting: dict[str, list[str]] = {}
    photos: dict[str, _Found] = {}
    missing, ambiguous, empty = [], [], []
    for entry in contents.entries:
        written = contents.files.get(entry.image, entry.image)
        if written not in fitting:
            fitting[written] = fits = names.find(written)
            if not fits:
                missing.append(f"{written!r} ({entry.place})")
            elif len(fits) > 1:
                ambiguous.append(f"{written!r} ({entry.place}) is {fits[0]!r} or {fits[1]!r}")
        if len(fitting[written]) != 1:
            continue
        (file,) = fitting[written]
        photo = photos.get(file) or photos.setdefault(file, _Found(written, entry.place))
        if written != photo.written:
            ours, theirs = (name_parts(name.casefold())[-2:-1] for name in (written, photo.written))
            if ours and theirs and ours != theirs:  # two folders' photos, of which one is gone
                ambiguous.append(f"{photo.written!r} and {written!r} ({entry.place}) are both {file!r}")
            photo.written = written if ours else photo.written
        texts = [" ".join(unicodedata.normalize("NFC", text).split()) for text in entry.captions]
        if not texts or not all(any(map(str.isalnum, text)) for text in texts):
            empty.append(f"{written!r} ({entry.place})")
        photo.captions += texts
        if entry.split:
            photo.splits.setdefault(split_name(entry.split, f"{source}: {entry.place}"), entry.place)
    _refuse(source, f"photos missing from {folder}", missing, "Add them, or remove their captions.")
    _refuse(source, "ambiguous names", ambiguous, "Give each photo's folder and suffix as they are on the disk.")
    _refuse(source, "empty captions", empty, "Write them, or remove their rows.")
    return photos


def _split(
    photos: Mapping[str, _Found], content: Mapping[str, str], source: Path, split_file: Path | None
) -> dict[str, str]:
    """Each photo's split. Copies of one picture stay together, so that no test picture is trained on."""
    given = _column(photos, source)
    if split_file is not None and split_file.exists():
        source, given = split_file, _saved(photos, given, split_file)
    copies = defaultdict(list)
    for file in sorted(photos):
        copies[content[file]].append(file)
    pictures, leaks = {}, []
    for files in copies.values():
        homes = {given[file]: file for file in files if file in given}
        if len(homes) > 1:
            leaks.append(" is ".join(f"{file!r} ({split})" for split, file in homes.items()))
        pictures[files[0]] = next(iter(homes), "train")
    _refuse(source, "the same picture in two splits", leaks, "Put the copies in one split, or keep one.")

    pictures = complete(pictures)
    sizes = Counter(pictures.values())
    if min(sizes[split] for split in SPLITS) < LEAST:
        raise CaptionlabError(
            f"{source}: too few photos: {len(pictures)} different one(s) give "
            f"{', '.join(f'{sizes[split]} to {split}' for split in SPLITS)}, and each split needs {LEAST}."
        )
    return {file: pictures[files[0]] for files in copies.values() for file in files}


def _column(photos: Mapping[str, _Found], source: Path) -> dict[str, str]:
    """The splits that the caption file gives: one for every photo, or none at all."""
    twice = [
        f"{file!r} ({' and '.join(f'{split} at {place}' for split, place in photo.splits.items())})"
        for file, photo in photos.items()
        if len(photo.splits) > 1
    ]
    _refuse(source, "photos in two splits", twice, "Give all of a photo's captions one split.")
    given = {file: next(iter(photo.splits)) for file, photo in photos.items() if photo.splits}
    blank = [f"{file!r} ({photo.place})" for file, photo in photos.items() if given and not photo.splits]
    _refuse(source, "photos without a split", blank, "Fill in the split column, or remove it.")
    return given


def _saved(photos: Mapping[str, _Found], column: dict[str, str], path: Path) -> dict[str, str]:
    """The splits of a split file, and the caption file's for photos that it does not list."""
    names = Names((file, file) for file in photos)
    carved = set(SPLITS) - set(column.values())
    saved: dict[str, str] = {}
    ambiguous, twice, changed = [], [], []
    for place, image, split in read_split(path):
        fits = names.find(image)
        if len(fits) > 1:
            ambiguous.append(f"{image!r} ({place}) is {fits[0]!r} or {fits[1]!r}")
        elif fits:  # otherwise the photo has left the data set
            if saved.setdefault(fits[0], split) != split:
                twice.append(f"{image!r} ({place})")
            stated = column.get(fits[0], split)
            if stated != split and not (stated == "train" and split in carved):
                changed.append(f"{image!r} ({split} at {place}, but {stated} there)")
    _refuse(path, "ambiguous names", ambiguous, "Give each photo's folder and suffix.")
    _refuse(path, "photos in two splits", twice, "Keep one row for each.")
    _refuse(path, "it contradicts the caption file's split column", changed, "Mend one, or delete this file.")
    if not saved:
        raise CaptionlabError(f"{path} lists none of these photos. Delete it to split them afresh.")
    if not column and (new := [file for file in photos if file not in saved]):
        warnings.warn(f"{path} lacks {len(new)} photo(s), such as {new[0]!r}. They are trained on.", stacklevel=4)
    return column | saved


def _check_readable(photos: Sequence[Path]) -> None:
    with ThreadPoolExecutor(4) as pool:  # Pillow decodes outside the interpreter's lock
        try:
            checked = tqdm(pool.map(_fault, photos), "Checking photos", len(photos), leave=False, disable=None)
            faults = [(photo, fault) for photo, fault in zip(photos, checked, strict=True) if fault]
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C need not wait for the rest
    if faults:
        others = ", ".join(photo.name for photo, _ in faults[1:4])
        raise CaptionlabError(faults[0][1] + (f" {len(faults) - 1} more cannot be read: {others}." if others else ""))


def _fault(photo: Path) -> str:
    try:
        load_image(photo, 8)  # the whole file is decoded, but a JPEG at an eighth of its size
    except CaptionlabError as error:
        return str(error).rstrip(".") + "."
    return ""
