"""Which code and which machine made a result."""

import subprocess
from importlib.metadata import version

from captionlab import hardware
from captionlab.paths import PROJECT


def provenance() -> dict[str, str]:
    return {"commit": _commit(), "hardware": hardware.describe()}


def _commit() -> str:
    if not (PROJECT / ".git").exists():
        return f"release {version('captionlab')}"
    changed = _git("status", "--porcelain", "lib")
    return _git("rev-parse", "HEAD") + (" with uncommitted changes" if changed else "")


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=PROJECT, capture_output=True, text=True).stdout.strip()
