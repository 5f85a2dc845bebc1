"""Style accuracy of a system's records."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.voices import STYLES
from captionlab.experiments.lab import Lab
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Data
from captionlab.metrics.style import StyleJudge


@cache
def style_judge(data: Data) -> StyleJudge:
    """Fitted on the training split. It sees no captioner's output."""
    captions = [caption for photo in load_dataset(data.name, data.photos).train for caption in photo.captions]
    return StyleJudge({style: [one.text for one in captions if one.voice == style] for style in STYLES})


def style_statistics(lab: Lab, records: Sequence[Record], style: str) -> list[dict[str, np.ndarray]]:
    """For each seed, every caption's "style accuracy" and "three-way accuracy", as `compare` takes them."""

    def judged() -> list[dict[str, np.ndarray]]:
        judge, strictness = style_judge(lab.data), {"style accuracy": False, "three-way accuracy": True}
        return [
            {
                name: judge.accuracy(list(one.predictions.values()), style, strict).astype(int)
                for name, strict in strictness.items()
            }
            for one in records
        ]

    stored = lab.measure(f"style.{records[0].system}.{style}.{records[0].split}", judged)
    return [{name: np.array(column) for name, column in seed.items()} for seed in stored]


def style_scores(lab: Lab, records: Sequence[Record], style: str) -> dict[str, float]:
    """Both accuracies, as means over photos and seeds."""
    seeds = style_statistics(lab, records, style)
    return {name: float(np.mean([seed[name] for seed in seeds])) for name in seeds[0]}
