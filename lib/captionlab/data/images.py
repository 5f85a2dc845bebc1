"""The one image loader: any photo file becomes the upright RGB picture that a viewer shows."""

import math
import os
import re
import struct
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from captionlab.errors import CaptionlabError

MAX_PIXELS = 300_000_000  # half as much again as the largest phone cameras take
MAX_SIDE = 1_000_000  # resizing takes memory in proportion to the longer side
_LARGE = 64_000_000  # a picture of more pixels is converted tile by tile

_USUAL = {".heic", ".heif", ".hif", ".jpeg", ".jpg", ".mpo", ".png"}
_NOT_PICTURES = {".bufr", ".grib", ".h5", ".hdf", ".iim", ".mpeg", ".mpg", ".pdf"}  # though Pillow knows the suffixes
_RAW = re.compile(r"\.(3fr|arw|cr[23w]|dcr|dng|erf|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|ra[fw]|rw[2l]|sr[2fw]|x3f)")
_DRAWINGS = {".ai", ".emf", ".eps", ".ps", ".svg", ".svgz", ".wmf"}
_OTHER_PICTURES = {".dcm", ".exr", ".hdr", ".heics", ".heifs", ".jxl", ".jxr", ".kra", ".psb", ".svs", ".xcf"}
_PICTURE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|mif1|avi)", re.S)

Source = str | Path | Image.Image

# Pillow warns above its limit and refuses above twice that. Its default would turn away a 200-megapixel photo.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `load_image` refuses these itself


class _Levels(NamedTuple):
    """How to read a grey picture's numbers, where they are not simply 0 to 255."""

    dtype: np.dtype
    black: float
    white: float


