"""How sure a score or a difference is, given two kinds of luck: the test images and the training seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from captionlab.errors import CaptionlabError, check_choice
from captionlab.metrics.bleu import BLEU_ORDERS, bleu, bleu_columns
from captionlab.metrics.columns import Statistics, pair_by_image

RESAMPLES = 2000
TAILS = (0.025, 0.975)  # 95% intervals
ROUNDING = 1e-9  # sums of the same numbers in another order may differ by less than this


class ZeroBaselineError(CaptionlabError):
    """A score of zero has no percentages."""


@dataclass(frozen=True)
class Comparison:
    """System a minus system b, and the verdict on the claim that a scores higher."""

    difference: float
    low: float
    high: float
    seeds: int  # of the system that has fewer
    verdict: str  # "supported", "contradicted" or "inconclusive"


def interval(runs: Sequence[Statistics], metric: str) -> tuple[float, float, float]:
    """The mean score of one run a seed, and its 95% bootstrap interval over images: (mean, low, high)."""
    by_seed, resampled = _scores(_columns(runs, metric), metric)
    low, high = np.quantile(resampled, TAILS)
    return float(by_seed.mean()), float(low), float(high)


def compare(
    a: Sequence[Statistics],
    b: Sequence[Statistics],
    metric: str,
    relative: bool = False,
) -> Comparison:
    """Compare two systems, each given as one run a seed, on the same images.

    The interval spans the paired bootstrap over images and Welch's t-interval over seeds, so it excludes
    zero only when both do. One seed shows nothing of the spread between seeds: it gives the bootstrap alone
    and is always inconclusive. With `relative`, the three numbers are percentages of b's score.

    Each of those two sees one kind of luck, and together they can give over 5% of false alarms when both
    kinds are large. So the interval also spans a t-interval on the sum of the two variances.
    """
    _columns(a, metric), _columns(b, metric)
    runs = pair_by_image([*a, *b])
    a_columns, b_columns = _columns(runs[: len(a)], metric), _columns(runs[len(a) :], metric)
    if a_columns.shape[-1] != b_columns.shape[-1]:
        raise CaptionlabError("The two systems were scored on different numbers of images.")
    a_by_seed, a_resampled = _scores(a_columns, metric)
    b_by_seed, b_resampled = _scores(b_columns, metric)
    unit, resampled_unit = 1.0, np.ones(RESAMPLES)
    if relative:
        if b_by_seed.mean() <= 0 or b_resampled.min() <= 0:
            raise ZeroBaselineError(f"The second system's {metric} is too near zero for a relative difference.")
        unit, resampled_unit = b_by_seed.mean() / 100, b_resampled / 100

    difference = (a_by_seed.mean() - b_by_seed.mean()) / unit
    resampled = (a_resampled - b_resampled) / resampled_unit
    return _judge(difference, resampled, [a_by_seed / unit, b_by_seed / unit])


def compare_with_figure(runs: Sequence[Statistics], figure: float, metric: str) -> Comparison:
    """Like `compare`, against a published score. Its own noise is unknown, so it is taken as exact."""
    if not np.isfinite(figure):
        raise CaptionlabError(f"There is no published {metric} to compare with.")
    by_seed, resampled = _scores(_columns(runs, metric), metric)
    return _judge(by_seed.mean() - figure, resampled - figure, [by_seed])


def _judge(difference: float, resampled: np.ndarray, by_seed: list[np.ndarray]) -> Comparison:
    """The verdict rule, given a difference, its bootstrap resamples and each system's scores by seed."""
    low, high = np.quantile(resampled, TAILS)
    seeds = min(map(len, by_seed))
    verdict = "inconclusive"
    if seeds > 1:
        margin = max(_welch_margin(by_seed), _welch_margin(by_seed, image_variance=resampled.var()))
        low, high = min(low, difference - margin), max(high, difference + margin)
        if low > ROUNDING:
            verdict = "supported"
        elif high < -ROUNDING:
            verdict = "contradicted"
    return Comparison(float(difference), float(low), float(high), seeds, verdict)


def _columns(runs: Sequence[Statistics], metric: str) -> np.ndarray:
    """What the metric is computed from, as (columns, seeds, images)."""
    if isinstance(runs, Mapping) or len(runs) == 0:
        raise CaptionlabError("Give a list of per-image statistics, with one entry for each seed.")
    runs = pair_by_image(runs)
    names = bleu_columns(BLEU_ORDERS[metric]) if metric in BLEU_ORDERS else [metric]
    for run in runs:
        for name in names:
            check_choice("per-image statistic", name, list(run))
    sizes = {len(run[name]) for run in runs for name in names}
    if len(sizes) > 1 or 0 in sizes:
        raise CaptionlabError(f"Every seed must be scored on the same images, but the counts are {sizes}.")
    columns = np.array([[run[name] for run in runs] for name in names], dtype=np.float64)
    if not np.isfinite(columns).all():
        raise CaptionlabError(f"Some images have no value for {metric}.")
    return columns


def _scores(columns: np.ndarray, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Each seed's score on the images as they are, and the seeds' mean score on each resample of them."""
    images = columns.shape[-1]

    def from_totals(totals: np.ndarray) -> np.ndarray:
        if metric not in BLEU_ORDERS:
            return totals[0] / images
        order = BLEU_ORDERS[metric]
        return bleu(dict(zip(bleu_columns(order), totals, strict=True)), order)

    totals = np.concatenate([columns @ part.T for part in np.array_split(_draws(images), 20)], axis=-1)
    return from_totals(columns.sum(axis=-1)), from_totals(totals).mean(axis=0)


@lru_cache(maxsize=2)
def _draws(images: int) -> np.ndarray:
    """How often each resample draws each image. All systems get the same draws, which pairs them."""
    generator = np.random.default_rng(0)
    kind = np.float64 if images <= 2000 else np.uint8  # bytes save memory, but each product must widen them again
    draws = np.empty((RESAMPLES, images), dtype=kind)
    for row in draws:
        row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
    return draws


def _welch_margin(by_seed: list[np.ndarray], image_variance: float = 0.0) -> float:
    """Half the width of the t-interval for a difference of means. Seeds are not paired across systems."""
    from scipy.special import ndtri, stdtrit  # slow to import, and scoring does not need it

    counts = np.array([len(scores) for scores in by_seed])
    variances = np.array([scores.var(ddof=1) for scores in by_seed]) / counts
    if variances.sum() < ROUNDING**2:
        return float(ndtri(TAILS[1]) * np.sqrt(image_variance))
    total = variances.sum() + image_variance  # the images are so many that their variance counts as known
    freedom = total**2 / (variances**2 / (counts - 1)).sum()
    return float(stdtrit(freedom, TAILS[1]) * np.sqrt(total))
