"""Five image-captioning papers, replicated in notebooks on one small library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from captionlab.errors import CaptionlabError
from captionlab.pretrained import load

if TYPE_CHECKING:
    from captionlab.metrics import score

__all__ = ["CaptionlabError", "load", "score"]


def __getattr__(name: str) -> Any:
    """The metrics are imported when they are first used, so that captioning a photo does not wait for them."""
    if name not in ("metrics", "score"):
        raise AttributeError(f"module 'captionlab' has no attribute {name!r}")
    metrics = import_module("captionlab.metrics")
    return metrics.score if name == "score" else metrics
