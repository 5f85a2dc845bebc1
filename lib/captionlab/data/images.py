"""The one image loader: any photo file becomes the upright RGB picture that a viewer shows."""

import os
import struct
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from captionlab.errors import CaptionlabError

SUFFIXES = {".avif", ".bmp", ".gif", ".heic", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
MAX_PIXELS = 300_000_000  # half as much again as the largest phone cameras take

Source = str | Path | Image.Image

# Pillow warns above its limit and refuses above twice that. Its default would turn away a 200-megapixel photo.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `load_image` refuses these itself


def load_image(source: Source, size: int | None = None, crop: bool = False) -> Image.Image:
    """Read a photo. Transparent parts become white. With `size` it is squashed, or cropped, to a square."""
    if isinstance(source, Image.Image):
        return _upright_rgb(source, size, crop)
    try:
        with Image.open(source) as image:
            if image.width * image.height > MAX_PIXELS:  # only the header has been read so far
                raise Image.DecompressionBombError
            if size:
                image.draft(None, (2 * size, 2 * size))  # a large JPEG decodes far faster at a reduced scale
            return _upright_rgb(image, size, crop)
    except UnidentifiedImageError:
        raise CaptionlabError(f"{source} is empty or not a readable picture. Save it as JPEG or PNG.") from None
    except Image.DecompressionBombError:
        raise CaptionlabError(f"{source} has over {MAX_PIXELS // 10**6} million pixels. Save a smaller copy.") from None
    except (struct.error, TypeError) as error:  # what Pillow raises for a damaged EXIF block
        raise CaptionlabError(f"Cannot read {source}: its metadata is damaged. Save it again.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise CaptionlabError(f"Cannot read {source}: {getattr(error, 'strerror', None) or error}") from None


def _upright_rgb(image: Image.Image, size: int | None, crop: bool) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    if size is None:
        return image
    return (ImageOps.fit if crop else Image.Image.resize)(image, (size, size), Image.Resampling.BICUBIC)


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """Files as they are named, and each folder's photos in name order, without hidden files or litter."""
    photos = []
    for path in paths:
        if not path.is_dir():
            photos.append(path)
            continue
        found = list(_photos_under(path, set()))
        if not found:
            raise CaptionlabError(f"{path} holds no photos (files that end in .jpg, .png and the like).")
        photos += found
    return photos


def _photos_under(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Linked folders are entered too, unless they lead back to one of those `above`."""
    if (real := folder.resolve()) in above or not os.access(folder, os.R_OK):
        return
    for name in sorted(path.name for path in folder.iterdir() if not path.name.startswith(".")):
        path = folder / name
        if path.suffix.lower() in SUFFIXES and path.is_file():
            yield path
        elif path.is_dir():
            yield from _photos_under(path, above | {real})
