"""Train a model on a user's own photos and captions, into a folder of their choice."""

import json
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from captionlab import hardware
from captionlab.data.custom.splits import write_split
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.errors import CaptionlabError
from captionlab.experiments import runs
from captionlab.experiments.lab import Lab, paper_of_model
from captionlab.experiments.plan import Plan
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Run
from captionlab.paths import cache_root
from captionlab.storage import key, write_json

_SETTINGS = "settings.json"


def train_into(
    out: Path, dataset: str, model: str, epochs: int | None = None, profile: str = "own", encoder: str | None = None
) -> Record:
    """Leave the model, its split and its record in `out`. The same call again goes on from where it was stopped."""
    run = _run(dataset, model, epochs, profile, encoder)
    try:
        with FileLock(cache_root() / "locks" / key(str(out.resolve())), timeout=0):
            _check_free(out, run)
            write_json(out / _SETTINGS, _claim(run), indent=None)
            record = runs.perform(run)
            record.write(out)
            write_split(load_dataset(dataset), out / "split.csv")
            runs.trained(run).save(out)
    except Timeout:
        raise CaptionlabError(f"Another command is training into {out}. Choose another --out.") from None
    return record


def check_training(
    out: Path | None,
    dataset: str,
    model: str,
    epochs: int | None = None,
    profile: str = "own",
    encoder: str | None = None,
) -> str:
    """Refuse what `train_into` would refuse, and otherwise say in a line what it would cost."""
    run = _run(dataset, model, epochs, profile, encoder)
    if out is not None:
        _check_free(out, run)
    total = Plan([], [(model, run)]).describe()[-1].partition("; ")[2]
    backbones = " and ".join(extractor.title for extractor in run.features.extractors().values())
    return f"{model} would train for {run.training.epochs} epoch(s) on {hardware.describe()}, with {backbones}: {total}"


def _run(dataset: str, model: str, epochs: int | None, profile: str, encoder: str | None) -> Run:
    run = Lab(profile, paper_of_model(model), dataset, encoder).full(model)
    return run if epochs is None else replace(run, training=replace(run.training, epochs=epochs))


def _claim(run: Run) -> dict[str, object]:
    return {"captionlab train": run.as_json()}


def _check_free(out: Path, run: Run) -> None:
    """A folder may be taken if it is empty, only a stopped training has claimed it, or it holds this very training."""
    file = out / _SETTINGS
    contents = {entry.name for entry in out.glob("[!.]*")}
    text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    same = text.strip() == json.dumps(_claim(run), ensure_ascii=False)
    abandoned = contents == {_SETTINGS} and text.startswith('{"captionlab train"')
    if out.is_file() or (contents and not same and not abandoned):
        raise CaptionlabError(f"{out} already holds other work. Choose a new or empty folder for --out.")
