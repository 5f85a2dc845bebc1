"""A forest plot: each claim in words, beside its effect and interval."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from captionlab.report.lettering import wrap

_SHADES = {"supported": "#007a59", "contradicted": "#c44e00", "smaller than claimed": "#8a6100", "inconclusive": "0.35"}
_REPORTED = "#0072b2"


def forest_plot(claims: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """One panel for each metric and unit, since no two can share a scale. `titles` names the papers.

    `claims` is as `filed_claims` gives it. One that was not tested has no row.
    """
    tested = claims.dropna(subset="measured")
    if tested.empty:
        figure = plt.figure(figsize=(8, 0.6))
        figure.text(0.5, 0.5, "No claim has been tested yet. Run the papers' notebooks first.", ha="center")
        figure.set_label("An empty forest plot.")
        return figure

    groups = sorted(tested.groupby(["metric", "unit"], sort=False), key=lambda group: -len(group[1]))
    heights = [len(rows) for _, rows in groups]
    size = 8, 0.4 + 0.4 * sum(heights) + 0.6 * len(groups)
    figure, panels = plt.subplots(len(groups), figsize=size, height_ratios=heights, squeeze=False)
    for axes, ((metric, unit), rows) in zip(panels.flat, groups, strict=True):
        _draw_claims(axes, rows, titles)
        axes.set_xlabel(f"change in {metric}, {'%' if unit == 'percent' else unit}", labelpad=1)
    keys = [
        Line2D([], [], marker="o", color="0.35", label="measured, with its 95% interval"),
        Line2D([], [], marker="D", color=_REPORTED, fillstyle="none", linestyle="", label="as the paper reports"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    verdicts = " ".join(f"{claim.claim}: {claim.verdict}." for claim in tested.itertuples())
    figure.set_label(f"A forest plot of each claim's effect and interval. {verdicts}")
    return figure


def _draw_claims(axes: Axes, claims: pd.DataFrame, titles: Mapping[str, str]) -> None:
    names = []
    for row, claim in enumerate(claims.to_dict("records")):
        shade = _SHADES[claim["verdict"]]
        axes.plot([claim["low"], claim["high"]], [row, row], color=shade)
        axes.plot(claim["measured"], row, "o", color=shade, markersize=5)
        axes.plot(claim["reported"], row, "D", color=_REPORTED, fillstyle="none")
        verdict = claim["verdict"] + "\n(one seed)" * (claim["seeds"] == 1)
        beside = axes.get_yaxis_transform()
        axes.text(1.03, row, wrap(verdict, 1, 9), transform=beside, va="center", fontsize=9, color=shade)
        name = f"{titles.get(claim['paper'], claim['paper'])}: {claim['claim']}"
        names.append(wrap(name.replace("-", "\N{NON-BREAKING HYPHEN}"), 2.8, 9))
    axes.axvline(0, color="0.6", linewidth=1, zorder=0)
    axes.set_yticks(range(len(names)), names, fontsize=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(left=False, labelsize=9)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", color="0.92")
    axes.locator_params(axis="x", nbins=6)
