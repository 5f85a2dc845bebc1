"""All that a killed training needs in order to go on."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from captionlab.storage import write_tensors

Curve = list[dict[str, float]]
"""Each finished epoch's measurements."""

States = dict[str, dict[str, Tensor]]
"""State dicts by name: the model's, the optimiser's and so on."""


def save_checkpoint(path: Path, curve: Curve, states: States) -> None:
    tensors = {f"{owner}:{name}": tensor for owner, state in states.items() for name, tensor in state.items()}
    text = json.dumps(curve)
    write_tensors(path, tensors, {"curve": text, "checksum": _checksum(text, tensors)})


def load_checkpoint(path: Path) -> tuple[Curve, States]:
    """Nothing, if the file is missing or damaged: training then starts again."""
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            text, checksum = file.metadata()["curve"], file.metadata()["checksum"]
    except OSError, SafetensorError, KeyError, TypeError:
        return [], {}
    if checksum != _checksum(text, tensors):
        return [], {}
    states: States = {}
    for key, tensor in tensors.items():
        owner, name = key.split(":", 1)
        states.setdefault(owner, {})[name] = tensor
    return json.loads(text), states


def _checksum(text: str, tensors: Mapping[str, Tensor]) -> str:
    checksum = zlib.crc32(text.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].cpu().flatten().contiguous().view(torch.uint8).numpy().data, checksum)
    return str(checksum)
