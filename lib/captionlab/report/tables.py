"""Score tables, and writing any table so that its text stays text."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from captionlab.errors import check_choice
from captionlab.experiments.records import Record
from captionlab.metrics.intervals import interval
from captionlab.paths import PROJECT
from captionlab.report.latex import DASH, latex_table

METRICS = ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr-D", "SPICE"]

Systems = Mapping[str, Sequence[Record]]
"""Each system's records, one a seed, under the name that a reader should see."""


def mean_scores(records: Sequence[Record], metrics: Sequence[str] = METRICS) -> pd.Series:
    """The mean over seeds. A metric that any seed lacks is NaN."""
    return pd.DataFrame([record.scores for record in records], columns=metrics).astype(float).mean(skipna=False)


def measured(systems: Systems, metrics: Sequence[str] = METRICS) -> pd.DataFrame:
    """One row a system, with a bootstrap interval over photos for CIDEr-D and the reason for each dash."""
    rows = []
    for name, records in systems.items():
        scores = mean_scores(records, metrics)
        _, low, high = interval([record.statistics for record in records], "CIDEr-D")
        reasons = {metric: why for record in records for metric, why in record.reasons.items()}
        rows.append(
            {
                "system": name,
                **scores,
                "CIDEr-D 95% interval": f"{low:.1f} to {high:.1f}",
                "source": f"measured, {len(records)} seed{'s' * (len(records) > 1)}",
                "why a dash": " ".join(
                    f"{metric}: {reasons.get(metric, 'not computed in this profile').rstrip('.')}."
                    for metric in scores.index[scores.isna()]
                ),
            }
        )
    return pd.DataFrame(rows)


def quoted(table: str, metrics: Sequence[str] = METRICS) -> pd.DataFrame:
    """The rows of `data/published.csv` that are filed under `table`. They were not run here."""
    published = pd.read_csv(PROJECT / "data" / "published.csv")
    check_choice("published table", table, list(published["table"].unique()))
    rows = published[published["table"] == table]
    lacking = rows[list(metrics)].isna().any(axis=1)
    return pd.DataFrame(
        {
            "system": rows["system"],
            **rows[list(metrics)],
            "source": "quoted from " + rows["cited"] + ", on " + rows["dataset"],
            "why a dash": np.where(lacking, "Empty quoted cells: not in our copy of the source.", ""),
        }
    )


def stack(*tables: pd.DataFrame) -> pd.DataFrame:
    """Tables one under another, with the columns in the widest one's order."""
    stacked, widest = pd.concat(tables, ignore_index=True), max(tables, key=lambda table: table.shape[1])
    return stacked.filter(dict.fromkeys([*widest.columns, "why a dash"]))


def _shown(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The cells as text, and the reasons for dashes as footnotes."""

    def cell(value: Any) -> str:
        if isinstance(value, float) and not np.isnan(value):
            return f"{value:.2f}" if 0 < abs(value) < 1 else f"{value:.1f}"
        return DASH if pd.isna(value) else str(value)

    reasons = table.get("why a dash", pd.Series()).dropna()
    footnotes = [
        note.replace("`", "") for notes in reasons for note in re.split(r"(?<=\.) (?=[\w-]+: )", notes) if note
    ]
    return table.drop(columns="why a dash", errors="ignore").map(cell), list(dict.fromkeys(footnotes))


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(text.split()))


def to_markdown(table: pd.DataFrame) -> str:
    shown, footnotes = _shown(table)
    lines = [
        "| " + " | ".join(escape_markdown(str(cell)) for cell in row) + " |" for row in [shown.columns, *shown.values]
    ]
    lines.insert(1, "|---" * shown.shape[1] + "|")
    return "\n\n".join(["\n".join(lines), *(f"{DASH} {escape_markdown(note)}" for note in footnotes)]) + "\n"


def to_latex(table: pd.DataFrame, caption: str, note: str = "") -> str:
    shown, footnotes = _shown(table)
    rows = [[str(cell) for cell in row] for row in [shown.columns, *shown.values]]
    return latex_table(rows, caption, [note, *(f"{DASH} {footnote}" for footnote in footnotes)])


def to_html(table: pd.DataFrame, caption: str) -> str:
    shown, footnotes = _shown(table)
    cells = shown.to_html(index=False, border=0).replace("<td>", '<td dir="auto">')  # Arabic runs right to left
    notes = "".join(f"<br><small>{DASH} {escape(note)}</small>" for note in footnotes)
    return f'<div class="mathjax_ignore tex2jax_ignore">{cells}<p>{escape(caption)}{notes}</p></div>'
