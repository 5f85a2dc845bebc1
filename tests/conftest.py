import os
import runpy
import shutil
from pathlib import Path

import hypothesis
import pytest
import torch
from waiting import HANG

os.environ["MPLBACKEND"] = "agg"

# No test fails for being slow.
os.environ["CAPTIONLAB_JAVA_TIMEOUT"] = str(HANG)
hypothesis.settings.register_profile("unhurried", deadline=None, suppress_health_check=["too_slow"])
hypothesis.settings.load_profile("unhurried")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("CAPTIONLAB_DATA"):
        pytest.skip("CAPTIONLAB_DATA is not set")
    return Path(os.environ["CAPTIONLAB_DATA"]).resolve()


@pytest.fixture(scope="session")
def miniature_root(tmp_path_factory):
    """A data root with every published data set in miniature. Tests share it, so copy what you would change."""
    root = tmp_path_factory.mktemp("miniatures")
    runpy.run_path(str(Path(__file__).with_name("miniature.py")))["write_miniatures"](root)
    return root


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, as a Playwright `Browser`. A test that uses it is `slow`, and closes the pages it opens."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=program, args=quiet)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Tests never touch the user's cache or reports, and compute on the CPU in full precision."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPTIONLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CAPTIONLAB_REPORTS", str(tmp_path_factory.mktemp("reports")))
        patch.setenv("CAPTIONLAB_DEVICE", "cpu")
        patch.setenv("CAPTIONLAB_PRECISION", "float32")
        yield


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