def load_image(source: Source, size: int | None = None, crop: bool = False) -> Image.Image:
    """Read a photo. Transparent parts become white. With `size` it is squashed, or cropped, to a square."""
    if isinstance(source, Image.Image):
        return _upright_rgb(source, size, crop)
    try:
        with _open(Path(source)) as image:
            if image.width * image.height > MAX_PIXELS:  # only the header has been read so far
                raise Image.DecompressionBombError
            if max(image.size) > MAX_SIDE:
                raise ValueError(f"a side has over {MAX_SIDE:,} pixels. Save a smaller copy.")
            if size:
                image.draft(None, (2 * size, 2 * size))  # a large JPEG decodes far faster at a reduced scale
            if re.search("RGB[AX]?;16", str(image.tile)):
                _check_high_bytes(image)
            return _upright_rgb(image, size, crop)
    except UnidentifiedImageError:
        raise CaptionlabError(f"{source} is empty or not a readable picture. Save it as JPEG or PNG.") from None
    except Image.DecompressionBombError:
        raise CaptionlabError(f"{source} has over {MAX_PIXELS // 10**6} million pixels. Save a smaller copy.") from None
    except MemoryError:
        raise CaptionlabError(f"There is too little memory to read {source}. Save a smaller copy.") from None
    except (struct.error, TypeError) as error:  # what Pillow raises for a damaged EXIF block
        raise CaptionlabError(f"Cannot read {source}: its metadata is damaged. Save it again.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, IndexError) as error:  # each decoder has its own
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise CaptionlabError(f"Cannot read {source}: {cause}") from None


def _open(path: Path) -> ImageFile:
    start = b"" if path.is_fifo() else _first_bytes(path)  # a pipe can be read only once
    suffix = path.suffix.lower()
    if _RAW.fullmatch(suffix):  # Pillow would read only the thumbnail of some of these
        raise ValueError("it is a camera's RAW file. Export it as JPEG.")
    if suffix in _DRAWINGS or start.startswith((b"%!PS", b"\xc5\xd0\xd3\xc6")):  # Pillow would start Ghostscript
        raise ValueError("it is a vector drawing. Export it as PNG.")
    if start[4:8] == b"ftyp":
        _enable_heif_and_avif(is_avif=start[8:11] == b"avi")
    return Image.open(path)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(12)


def _enable_heif_and_avif(is_avif: bool) -> None:
    from PIL import features
    from pillow_heif import register_heif_opener

    register_heif_opener()
    if is_avif and not features.check("avif"):
        raise ValueError("this build of Pillow lacks AVIF. Get PyPI's with `pip install --force-reinstall pillow`.")


def _check_high_bytes(image: Any) -> None:
    """Of 16-bit colour, Pillow keeps only each number's high byte, though not of the colour that is transparent."""
    if "transparency" in image.info:
        image.info["transparency"] = tuple(value >> 8 for value in image.info["transparency"])
    if max(brightest for _, brightest in image.getextrema()[:3]) < 16:
        raise ValueError("it is nearly black, as it uses 12 or fewer of its 16 bits of colour. Export it with 8.")


def _upright_rgb(image: Image.Image, size: int | None, crop: bool) -> Image.Image:
    image.load()  # first, since loading turns a TIFF upright and drops its tag
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = image.width * image.height
    levels = _grey_levels(image)
    if pixels > _LARGE:
        rgb = _rgb_by_tiles(image, levels, shrink=math.ceil(math.sqrt(pixels / _LARGE)) if size else 1)
    else:
        rgb = _rgb(image, levels)
    rgb.info = {}  # or a second pass through the loader would turn it, or convert its colours, again
    if orientation != 1:
        rgb.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(rgb, in_place=True)
    if size is None:
        return rgb
    return (ImageOps.fit if crop else Image.Image.resize)(rgb, (size, size), Image.Resampling.BICUBIC)


def _rgb_by_tiles(image: Image.Image, levels: _Levels | None, shrink: int) -> Image.Image:
    """`_rgb` at 1/`shrink` of the width and height, without the whole copies that its steps make."""
    rgb = Image.new("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    side = 1024 * shrink
    for top, left in product(range(0, image.height, side), range(0, image.width, side)):
        tile = image.crop((left, top, min(left + side, image.width), min(top + side, image.height)))
        rgb.paste(_rgb(tile, levels).reduce(shrink), (left // shrink, top // shrink))
    return rgb


def _rgb(image: Image.Image, levels: _Levels | None) -> Image.Image:
    """A new picture, in 8-bit sRGB on white."""
    profile = image.info.get("icc_profile")
    mode = "CMYK" if image.mode == "CMYK" else "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    if levels:
        image = _grey_in_8_bits(image, levels)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if profile and (transform := _to_srgb(profile, mode)):
        return transform.apply(image.convert(mode))
    return image.convert("RGB")


def _grey_levels(image: Image.Image) -> _Levels | None:
    tags = getattr(image, "tag_v2", {})  # a TIFF's
    signed = tags.get(ExifTags.Base.SampleFormat) == (2,)
    if not (image.mode.startswith(("I", "F")) or (image.mode == "L" and signed)):
        return None
    sample = np.asarray(image.resize((min(image.width, 1000), min(image.height, 1000)), Image.Resampling.NEAREST))
    if tags and image.mode in ("L", "I"):  # Pillow takes every byte for unsigned, and every 32-bit number for signed
        sample = sample.view(f"{'i' if signed else 'u'}{sample.itemsize}")
    black, white = _black_and_white(sample)
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 and image.mode != "L":  # "zero is white"
        black, white = white, black
    return _Levels(sample.dtype, black, white)


def _black_and_white(sample: np.ndarray) -> tuple[float, float]:
    """Files seldom say which number is white, so it is told from the brightest pixel."""
    values = sample.astype(np.float64)
    values = values[np.abs(values) < 1e30]  # NaN, infinity and the largest floats mark missing pixels
    darkest, brightest = (values.min(), values.max()) if values.size else (0, 0)
    if sample.dtype.name == "uint16" and brightest >= 2**12:
        return 0, 2**16 - 1
    for bits in (1, 8, 10, 12, 15, 16):  # floats from 0 to 1, a camera's 12 bits stored in 16, and so on
        white = 2**bits - 1
        if darkest >= 0 and white / 4 < brightest <= white:
            return 0, white
    low, high = np.percentile(values, [0.1, 99.9]) if values.size else (0, 0)
    if low < high:  # measurements: stretch them, but not to reach a few stray pixels
        return low, high
    return (darkest, brightest) if darkest < brightest else (0, abs(brightest) or 1)


def _grey_in_8_bits(image: Image.Image, levels: _Levels) -> Image.Image:
    """Pillow's `convert` would clip the numbers at 255, and not scale them."""
    values = np.asarray(image).view(levels.dtype)
    ends, shades = zip(*sorted([(levels.black, 0), (levels.white, 255)]), strict=True)
    shade = np.interp(values, ends, shades)
    grey = np.nan_to_num(shade, copy=False).round(out=shade).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> Any:
    """The transform for an embedded colour profile, or None if it does not fit the mode or would change little.

    Cameras' and phones' profiles (sRGB, Display P3, Adobe RGB) change little, and backbones learned without them.
    """
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    grey_skin_and_sky = np.array([[(128, 128, 128), (160, 110, 90), (90, 110, 160)]], np.uint8)
    probe = Image.fromarray(grey_skin_and_sky).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"), int)
    return transform if mode == "CMYK" or np.abs(change).max() > 24 else None


def find_pictures(paths: Iterable[Path]) -> list[Path]:
    """Files as they are named, and all that may be a picture in each folder, in name order.

    That includes what cannot be read, such as a RAW file or a closed folder, for `load_image` to name with the cause.
    """
    pictures = []
    for path in paths:
        inside = list(_pictures_under(path, set())) if path.is_dir() else [path]
        if not inside:
            raise CaptionlabError(f"{path} holds no photos (files that end in .jpg, .png and the like).")
        pictures += inside
    return pictures


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """Those of `find_pictures` that are files of a kind that can be read. A warning names the others."""
    photos: list[Path] = []
    others: list[Path] = []
    for path in find_pictures(paths):
        is_photo = (_is_readable(path.suffix.lower()) or not path.suffix) and path.is_file()
        (photos if is_photo else others).append(path)
    if others:
        listed = ", ".join(map(str, others[:3])) + f" and {len(others) - 3} more" * (len(others) > 3)
        warnings.warn(f"Left out, since they cannot be read as photos: {listed}.", stacklevel=2)
    return photos


def _pictures_under(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Without hidden files. Linked folders are entered too, unless they lead back to one of those `above`."""
    if (resolved := folder.resolve()) in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = folder / entry.name
        if entry.is_symlink() and not path.exists():  # to a photo or a folder on a drive that is away
            if not path.suffix or _looks_like_a_picture(path):
                yield path
        elif entry.is_dir():
            yield from _pictures_under(path, above | {resolved})
        elif entry.is_file() and _looks_like_a_picture(path):
            yield path


def _is_readable(suffix: str) -> bool:
    """The usual suffixes come first, since Pillow imports all its plug-ins to list the others."""
    return suffix in _USUAL or suffix in _pillows_suffixes()


@lru_cache
def _pillows_suffixes() -> set[str]:
    readable = {suffix for suffix, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    return (readable | {".avif"}) - _NOT_PICTURES - _DRAWINGS


def _looks_like_a_picture(file: Path) -> bool:
    suffix = file.suffix.lower()
    if _is_readable(suffix) or _RAW.fullmatch(suffix) or suffix in _DRAWINGS or suffix in _OTHER_PICTURES:
        return True
    try:  # a download may have no suffix, or one such as .jpg_large
        return bool(_PICTURE_START.match(_first_bytes(file)))
    except OSError:
        return not suffix
