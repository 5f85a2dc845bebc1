"""What a finished training says about itself: its cost, its curve, and which code and machine made it."""

import subprocess
from importlib.metadata import version
from typing import Any

from torch import nn

from captionlab import hardware
from captionlab.engine.checkpoint import Curve
from captionlab.paths import PROJECT


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=PROJECT, capture_output=True, text=True).stdout.strip()


def _commit() -> str:
    if not (PROJECT / ".git").exists():
        return f"release {version('captionlab')}"
    changed = _git("status", "--porcelain", "lib")
    return _git("rev-parse", "HEAD") + (" with uncommitted changes" if changed else "")


COMMIT = _commit()
"""Read when the code is imported, so that a commit made during a long run is not credited with it."""


def training_facts(model: nn.Module, curve: Curve, earlier_minutes: float = 0) -> dict[str, Any]:
    return {
        "minutes": round(earlier_minutes + sum(epoch["seconds"] for epoch in curve) / 60, 2),
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "commit": COMMIT,
        "hardware": hardware.describe(),
        "curve": [{name: round(value, 4) for name, value in epoch.items()} for epoch in curve],
    }
