"""Which device computes, and in what precision."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor

from captionlab.errors import CaptionlabError, check_choice

_APPLE_GPU_BUDGET = 0.5  # of the memory that Metal recommends for one process


def device() -> torch.device:
    """CUDA, else Apple's GPU, else the CPU. `CAPTIONLAB_DEVICE` overrides the choice."""
    return _device(os.environ.get("CAPTIONLAB_DEVICE"))


@cache
def _device(name: str | None) -> torch.device:
    if not name:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.empty(1, device=name)
    except (AssertionError, ImportError, RuntimeError) as error:  # each kind of device fails in its own way
        cause = str(error).partition("\n")[0][:100]
        raise CaptionlabError(
            f"CAPTIONLAB_DEVICE is {name!r}, which PyTorch cannot use here ({cause}). Unset it, or set it to cpu."
        ) from error
    return torch.device(name)


def precision() -> torch.dtype:
    """bfloat16 where the chip multiplies it natively, else float32. `CAPTIONLAB_PRECISION` overrides it."""
    if name := os.environ.get("CAPTIONLAB_PRECISION"):
        check_choice("CAPTIONLAB_PRECISION", name, ["float32", "bfloat16"])
        return getattr(torch, name)
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    """Matrix products in `precision()`; weights, sums and losses in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def to_device(array: np.ndarray | Tensor) -> Tensor:
    """On the device, in float32. Half-precision features cross to a GPU as they are, and are widened there."""
    return torch.as_tensor(array).to(device(), non_blocking=device().type == "cuda").float()


@contextmanager
def minding_memory() -> Iterator[None]:
    """Around a batch of work: name a lack of memory in one line, and keep an Apple GPU's from growing.

    That GPU keeps buffers and a compiled graph for every shape that it has met, and batches of captions differ.
    """
    try:
        yield
    except RuntimeError as error:  # `torch.OutOfMemoryError` on CUDA, and a plain one elsewhere
        if not any(words in str(error) for words in ("out of memory", "can't allocate memory")):
            raise
        raise CaptionlabError(
            f"The device {device()} ran out of memory. Close other programs that use it, choose a smaller batch, "
            "or name another in CAPTIONLAB_DEVICE."
        ) from error
    if device().type == "mps":
        budget = _APPLE_GPU_BUDGET * torch.mps.recommended_max_memory()
        if torch.mps.driver_allocated_memory() > budget:
            torch.mps.empty_cache()


def describe() -> str:
    """The hardware, as a run prints it and its record states it."""
    if device().type == "cuda":
        chip = f"{torch.cuda.get_device_name(device())} ({device()})"
    else:
        name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        chip = f"{name} ({device().type}), {torch.get_num_threads()} thread(s)"
    return f"{chip}, {str(precision()).removeprefix('torch.')}, PyTorch {torch.__version__}"
