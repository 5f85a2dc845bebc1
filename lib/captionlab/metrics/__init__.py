"""Scores, diversity and intervals. Nothing here imports PyTorch."""

from captionlab.metrics.cider import CiderReward
from captionlab.metrics.columns import ImageColumns
from captionlab.metrics.diversity import div_n, self_cider
from captionlab.metrics.intervals import Comparison, compare, compare_with_figure, interval
from captionlab.metrics.scoring import DEFAULT_METRICS, METRICS, Evaluation, ScoreWarning, evaluate, score
from captionlab.metrics.simulation import simulate

__all__ = [
    "DEFAULT_METRICS",
    "METRICS",
    "CiderReward",
    "Comparison",
    "Evaluation",
    "ImageColumns",
    "ScoreWarning",
    "compare",
    "compare_with_figure",
    "div_n",
    "evaluate",
    "interval",
    "score",
    "self_cider",
    "simulate",
]
