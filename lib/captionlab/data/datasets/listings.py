"""Read a JSON file of hundreds of megabytes, keeping only what is wanted of it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from captionlab.errors import CaptionlabError


def read_listing(path: Path, shrink: Callable[[dict[str, Any]], Any]) -> list[Any]:
    """Each object is replaced by `shrink(object)` as soon as it is parsed, so the whole tree is never in memory."""
    try:
        listing = json.loads(path.read_text(encoding="utf-8"), object_hook=shrink)
        if not isinstance(listing, list):
            raise TypeError("not a list")
    except (ValueError, LookupError, TypeError) as error:
        raise CaptionlabError(
            f"{path} is damaged or not in the official format ({type(error).__name__}). Remove it and run again."
        ) from error
    return listing
