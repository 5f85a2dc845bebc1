"""The package as users install it: from a built wheel, away from the checkout."""

import os
import subprocess
import sys

import pytest

from captionlab.data.samples import open_photos
from captionlab.paths import PROJECT


@pytest.mark.slow
def test_an_installed_wheel_captions_a_photo_and_runs_notebooks(tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, PROJECT], check=True)
    environment = {**os.environ, "PYTHONPATH": str(site), "CAPTIONLAB_REPORTS": ""}

    def run(*words):
        command = [sys.executable, site / "bin" / "captionlab", *words]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stdout

    assert "man" in run("caption", open_photos()[1]).split()
    report = run("reproduce", "--profile", "smoke", "--paper", "foundations")
    assert report.strip() == str(tmp_path / "reports" / "smoke" / "README.md")
    assert not (site / "captionlab" / "bundled" / "solutions").exists()
