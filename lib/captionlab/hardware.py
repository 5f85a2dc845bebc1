"""Which device computes, and in what precision."""

import os
import platform
import re
from pathlib import Path

import torch

from captionlab.errors import check_choice


def device() -> torch.device:
    """CUDA, else Apple's GPU, else the CPU. `CAPTIONLAB_DEVICE` overrides the choice."""
    found = torch.accelerator.current_accelerator(check_available=True)
    return torch.device(os.environ.get("CAPTIONLAB_DEVICE") or found or "cpu")


def precision() -> torch.dtype:
    """bfloat16 where the chip multiplies it natively, else float32. `CAPTIONLAB_PRECISION` overrides it."""
    if name := os.environ.get("CAPTIONLAB_PRECISION"):
        check_choice("CAPTIONLAB_PRECISION", name, ["float32", "bfloat16"])
        return getattr(torch, name)
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    """Matrix products in `precision()`; weights, sums and losses in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def describe() -> str:
    """The hardware, as a run's record states it."""
    if device().type == "cuda":
        chip = torch.cuda.get_device_name(device())
    else:
        listing = Path("/proc/cpuinfo")
        named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
        chip = f"{named[1] if named else platform.machine()} ({device().type}), {torch.get_num_threads()} thread(s)"
    return f"{chip}, {str(precision()).removeprefix('torch.')}, PyTorch {torch.__version__}"
