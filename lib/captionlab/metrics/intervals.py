"""How sure a score or a difference is, given two kinds of luck: the test images and the training seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from captionlab.errors import CaptionlabError
from captionlab.metrics.columns import Statistics
from captionlab.metrics.totals import from_totals, stack_columns

RESAMPLES = 2000
RESAMPLES_AT_ONCE = 50  # bounds the memory of a large test set
TAILS = (0.025, 0.975)  # 95% intervals
ROUNDING = 1e-9  # sums of the same numbers in another order may differ by less than this
SMALLEST_EFFECTS = {"CIDEr-D": 2.0, "BLEU-4": 1.0}  # of interest, in points, where a paper reports no gain


class ZeroBaselineError(CaptionlabError):
    """A score of zero has no percentages."""


@dataclass(frozen=True)
class Comparison:
    """System a minus system b, and the verdict on the claim that a scores higher."""

    difference: float
    low: float
    high: float
    seeds: int  # of the system that has fewer
    verdict: str  # "supported", "contradicted", "smaller than claimed" or "inconclusive"
    p: float  # two-sided, for no difference: under 0.05 just when the interval leaves out zero


def interval(runs: Sequence[Statistics], metric: str) -> tuple[float, float, float]:
    """The mean score of one run a seed, and its 95% bootstrap interval over images: (mean, low, high)."""
    return intervals(runs, [metric])[metric]


def intervals(runs: Sequence[Statistics], metrics: Sequence[str]) -> dict[str, tuple[float, float, float]]:
    """`interval` for several metrics, which share the work of resampling."""
    [columns] = stack_columns([runs], metrics)
    stacked = np.stack(list(columns.values()))  # [columns, seeds, images]
    images = stacked.shape[-1]
    generator = np.random.default_rng(0)
    draws = np.empty((RESAMPLES_AT_ONCE, images))  # how often each resample draws each image
    parts = []
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        for row in draws:
            row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
        parts.append(stacked.reshape(-1, images) @ draws.T)
    resampled = dict(zip(columns, np.hstack(parts).reshape(len(columns), len(runs), RESAMPLES), strict=True))
    totals = dict(zip(columns, stacked.sum(axis=-1), strict=True))
    results = {}
    for metric in metrics:
        low, high = _quantiles(from_totals(metric, resampled, images).mean(axis=0))
        results[metric] = (float(from_totals(metric, totals, images).mean()), float(low), float(high))
    return results


def _quantiles(scores: np.ndarray) -> np.ndarray:
    """As np.quantile, whose first call takes longer than scoring a small file."""
    return np.interp(TAILS, np.linspace(0, 1, len(scores)), np.sort(scores))


def compare(
    a: Sequence[Statistics],
    b: Sequence[Statistics],
    metric: str,
    relative: bool = False,
    *,
    claimed: float | None = None,
    margin: float = 0.0,
) -> Comparison:
    """Compare two systems, each given as one run a seed, with one 95% interval over seeds and images.

    relative: give the difference, and take `claimed` and `margin`, as percentages of b's score.
    claimed: the gain that a paper reports. Without one, the metric's entry in SMALLEST_EFFECTS stands in.
    margin: for a claim that a costs little, the most that it may score below b.

    One seed shows nothing of the spread between seeds, so its verdict is always inconclusive.
    """
    a_values, b_values = (_image_values(columns, metric) for columns in stack_columns([a, b], [metric]))
    difference, unit = a_values.mean() - b_values.mean(), 1.0
    if relative:
        baseline = b_values.mean()
        if baseline <= 2 * np.sqrt(_variance_of_mean(b_values.mean(axis=0))):
            raise ZeroBaselineError(f"The second system's {metric} is too near zero for a relative difference.")
        unit = baseline / 100
        b_values = b_values * a_values.mean() / baseline  # to first order, a / b varies as (a - ratio * b) / b
    if claimed is None and metric in SMALLEST_EFFECTS:
        claimed = SMALLEST_EFFECTS[metric] / unit
    return _judge(difference / unit, [a_values / unit, -b_values / unit], claimed, margin)


def compare_with_figure(runs: Sequence[Statistics], figure: float, metric: str) -> Comparison:
    """Like `compare`, against a published score. Its own noise is unknown, so it is taken as exact."""
    if not np.isfinite(figure):
        raise CaptionlabError(f"There is no published {metric} to compare with.")
    values = _image_values(stack_columns([runs], [metric])[0], metric)
    return _judge(values.mean() - figure, [values], SMALLEST_EFFECTS.get(metric))


def _image_values(columns: Mapping[str, np.ndarray], metric: str) -> np.ndarray:
    """[seeds, images] Values whose mean is each seed's score, and whose spread is the images' part in it.

    These are the jackknife's: an image counts for as much as the score falls without it. Where the score is a mean
    over images, they are just the column.
    """
    images = next(iter(columns.values())).shape[-1]
    if images < 2:
        raise CaptionlabError("A comparison needs at least two images.")
    totals = {name: column.sum(axis=-1, keepdims=True) for name, column in columns.items()}
    without = from_totals(metric, {name: totals[name] - column for name, column in columns.items()}, images - 1)
    return from_totals(metric, totals, images) + (images - 1) * (without.mean(axis=-1, keepdims=True) - without)


def _standard_error(systems: Sequence[np.ndarray]) -> tuple[float, float]:
    """The standard error of the sum of the systems' means, each over [seeds, images], and its degrees of freedom.

    Systems share their images but not their seeds. The noise that is new in every run on every image shows both in
    the spread over images and in the spread over seeds, so it is taken out of the second and counts once.
    """
    images = systems[0].shape[1]
    over_images = _variance_of_mean(np.sum([values.mean(axis=0) for values in systems], axis=0))
    over_seeds = in_both = 0.0
    unsureness = over_images**2 / (images - 1)  # Satterthwaite's sum: each variance squared, over its freedom
    for values in systems:
        if (seeds := len(values)) > 1:
            variance = _variance_of_mean(values.mean(axis=1))
            residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
            over_seeds += variance
            in_both += (residuals**2).sum() / ((seeds - 1) * (images - 1)) / (seeds * images)
            unsureness += variance**2 / (seeds - 1)
    total = over_images + max(over_seeds - in_both, 0)
    if total < ROUNDING**2:
        return 0.0, np.inf
    return np.sqrt(total), max(total**2 / unsureness, 1)


def _variance_of_mean(values: np.ndarray) -> float:
    return values.var(ddof=1) / len(values)


def _judge(difference: float, systems: Sequence[np.ndarray], claimed: float | None, margin: float = 0.0) -> Comparison:
    """The t-interval around a difference, its p-value and the verdict."""
    from scipy.special import stdtr, stdtrit  # slow to import, and scoring does not need it

    error, freedom = _standard_error(systems)
    low, high = difference + error * stdtrit(freedom, TAILS)
    p = 2 * stdtr(freedom, -abs(difference) / error) if error else float(abs(difference) < ROUNDING)
    seeds = min(map(len, systems))
    if seeds == 1:
        verdict = "inconclusive"
    elif low > -margin + ROUNDING:
        verdict = "supported"
    elif high < -margin - ROUNDING:
        verdict = "contradicted"
    elif not margin and claimed is not None and high < claimed:
        verdict = "smaller than claimed"
    else:
        verdict = "inconclusive"
    return Comparison(float(difference), float(low), float(high), seeds, verdict, float(p))
