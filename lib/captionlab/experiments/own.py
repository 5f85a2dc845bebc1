"""Train a model on a user's own photos and captions, into a folder of their choice."""

import json
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from captionlab.data.custom.splits import write_split
from captionlab.errors import CaptionlabError
from captionlab.experiments import runs
from captionlab.experiments.lab import Lab, paper_of_model
from captionlab.experiments.records import Record
from captionlab.experiments.settings import plain
from captionlab.paths import cache_root
from captionlab.storage import key, write_json

_SETTINGS = "settings.json"


def train_into(out: Path, dataset: str, model: str, epochs: int | None = None, profile: str = "own") -> Record:
    """Leave the model, its split and its record in `out`. The same call again goes on from where it was stopped."""
    lab = Lab(profile, paper_of_model(model), dataset)
    run = lab.full(model)
    if epochs is not None:
        run = replace(run, training=replace(run.training, epochs=epochs))
    try:
        with FileLock(cache_root() / "locks" / key(str(out.resolve())), timeout=0):
            _claim(out, plain(run))
            record = runs.perform(run)
            record.write(out)
            write_split(lab.dataset(), out / "split.csv")
            runs.trained(run).save(out)
    except Timeout:
        raise CaptionlabError(f"Another command is training into {out}. Choose another --out.") from None
    return record


def _claim(out: Path, settings: dict[str, object]) -> None:
    """Take a folder that is empty, that only a stopped training has claimed, or that holds this very training."""
    file = out / _SETTINGS
    held = {entry.name for entry in out.glob("[!.]*")}
    claim = {"captionlab train": settings}
    text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    same, abandoned = (
        text.strip() == json.dumps(claim, ensure_ascii=False),
        held == {_SETTINGS} and text.startswith('{"captionlab train"'),
    )
    if out.is_file() or (held and not same and not abandoned):
        raise CaptionlabError(f"{out} already holds other work. Choose a new or empty folder for --out.")
    write_json(file, claim, indent=None)
