"""Five image-captioning papers, replicated in notebooks on one small library."""

from captionlab.errors import CaptionlabError
from captionlab.metrics import score
from captionlab.pretrained import load

__all__ = ["CaptionlabError", "load", "score"]
