"""Scores, diversity and intervals. Nothing here imports PyTorch."""

from captionlab.metrics.cider import CiderReward
from captionlab.metrics.scoring import DEFAULT_METRICS, METRICS, Evaluation, ScoreWarning, evaluate, score

__all__ = ["DEFAULT_METRICS", "METRICS", "CiderReward", "Evaluation", "ScoreWarning", "evaluate", "score"]
