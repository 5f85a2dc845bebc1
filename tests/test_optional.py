import sys

import pytest

from captionlab.data.samples import open_photos
from captionlab.errors import CaptionlabError
from captionlab.optional import why_missing


def test_an_installed_library_needs_no_reason():
    assert why_missing("Adding", "numpy", "json") is None


@pytest.mark.parametrize(("version", "advice"), [((3, 14, 0), '".[tensorflow]"'), ((3, 15, 0), "Use Python 3.14")])
def test_the_advice_is_one_that_works_on_this_python(version, advice, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", version)
        reason = why_missing("Xception", "numpy", "tensorflow", extra="tensorflow")
    assert reason.startswith("Xception needs TensorFlow") and advice in reason and "\n" not in reason


def test_the_sample_photos_name_their_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    with pytest.raises(CaptionlabError, match="sample photos needs scikit-image"):
        open_photos()
