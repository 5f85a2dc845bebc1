import json
import re

import pytest
from PIL import Image

from captionlab.cli import main


@pytest.fixture
def command(capsys):
    """Run `captionlab` and give (exit status, standard output, its errors and warnings)."""

    def run(*words):
        status = main([str(word) for word in words])
        output, errors = capsys.readouterr()
        return status, output, re.sub(r"(?m)^(Language: .*|.* caption\(s\) of .*)\n", "", errors)  # what was read

    return run


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A working folder with 30 photos, their references, and systems that get 24 (good) and 6 (poor) of them right."""
    monkeypatch.chdir(tmp_path)
    things = ["dog", "cat", "bus", "kite", "horse", "boat"]
    places = ["beach", "street", "field", "hill", "lake"]
    truth = {f"{n}.jpg": f"a {things[n % 6]} near the {places[n % 5]}" for n in range(30)}
    contents = {
        "references": {image: [text, f"there is {text}"] for image, text in truth.items()},
        "good": {image: text if n < 24 else "a pizza" for n, (image, text) in enumerate(truth.items())},
        "poor": {image: text if n >= 24 else "a man near the wall" for n, (image, text) in enumerate(truth.items())},
    }
    for name, content in contents.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    (tmp_path / "photos").mkdir()
    for n, image in enumerate(truth):
        Image.new("RGB", (48, 32), (8 * n, 255 - 8 * n, 90 * (n % 3))).save(tmp_path / "photos" / image)
    return contents
