"""Captioning a photo stands apart from data sets, runs and reports."""

import subprocess
import sys
from pathlib import Path

PROGRAM = """
import sys
import captionlab
from PIL import Image

captionlab.load(sys.argv[1]).caption([Image.new("RGB", (8, 8))])
print(*(name for name in sys.modules if name.startswith("captionlab")))
captionlab.metrics.meteor.stop_meteor()
"""


def test_it_imports_few_modules_and_none_of_the_experiments():
    folder = Path(__file__).parent / "promises" / "format_1" / "captionlab"
    imported = subprocess.check_output([sys.executable, "-c", PROGRAM, folder], text=True).split()
    ours = [name for name in imported if ".scenes" not in name]  # the tiny model's detector knows the drawn shapes
    assert len(ours) <= 45
    assert not [name for name in ours if any(word in name for word in ("experiments", "datasets", "report", "papers"))]
