"""The tree that a beam search grows."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

Candidate = tuple[float, tuple[str, ...]]
"""A log-probability, and the words so far."""


def beam_tree(steps: Sequence[tuple[Sequence[Candidate], Sequence[Candidate]]], winner: Sequence[str]) -> Figure:
    """One row for each step's kept and dropped candidates. The path to `winner` is blue, and the dropped are pale."""
    widest = max(len(kept) + len(dropped) for kept, dropped in steps)
    figure, axes = plt.subplots(figsize=(0.8 + 1.45 * widest, 0.5 + 0.58 * len(steps)))
    column: dict[tuple[str, ...], float] = {(): (widest - 1) / 2}
    axes.text(column[()], 0, "<start>", ha="center", va="center", fontsize=10)
    for step, (kept, dropped) in enumerate(steps, 1):
        row = sorted([*kept, *dropped], key=lambda candidate: column[candidate[1][:-1]])  # so that no lines cross
        for place, (log_probability, words) in enumerate(row):
            column[words] = place + (widest - len(row)) / 2
            wins, stays = words == tuple(winner[:step]), (log_probability, words) in kept
            colour = "#0060a0" if wins else "0.15" if stays else "0.5"
            line = "-" if stays else ":"
            axes.plot([column[words[:-1]], column[words]], [step - 0.78, step - 0.22], line, c=colour, lw=1 + wins)
            frame = {"boxstyle": "round", "fc": "#cfe5f5" if wins else "white", "ec": colour, "ls": line}
            label = f"{words[-1]} {log_probability:.1f}"
            axes.text(column[words], step, label, ha="center", va="center", fontsize=9, color=colour, bbox=frame)
    axes.set(xlim=(-0.55, widest - 0.45), ylim=(len(steps) + 0.4, -0.3), ylabel="step", xticks=[])
    axes.set_yticks(range(1, len(steps) + 1))
    axes.spines[:].set_visible(False)
    figure.set_label(f"A tree of a beam search's candidates at each step. Its best path reads: {' '.join(winner)}.")
    return figure
