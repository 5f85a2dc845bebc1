"""Find the photos that are one picture: the same pixels under other metadata, or saved again smaller or rougher.

A k-d tree of tiny thumbnails offers each photo a few neighbours, so time grows about in step with the photos.
Thumbnails then rule out most of those, and the rest are compared in finer detail.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from captionlab.data.images import load_image
from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root
from captionlab.progress import progress
from captionlab.storage import key, read_json, write_json

_VERSION = 1  # of the comparison, for the cache
_THUMBNAIL, _DETAIL = 16, 128  # pixels a side
_NEIGHBOURS = 12

# How far two copies may be apart, on the scale of 0 to 255.
_MEAN_BRIGHTNESS = 4.5  # root mean square over a thumbnail
_BRIGHTNESS = 24  # in any one pixel of a thumbnail
_COLOUR = 16  # in any sixteenth of it, since JPEG keeps colour coarsely
_DETAIL_BRIGHTNESS = 64  # in any one pixel of the finer comparison
_SHARE_OF_CONTRAST = 0.3  # so that two plain pictures, such as fields seen from the air, have to be closer

_UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@dataclass(frozen=True, slots=True)
class _View:
    """A photo as a viewer shows it or, since a copy may have lost the orientation tag, as it is stored."""

    path: Path
    size: tuple[int, int]
    turn: Image.Transpose | None
    thumbnail: np.ndarray  # (16, 16, 3), YCbCr


def group_copies(folder: Path, digests: Mapping[str, str]) -> list[list[str]]:
    """The files of each picture, in name order. Every photo is decoded, unless these very bytes were before."""
    paths = {digest: folder / file for file, digest in sorted(digests.items(), key=lambda item: item[1])}
    cache = cache_root() / "copies" / f"{key(_VERSION, list(paths))}.json"
    try:
        picture_of = dict(zip(paths, map(int, read_json(cache)), strict=True))
    except OSError, ValueError, TypeError:
        picture_of = dict(zip(paths, _number_pictures(list(paths.values())), strict=True))
        write_json(cache, list(picture_of.values()), indent=None)
    pictures = defaultdict(list)
    for file in sorted(digests):
        pictures[picture_of[digests[file]]].append(file)
    return list(pictures.values())


def _number_pictures(paths: Sequence[Path]) -> list[int]:
    """A number for each photo, which its copies share."""
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    views = seekers = _read_views(paths)
    pictures = DisjointSet(paths)
    while seekers:  # many copies can fill each other's neighbours, so a picture that has grown looks again
        tree = KDTree([_outline(view.thumbnail) for view in views])
        outlines = [_outline(view.thumbnail) for view in seekers]
        _, nearest = tree.query(outlines, _NEIGHBOURS, distance_upper_bound=4 * _MEAN_BRIGHTNESS)
        merged = []
        for view, neighbours in zip(seekers, nearest, strict=True):
            for other in (views[index] for index in neighbours if index < len(views)):
                if not pictures.connected(view.path, other.path) and _are_copies(view, other):
                    pictures.merge(view.path, other.path)
                    merged.append(view.path)
        grown = {pictures[path] for path in merged}
        views = [view for view in views if pictures[view.path] == view.path]
        seekers = [view for view in views if view.path in grown]
    numbers = {path: number for number, path in enumerate(paths)}
    return [numbers[pictures[path]] for path in paths]


def _read_views(paths: Sequence[Path]) -> list[_View]:
    pool = ThreadPoolExecutor(4)  # Pillow decodes outside the interpreter's lock
    try:
        outcomes = list(progress(pool.map(_views, paths), "Checking photos", len(paths), disable=None))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C need not wait for the rest
    faults = sorted((path, str(one)) for path, one in zip(paths, outcomes, strict=True) if isinstance(one, Exception))
    if faults:
        others = ", ".join(path.name for path, _ in faults[1:4])
        more = f" {len(faults) - 1} more cannot be read: {others}." if others else ""
        raise CaptionlabError(f"{faults[0][1].rstrip('.')}.{more}")
    return [view for views in outcomes if isinstance(views, list) for view in views]


def _views(path: Path) -> list[_View] | CaptionlabError:
    try:
        upright = load_image(path, 4 * _THUMBNAIL).reduce(4).convert("YCbCr")
    except CaptionlabError as error:
        return error
    with Image.open(path) as image:
        size, turn = image.size, None
        with suppress(Exception):  # damaged metadata, which the loader has judged
            turn = _UNDO_ORIENTATION[image.getexif()[ExifTags.Base.Orientation]]
    stored = [] if turn is None else [_View(path, size, turn, np.asarray(upright.transpose(turn)))]
    return [_View(path, size, None, np.asarray(upright)), *stored]


def _sixteenths(thumbnail: np.ndarray) -> np.ndarray:
    return thumbnail.reshape(4, _THUMBNAIL // 4, 4, _THUMBNAIL // 4, 3).mean(axis=(1, 3)).reshape(16, 3)


def _outline(thumbnail: np.ndarray) -> np.ndarray:
    """The brightness of each sixteenth, and the mean colour."""
    sixteenths = _sixteenths(thumbnail)
    return np.concatenate([sixteenths[:, 0], sixteenths[:, 1:].mean(axis=0)])


def _are_copies(one: _View, other: _View) -> bool:
    first, second = one.thumbnail.astype(np.float32), other.thumbnail.astype(np.float32)
    difference = first - second
    brightness = difference[..., 0]
    mean_brightness = np.sqrt(np.mean(brightness**2))
    if mean_brightness > _MEAN_BRIGHTNESS or np.abs(brightness).max() > _BRIGHTNESS:
        return False
    contrast = min(np.linalg.norm(thumbnail.std(axis=(0, 1))) for thumbnail in (first, second))
    if contrast < 1:  # a blank has nothing to be known by but its very pixels
        return one.size == other.size and not difference.any() and _pixels(one) == _pixels(other)
    colour = np.abs(_sixteenths(difference)[:, 1:])
    if colour.max() > _COLOUR or max(mean_brightness, colour.mean()) > _SHARE_OF_CONTRAST * contrast:
        return False
    side = max(1, min(_DETAIL, min(*one.size, *other.size) // 3))  # well below the smaller copy's own sharpness
    return bool(np.abs(_detail(one, side) - _detail(other, side)).max() <= _DETAIL_BRIGHTNESS)


def _detail(view: _View, side: int) -> np.ndarray:
    image = load_image(view.path, side).convert("L")
    return np.asarray(image if view.turn is None else image.transpose(view.turn), np.float32)


def _pixels(view: _View) -> bytes:
    return load_image(view.path).tobytes()
