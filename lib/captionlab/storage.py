"""JSON files, weights files and cache keys."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from captionlab.errors import CaptionlabError
from captionlab.paths import replacing


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Arrays and NumPy numbers are written as plain ones."""
    with replacing(path) as temporary:
        temporary.write_text(
            json.dumps(value, ensure_ascii=False, indent=indent, default=lambda array: array.tolist()) + "\n",
            encoding="utf-8",
        )


def write_tensors(path: Path, tensors: Mapping[str, Any], metadata: dict[str, str] | None = None) -> None:
    """safetensors' own `save_file` hides a full disk's OSError, and makes a file that only its owner can read."""
    import torch
    from safetensors.torch import save

    contiguous = {name: torch.as_tensor(array).contiguous() for name, array in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(save(contiguous, metadata))


def key(*parts: Any) -> str:
    """A short name for everything that decides a cached result."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def plain(settings: Any) -> dict[str, Any]:
    """A dataclass as JSON. What is None is left out, so a new optional setting changes no key and no record."""
    return asdict(settings, dict_factory=lambda pairs: {name: value for name, value in pairs if value is not None})


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A stored JSON object whose `format` this release can read."""
    try:
        stored = read_json(path)
        version = int(stored["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CaptionlabError(f"{path} is missing, damaged or not captionlab's ({type(error).__name__}).") from error
    if version > newest:
        raise CaptionlabError(
            f"{path} has format {version}, and this release reads up to {newest}. Upgrade captionlab."
        )
    return stored
