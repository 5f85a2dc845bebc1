"""Libraries that an installation may lack, and the line that says how to get each."""

import sys
from importlib.util import find_spec

from captionlab.errors import CaptionlabError

_NAMES = {"bertopic": "BERTopic", "skimage": "scikit-image", "tensorflow": "TensorFlow", "cv2": "OpenCV"}
_NO_BUILD_AFTER_3_14 = {"bertopic", "skimage", "tensorflow"}


def why_missing(purpose: str, *modules: str, extra: str | None = None) -> str | None:
    """One line on the first of `modules` that is not installed, or None. `extra` is the one that installs them."""
    module = next((module for module in modules if find_spec(module) is None), None)
    if module is None:
        return None
    needs = f"{purpose} needs {_NAMES.get(module, module)}"
    if module == "gensim":
        return f"{needs}, which pip lacks for this Python. Install captionlab with a conda tool (docs/installing.md)."
    if module in _NO_BUILD_AFTER_3_14 and sys.version_info >= (3, 15):
        return f"{needs}, which had no build for Python 3.15 when captionlab was released. Use Python 3.14."
    if extra:
        return f'{needs}, from the optional extra {extra}. In the checkout, run `pip install --editable ".[{extra}]"`.'
    return f"{needs}, which is missing. Install captionlab again."


def require(purpose: str, *modules: str, extra: str | None = None) -> None:
    """Refuse `purpose` unless all of `modules` are installed."""
    if reason := why_missing(purpose, *modules, extra=extra):
        raise CaptionlabError(reason)
