"""A blind ballot on captions: a sheet for a class to fill in, and its tally."""

import base64
from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from random import Random
from string import ascii_uppercase

import pandas as pd

from captionlab.data.custom.tables import read_table
from captionlab.data.images import load_image
from captionlab.errors import CaptionlabError
from captionlab.sheets import write_csv
from captionlab.storage import key, read_json, write_json


def write_ballot(folder: Path, photos: Sequence[Path], captions: Mapping[str, Sequence[str]]) -> Path:
    """Write `ballot.html` to look at, `sheet.csv` to fill in and `key.json` to keep back. Returns their folder.

    The folder is named after the captions, so that votes are never counted for other captions than they saw.
    """
    folder, rng = folder / key([photo.name for photo in photos], captions), Random(0)
    orders = [rng.sample(list(captions), len(captions)) for _ in photos]
    page = ["<!doctype html><meta charset=utf-8><title>Ballot</title><h1>Which caption would you share?</h1>"]
    for row, (photo, order) in enumerate(zip(photos, orders, strict=True)):
        load_image(photo, 224).save(picture := BytesIO(), "JPEG")
        items = "".join(f"<li>{escape(captions[system][row])}</li>" for system in order)
        source = f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}"
        page.append(f"<h2>Photo {row + 1}</h2><img alt='' src='{source}'><ol type=A>{items}</ol>")
    write_json(folder / "key.json", orders)
    (folder / "ballot.html").write_text("\n".join(page), encoding="utf-8")
    if not (folder / "sheet.csv").exists():  # somebody may have voted in it
        write_csv(pd.DataFrame({"photo": range(1, len(photos) + 1), "choice": ""}), folder / "sheet.csv")
    return folder


def tally(folder: Path) -> dict[str, int]:
    """Each system's votes, from every CSV or xlsx sheet in the folder. A row without a choice is no vote."""
    orders = read_json(folder / "key.json")
    votes = dict.fromkeys(sorted(orders[0]), 0)
    for sheet in sorted(file for file in folder.glob("[!.~]*") if file.suffix.lower() in (".csv", ".xlsx")):
        offers = {str(row): dict(zip(ascii_uppercase, order, strict=False)) for row, order in enumerate(orders, 1)}
        for place, row in read_table(sheet, ["photo", "choice"]):
            if choice := row["choice"].upper():
                if choice not in (letters := offers.pop(row["photo"], {})):
                    raise CaptionlabError(f"{sheet}: {place} needs a photo's number, once, and one of its letters.")
                votes[letters[choice]] += 1
    return votes
