"""A comparison of systems as two tables with their notes, in plain text or LaTeX."""

import textwrap
from dataclasses import dataclass
from functools import cached_property

from captionlab.metrics.scoring import LOWER_IS_BETTER
from captionlab.metrics.systems import Difference, SystemComparison
from captionlab.report.latex import DASH, is_numeric, latex_table

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]  # the first is the header
    notes: list[str]

    @cached_property
    def numeric(self) -> list[bool]:
        return [is_numeric(column[1:]) for column in zip(*self.rows, strict=True)]


def tables(result: SystemComparison) -> list[Table]:
    return [_scores(result), _differences(result)]


def one_run_caveat(result: SystemComparison) -> str:
    """What the tests cannot say of systems that came as one run; empty if there are none."""
    single = [name for name, seeds in result.runs.items() if len(seeds) == 1]
    if not single:
        return ""
    which = "each system" if len(single) == len(result.runs) else ", ".join(single)
    return (
        f"With one run of {which}, this tests whether these outputs differ. Training luck is not covered: "
        "for that, give a folder with one file for each seed."
    )


def to_text(result: SystemComparison) -> str:
    blocks = []
    for table in tables(result):
        columns = map(_padded, zip(*table.rows, strict=True), table.numeric, strict=True)
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        blocks += [table.title, "\n".join(lines), "\n".join(textwrap.fill(note, 110) for note in table.notes)]
    return "\n\n".join(blocks) + "\n"


def to_latex(result: SystemComparison) -> str:
    return "\n".join(latex_table(table.rows, table.title, table.notes) for table in tables(result))


def _padded(column: tuple[str, ...], is_number: bool) -> list[str]:
    pad = str.rjust if is_number else str.ljust
    return [pad(cell, max(map(len, column))) for cell in column]


def _scores(result: SystemComparison) -> Table:
    first_run = next(iter(result.evaluations.values()))[0]
    rows = [["system", "runs", *first_run.scores]]
    for name, scores in result.scores.items():
        spans = {key: f"{low:.2f}–{high:.2f}" for key, (low, high) in result.intervals[name].items()}
        values = [DASH if score is None else f"{score:.2f}" for score in scores.values()]
        rows.append([name, str(len(result.runs[name])), *values])
        rows.append(["", "", *(spans.get(key, "") for key in scores)])
    notes = ["Under each score is its 95% interval, over images and, where there are several, over runs."]
    if result.clip_model:
        notes.append(f"CLIPScore is by {result.clip_model}.")
    if "CHAIRs" in first_run.scores:
        notes.append("CHAIR counts invented objects, so lower is better.")
    reasons = {key: why for seeds in result.evaluations.values() for run in seeds for key, why in run.reasons.items()}
    notes += [f"{DASH} {key}: {why}" for key, why in reasons.items()]
    return Table(f"Scores on {len(first_run.images):,} images", rows, notes)


def _differences(result: SystemComparison) -> Table:
    rows = [["a", "b", "metric", "a − b", "95% interval", "p", "better"]]
    for one in result.comparisons:
        p = "<0.001" if one.p < 0.001 else f"{one.p:.3f}"
        span = f"{one.low:+z.2f} to {one.high:+z.2f}"
        rows.append([one.a, one.b, one.metric, f"{one.difference:+z.2f}", span, p, _better(one)])
    note = f"A system is called better where p is under {SIGNIFICANT}."
    if (tests := len(result.comparisons)) > 1:
        note += f" Each p is corrected for all {tests} comparisons (Holm); each interval is for its own row alone."
    notes = [note, one_run_caveat(result)]
    if "sentence_meteor" in result.metrics:
        notes.append("METEOR is compared by its mean over images, which is not quite the corpus score.")
    return Table("Differences, paired by image", rows, [note for note in notes if note])


def _better(one: Difference) -> str:
    if one.p >= SIGNIFICANT:
        return "cannot tell"
    return one.a if (one.difference > 0) != (one.metric in LOWER_IS_BETTER) else one.b
