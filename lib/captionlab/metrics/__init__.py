"""Scores, diversity and intervals. Only CLIPScore imports PyTorch, when it is asked for."""

from captionlab.metrics.cider import CiderReward
from captionlab.metrics.columns import ImageColumns
from captionlab.metrics.diversity import div_n, self_cider
from captionlab.metrics.intervals import Comparison, compare, compare_with_figure, interval
from captionlab.metrics.scoring import DEFAULT_METRICS, METRICS, Evaluation, ScoreWarning, evaluate, score
from captionlab.metrics.simulation import simulate
from captionlab.metrics.systems import SystemComparison, compare_systems

__all__ = [
    "DEFAULT_METRICS",
    "METRICS",
    "CiderReward",
    "Comparison",
    "Evaluation",
    "ImageColumns",
    "ScoreWarning",
    "SystemComparison",
    "compare",
    "compare_systems",
    "compare_with_figure",
    "div_n",
    "evaluate",
    "interval",
    "score",
    "self_cider",
    "simulate",
]
