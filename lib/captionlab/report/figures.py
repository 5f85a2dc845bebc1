"""Charts of scores and learning curves, in the project's one style."""

import zlib
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from captionlab.experiments.records import Record
from captionlab.metrics.intervals import interval
from captionlab.report.render import Rendered
from captionlab.report.tables import Systems, mean_scores

_COLOURS = {
    "blind": "#999999",
    "cnn_only": "#56b4e9",
    "objects_unsorted": "#e69f00",
    "object_features": "#0072b2",
    "vimeta": "#009e73",
    "vimeta_no_concepts": "#e69f00",
    "vimeta_shuffled": "#cc79a7",
    "vimeta_standard": "#56b4e9",
    "vimeta_tokens": "#332288",
    "attribute_bilstm": "#d55e00",
    "bilstm": "#56b4e9",
    "attribute_lstm": "#009e73",
    "nic": "#8c564b",
    "m_rnn": "#cc79a7",
    "soft_attention": "#332288",
    "geometric": "#aa3377",
    "no_geometry": "#e69f00",
    "up_down": "#0072b2",
    "up_down_geometry": "#009e73",
    "show_and_tell": "#8c564b",
    "att2in": "#56b4e9",
    "scst": "#332288",
    "adaptive": "#999933",
    "lstm_a": "#d55e00",
    "picfcs": "#117733",
    "picfcs_factual": "#44aa99",
    "picfcs_factors_only": "#999933",
    "picfcs_unguided": "#0072b2",
    "picfcs_professional": "#999999",
    "picfcs_roles": "#56b4e9",
    "picfcs_content": "#d55e00",
    "picfcs_flow": "#cc79a7",
    "picfcs_both": "#332288",
    "same_nodes": "#e69f00",
    "style_nic": "#8c564b",
    "stylenet": "#332288",
    "fine_tuned": "#56b4e9",
    "multi_task": "#cc79a7",
    "captionlab": "#000000",
}


def colour(system: str) -> str | tuple[float, ...]:
    """A system has one colour in every figure."""
    system = system.removesuffix("_greedy")
    return _COLOURS.get(system) or plt.colormaps["tab20b"](zlib.crc32(system.encode()) % 20)


def use_style() -> None:
    plt.rcParams.update(
        {
            "figure.dpi": 100,
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "text.parse_math": False,  # a caption with two dollar signs is not a formula
        }
    )


def to_png(figure: Figure) -> bytes:
    return Rendered(figure).png()


def score_bars(axes: Axes, systems: Systems, metrics: Sequence[str]) -> None:
    """Bars for each system's mean over seeds, with 95% bootstrap intervals over photos."""
    width = 0.8 / len(systems)
    for place, (name, records) in enumerate(systems.items()):
        mean, low, high = np.transpose([_with_interval(records, metric) for metric in metrics])
        across = np.arange(len(metrics)) - 0.4 + (place + 0.5) * width
        errors = np.abs([mean - low, high - mean])
        axes.bar(across, mean, width, yerr=errors, label=name, color=colour(records[0].system), ecolor="0.2")
    axes.set_xticks(range(len(metrics)), metrics)
    axes.set_ylabel("score")


def _with_interval(records: Sequence[Record], metric: str) -> tuple[float, float, float]:
    if metric in ("METEOR", "SPICE"):  # records keep no per-photo statistics for these
        return mean_scores(records)[metric], np.nan, np.nan
    return interval([record.statistics for record in records], metric)


def learning_curves(systems: Systems) -> Figure:
    """Validation CIDEr-D (greedy) and loss after each epoch: the mean over seeds, and their range."""
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8))
    for name, records in systems.items():
        if not records[0].curve:  # a captioner from the hub, which was not trained here
            continue
        epochs = pd.DataFrame([epoch for record in records for epoch in record.curve]).groupby("epoch")
        for axes, column in zip(panels, ["validation CIDEr-D", "validation loss"], strict=True):
            curve, shade = epochs[column].agg(["mean", "min", "max"]), colour(records[0].system)
            axes.plot(curve["mean"], marker=".", color=shade, label=name if axes is panels[0] else None)
            axes.fill_between(curve.index, curve["min"], curve["max"], color=shade, alpha=0.2, linewidth=0)
            axes.set(xlabel="epoch", ylabel=column)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3)
    return figure
