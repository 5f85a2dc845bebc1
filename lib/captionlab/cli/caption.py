"""`captionlab caption`."""

import argparse
import csv
import gc
import io
import json
import sys
from pathlib import Path

from captionlab import pretrained
from captionlab.data.formulas import as_text
from captionlab.data.voices import STYLES
from captionlab.errors import CaptionlabError

HELP = "caption photos"


def add_arguments(command: argparse.ArgumentParser) -> None:
    models = ", ".join(pretrained.NAMES)
    command.add_argument("photos", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    command.add_argument(
        "--model", metavar="NAME_OR_DIR", default=pretrained.DEFAULT, help=f"{models}, a model folder, or hf:ORG/NAME"
    )
    command.add_argument("--language", metavar="CODE", help="en or ar, for a model that writes both")
    command.add_argument("--style", choices=STYLES)
    command.add_argument("--json", action="store_true", help='print [{"image": ..., "caption": ...}]')


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(200_000)  # imports make a million objects, and searching them for cycles took a fifth of the time
    from tqdm import tqdm

    from captionlab.data.images import find_pictures

    photos = find_pictures(arguments.photos)
    model = pretrained.load(arguments.model).speaking(arguments.language, arguments.style)
    rows = []
    outcomes = zip(photos, model.caption_each(photos), strict=True)
    for photo, outcome in tqdm(outcomes, total=len(photos), unit="photo", leave=False, disable=None):
        if isinstance(outcome, CaptionlabError):
            tqdm.write(f"captionlab: {outcome}", sys.stderr)
            continue
        rows.append({"image": str(photo), "caption": outcome})
        if not arguments.json:
            tqdm.write(_line(str(photo), outcome))
    if arguments.json:
        print(json.dumps(rows, ensure_ascii=False, indent=1))
    return int(len(rows) < len(photos))


def _line(*cells: str) -> str:
    """Tab-separated and quoted as CSV is, so that a spreadsheet and `score` both read each cell as it was."""
    line = io.StringIO()
    csv.writer(line, delimiter="\t").writerow(map(as_text, cells))
    return line.getvalue().removesuffix("\r\n")
