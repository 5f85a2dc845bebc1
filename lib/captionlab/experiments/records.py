"""A record: a run's results without its weights, small enough to commit."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from captionlab.metrics.columns import ImageColumns
from captionlab.model_folder import with_current_options
from captionlab.paths import replacing
from captionlab.storage import key, read_json, read_versioned, write_json

FORMAT = 1
_AFTER_TRAINING = ("system", "decoding", "split", "scored_on", "voice")


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    system: str
    dataset: str
    split: str
    seed: int
    scores: dict[str, float | None]
    reasons: dict[str, str]  # why a score is None
    minutes: float  # of training and validation, without feature extraction
    parameters: int
    settings: dict[str, Any]
    commit: str
    hardware: str
    curve: list[dict[str, float]]
    predictions: dict[str, str]
    statistics: dict[str, np.ndarray]  # columns with one value for each of `predictions`

    def __repr__(self) -> str:
        return f"<Record of {self.system} on {self.dataset} {self.split}, seed {self.seed}>"

    def current_settings(self) -> dict[str, Any]:
        """`settings`, with the model's options under the names that they have today."""
        return _with_current_options(self.settings)

    def cost(self) -> dict[str, Any]:
        """This stage's own training, for estimates. Runs with the same `weights` share it."""
        learning = {name: value for name, value in self.settings.items() if name not in _AFTER_TRAINING}
        minutes = sum(epoch["seconds"] for epoch in self.curve) / 60
        return {"model": learning["model"]["name"], "weights": key(learning), "minutes": round(minutes, 2)}

    def write(self, folder: Path) -> None:
        rows = [{"image_id": image, "caption": caption} for image, caption in self.predictions.items()]
        write_json(folder / "predictions.json", rows, indent=None)
        with replacing(folder / "statistics.csv") as temporary:
            pd.DataFrame(self.statistics).to_csv(temporary, index=False, float_format="%.6g")
        summary = {field.name: getattr(self, field.name) for field in fields(self)[:-2]}
        write_json(folder / "run.json", {"format": FORMAT, **summary})

    @classmethod
    def read(cls, folder: Path) -> Record:
        summary = read_versioned(folder / "run.json", FORMAT)
        del summary["format"]
        predictions = {row["image_id"]: row["caption"] for row in read_json(folder / "predictions.json")}
        statistics = {str(name): column.to_numpy() for name, column in pd.read_csv(folder / "statistics.csv").items()}
        return cls(**summary, predictions=predictions, statistics=ImageColumns(statistics, list(predictions)))


def _with_current_options(settings: dict[str, Any]) -> dict[str, Any]:
    earlier_stage = {"start_from": _with_current_options(settings["start_from"])} if "start_from" in settings else {}
    return settings | {"model": with_current_options(settings["model"])} | earlier_stage
