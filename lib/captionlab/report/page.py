"""What a notebook publishes: its numbered tables and figures, and its verdicts on the paper's claims."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from captionlab.errors import check_choice
from captionlab.experiments.lab import Lab
from captionlab.experiments.records import Record
from captionlab.metrics.columns import Statistics
from captionlab.metrics.intervals import ZeroBaselineError, compare
from captionlab.paths import PROJECT
from captionlab.report import figures
from captionlab.report.render import Rendered, describe
from captionlab.report.tables import escape_markdown, to_html, to_latex, to_markdown
from captionlab.sheets import upsert, write_csv

Seeds = Sequence[Record] | Sequence[Statistics]
"""A system's record for each seed, or its per-photo columns of some other measurement."""


def say(sentence: str) -> None:
    """Show a sentence that was computed from the results."""
    display(Markdown(escape_markdown(sentence)))


def show(figure: Figure, alt: str = "") -> None:
    """Show a figure without filing it. `alt` says what it shows to someone who cannot see it."""
    Rendered(figure, alt).show()


class Page:
    """Shows each item in the notebook, saves it under the profile's report, and lists it in `manifest.csv`."""

    def __init__(self, lab: Lab, notebook: str) -> None:
        self.lab, self.notebook = lab, f"notebooks/{notebook}.ipynb"
        figures.use_style()

    def table(self, item: str, table: pd.DataFrame, note: str, measured: bool = True) -> None:
        """`measured` adds the data and backbones that the numbers come from."""
        note = f"{note} {self.lab.setting}" if measured else note
        file = self._file("tables", item, "csv")
        write_csv(table, self.lab.folder / file)
        text = f"**{item}.** {escape_markdown(note)}\n\n{to_markdown(table)}"
        (self.lab.folder / file).with_suffix(".md").write_text(text, encoding="utf-8")
        (self.lab.folder / file).with_suffix(".tex").write_text(to_latex(table, item, note), encoding="utf-8")
        self._list(item, file, note)
        display(HTML(to_html(table, f"{item}. {note}")))

    def figure(self, item: str, figure: Figure, note: str, measured: bool = True, alt: str = "") -> None:
        """The figure is filed as a PNG, with an SVG beside it."""
        if measured:
            small_print = textwrap.fill(self.lab.setting, int(15 * figure.get_figwidth()))
            figure.text(0, -0.01, small_print, va="top", fontsize=8, color="0.35")
        file = self._file("figures", item, "png")
        rendered = Rendered(figure, alt or describe(figure) or note)
        rendered.save(self.lab.folder / file)
        rendered.show()
        self._list(item, file, f"{note} {self.lab.setting}" if measured else note)
        say(f"{item}. {note}")

    def claim(self, name: str, better: Seeds, other: Seeds) -> None:
        """Test a claim of `data/claims.csv`: that the first system scores above the second.

        A row with a `margin` claims only that the first falls short of the second by no more than that.
        """
        claim = self._claim(name)
        a, b = ([one.statistics if isinstance(one, Record) else one for one in seeds] for seeds in (better, other))
        sizes = claim.filter(["reported", "margin"]).dropna()
        try:
            gain = compare(
                a,
                b,
                claim["metric"],
                relative=claim["unit"] == "percent",
                claimed=sizes.get("reported"),
                margin=sizes.get("margin", 0.0),
            )
        except ZeroBaselineError as error:  # on very few photos
            say(str(error))
            return self.verdict(name, math.nan, math.nan, math.nan, 0, "not tested")
        self.verdict(name, gain.difference, gain.low, gain.high, gain.seeds, gain.verdict)

    def verdict(self, name: str, measured: float, low: float, high: float, seeds: int, verdict: str) -> None:
        """File a claim's row. A bound that could not be computed is NaN."""
        claim = self._claim(name)
        unknown = pd.isna([claim["reported"], low, high]).any()
        covers = "" if unknown else "yes" if low <= claim["reported"] <= high else "no"
        row = {
            **{column: claim[column] for column in ("paper", "claim", "metric", "reported")},
            **{"measured": measured, "low": low, "high": high, "seeds": seeds, "verdict": verdict},
            **{"unit": claim["unit"], "covers_reported": covers, "setting": self.lab.setting},
        }
        upsert(self.lab.folder / "claims.csv", row, "claim")
        if verdict == "not tested":
            say(f"“{claim['claim']}” is not tested.")
            return
        span = "no interval" if pd.isna(low) else f"95% interval {low:+.1f} to {high:+.1f}"
        reach = "covers" if covers == "yes" else "lies above" if low > claim["reported"] else "falls short of"
        size = f" The interval {reach} the reported {claim['reported']:+g}." if covers else ""
        if verdict == "smaller than claimed" and not covers:
            size = " We have no reported size, so the smallest effect of interest stands in for it."
        say(
            f"“{claim['claim']}” is {verdict} on this data with these backbones: {claim['metric']} {measured:+.1f} "
            f"{claim['unit']} ({span}, {seeds} seed{'s' * (seeds != 1)}).{size} {self.lab.setting}"
        )

    def _claim(self, name: str) -> Any:
        claims = pd.read_csv(PROJECT / "data" / "claims.csv", index_col="name")
        check_choice("claim", name, list(claims.index))
        return claims.loc[name]

    def _file(self, kind: str, item: str, suffix: str) -> str:
        return f"{kind}/{self.lab.paper}_{re.sub(r'[^a-z0-9]+', '_', item.lower())}.{suffix}"

    def _list(self, item: str, file: str, note: str) -> None:
        row = {"paper": self.lab.paper, "item": item, "notebook": self.notebook, "file": file, "note": note}
        upsert(self.lab.folder / "manifest.csv", row, "item")
