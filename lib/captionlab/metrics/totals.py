"""A score from the totals of its per-image columns. Most are means; BLEU and CHAIRi divide one total by another."""

from collections.abc import Mapping, Sequence

import numpy as np

from captionlab.errors import CaptionlabError, check_choice
from captionlab.metrics.bleu import BLEU_ORDERS, bleu, bleu_columns
from captionlab.metrics.columns import Statistics, pair_by_image


def from_totals(metric: str, totals: Mapping[str, np.ndarray], images: int) -> np.ndarray:
    """The score of `images` images whose columns sum to `totals`. Arrays of totals give an array of scores."""
    if metric in BLEU_ORDERS:
        return bleu(totals, BLEU_ORDERS[metric])
    if metric == "CHAIRi":
        return 100 * totals["invented_objects"] / np.maximum(totals["mentioned_objects"], 1)
    return totals[metric] / images


def column_names(metric: str) -> list[str]:
    """The statistics that a metric is computed from."""
    if metric in BLEU_ORDERS:
        return bleu_columns(BLEU_ORDERS[metric])
    return ["invented_objects", "mentioned_objects"] if metric == "CHAIRi" else [metric]


def stack_columns(systems: Sequence[Sequence[Statistics]], metrics: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """For each system, the columns that the metrics need, each as [seeds, images], with the images in one order."""
    if any(isinstance(runs, Mapping) or len(runs) == 0 for runs in systems):
        raise CaptionlabError("Give a list of per-image statistics, with one entry for each seed.")
    names = list(dict.fromkeys(name for metric in metrics for name in column_names(metric)))
    runs = pair_by_image([run for runs in systems for run in runs])
    for run in runs:
        for name in names:
            check_choice("per-image statistic", name, list(run))
            if not np.isfinite(run[name]).all():
                raise CaptionlabError(f"Some images have no value for {name}.")
    sizes = sorted({len(run[name]) for run in runs for name in names})
    if len(sizes) > 1 or 0 in sizes:
        raise CaptionlabError(f"The runs must share their images, but have different numbers of images: {sizes}.")
    stacked, start = [], 0
    for seeds in map(len, systems):
        stacked.append({name: np.array([run[name] for run in runs[start : start + seeds]], float) for name in names})
        start += seeds
    return stacked
