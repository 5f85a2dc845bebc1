"""Score several systems on the same images, and test each against each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from captionlab.errors import CaptionlabError
from captionlab.metrics.columns import check_same_images
from captionlab.metrics.intervals import compare, compare_with_figure
from captionlab.metrics.scoring import DEFAULT_METRICS, Evaluation, Scorer, warn

Predictions = Mapping[Any, str]


@dataclass(frozen=True)
class Difference:
    """System a minus system b on one metric, with its own 95% interval."""

    a: str
    b: str
    metric: str
    difference: float
    low: float
    high: float
    p: float  # after Holm's correction for all the differences that were tested with it


@dataclass(frozen=True)
class SystemComparison:
    """Every system's scores, and every pair's differences."""

    scores: dict[str, dict[str, float | None]]  # means over seeds
    intervals: dict[str, dict[str, tuple[float, float]]]  # 95%, of each score
    comparisons: list[Difference]
    metrics: list[str]  # those that were compared
    runs: dict[str, list[Predictions]]  # one a seed
    evaluations: dict[str, list[Evaluation]]  # of each run

    @property
    def clip_model(self) -> str | None:
        return next(iter(self.evaluations.values()))[0].clip_model


def compare_systems(
    systems: Mapping[str, Predictions | Sequence[Predictions]],
    references: Mapping[Any, Sequence[str]] | None,
    language: str | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    **options: Any,
) -> SystemComparison:
    """Compare named systems, each given as {image: caption} or as a list of those, one a seed.

    One run a system shows whether these captions differ, and not whether training again would repeat that.
    The other arguments are `score`'s.
    """
    runs = _runs_by_system(systems)
    scorer = Scorer(next(iter(runs.values()))[0], references, language, metrics, **options)
    evaluations = {name: [scorer.evaluate(run) for run in seeds] for name, seeds in runs.items()}
    every_run = [evaluation for seeds in evaluations.values() for evaluation in seeds]
    for key, reason in {key: why for run in every_run for key, why in run.reasons.items()}.items():
        warn(f"No {key} score. {reason}")
    shared = [
        key for key in every_run[0].per_image_metrics() if all(key in run.per_image_metrics() for run in every_run)
    ]
    if not shared:
        raise CaptionlabError("No metric could be computed for every system, so there is nothing to compare.")

    statistics = {name: [run.statistics for run in seeds] for name, seeds in evaluations.items()}
    gains = {
        (a, b, metric): compare(statistics[a], statistics[b], metric)
        for a, b in combinations(runs, 2)
        for metric in shared
    }
    corrected = holm([gain.p for gain in gains.values()])
    return SystemComparison(
        scores={name: _mean_scores(seeds) for name, seeds in evaluations.items()},
        intervals={name: _intervals(seeds) for name, seeds in evaluations.items()},
        comparisons=[
            Difference(*tested, gain.difference, gain.low, gain.high, p)
            for (tested, gain), p in zip(gains.items(), corrected, strict=True)
        ],
        metrics=shared,
        runs=runs,
        evaluations=evaluations,
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: where nothing differs, the chance that any of these falls under 0.05 is at most 5%.

    >>> holm([0.01, 0.5, 0.125])
    [0.03, 0.5, 0.25]
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _runs_by_system(systems: Mapping[str, Any]) -> dict[str, list[Predictions]]:
    advice = "Give two or more systems as {name: {image: caption}}, or with a list of those for a system's seeds."
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise CaptionlabError(advice)
    runs = {name: list(seeds) if isinstance(seeds, Sequence) else [seeds] for name, seeds in systems.items()}
    if not all(seeds and all(isinstance(run, Mapping) for run in seeds) for seeds in runs.values()):
        raise CaptionlabError(advice)
    check_same_images(
        {
            f"run {number} of {name}" if len(seeds) > 1 else name: list(run)
            for name, seeds in runs.items()
            for number, run in enumerate(seeds, 1)
        }
    )
    for name, seeds in runs.items():
        if any(one == other for one, other in combinations(seeds, 2)):
            warn(f"Two runs of {name} have the very same captions. If one is a copy, the intervals are too narrow.")
    return runs


def _mean_scores(seeds: Sequence[Evaluation]) -> dict[str, float | None]:
    missing = {key for run in seeds for key in run.reasons}
    return {
        key: None if key in missing else float(np.array([run.scores[key] for run in seeds]).mean())
        for key in seeds[0].scores
    }


def _intervals(seeds: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
    """Over images for one run, as `score` gives them; over seeds too for several."""
    if len(seeds) == 1:
        return seeds[0].intervals()
    intervals = {}
    for key, score in _mean_scores(seeds).items():
        if score is not None and key != "METEOR":
            above_zero = compare_with_figure([run.statistics for run in seeds], 0, key)
            intervals[key] = (max(above_zero.low, 0.0), above_zero.high)
    return intervals
