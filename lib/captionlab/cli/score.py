"""`captionlab score`."""

import argparse
import csv
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from captionlab.cli.scoring import (
    add_scoring_options,
    check_output,
    chosen_metrics,
    named_scores,
    read_runs,
    scoring_options,
    without_collecting,
)
from captionlab.data.formulas import as_text
from captionlab.errors import CaptionlabError
from captionlab.metrics.scoring import METRICS, Evaluation, evaluate

HELP = "score captions against references"
_PER_IMAGE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("predictions", type=Path)
    command.add_argument("references", type=Path, nargs="?", help="not needed for --metrics clip")
    command.add_argument("--json", action="store_true", help="print one JSON object")
    command.add_argument("--per-image", type=Path, metavar="FILE", help="write each image's scores, as CSV or JSON")
    add_scoring_options(command)


@without_collecting()
def run(arguments: argparse.Namespace) -> int:
    metrics = chosen_metrics(arguments)
    if arguments.per_image:
        check_output(arguments.per_image, [arguments.predictions, arguments.references, arguments.objects])
        if arguments.per_image.suffix.lower() not in _PER_IMAGE_SUFFIXES:
            raise CaptionlabError(f"--per-image writes a file that ends in one of {', '.join(_PER_IMAGE_SUFFIXES)}.")
    if arguments.images and "clip" not in metrics:
        print("captionlab: Only CLIPScore looks at the photos. Add clip to --metrics for it.", file=sys.stderr)
    [predictions], references, language = read_runs([arguments.predictions], arguments)
    options = scoring_options(
        predictions, arguments.predictions, arguments, with_photos="clip" in metrics, with_objects="chair" in metrics
    )
    evaluation = evaluate(predictions, references, language, metrics, **options)
    evaluation.warn_of_missing_scores()
    if arguments.json:
        intervals = {"intervals": evaluation.intervals()} if arguments.intervals else {}
        print(json.dumps(named_scores(evaluation.scores, evaluation.clip_model) | intervals))
    else:
        print_scores(evaluation.scores, _remarks(evaluation))
    if arguments.per_image:
        _write_rows(_per_image_rows(evaluation, predictions), arguments.per_image)
    return 0


def print_scores(scores: Mapping[str, float | None], remarks: Mapping[str, str] | None = None) -> None:
    width = max([8, *map(len, scores)])
    for name, value in scores.items():
        remark = (remarks or {}).get(name, "")
        print(f"{name:{width}} {'-' if value is None else f'{value:.2f}':>6}  {remark}".rstrip())


def _remarks(evaluation: Evaluation) -> dict[str, str]:
    remarks = {key: f"(95% interval {low:.2f} to {high:.2f})" for key, (low, high) in evaluation.intervals().items()}
    for key in METRICS["clip"]:
        remarks[key] = f"{remarks.get(key, '')} with {evaluation.clip_model}".lstrip()
    return remarks


def _per_image_rows(evaluation: Evaluation, predictions: Mapping[str, str]) -> list[dict[str, Any]]:
    columns = {metric: column.tolist() for metric, column in evaluation.by_image().items()}
    rows = []
    for index, image in enumerate(evaluation.images):
        scores = {metric: column[index] for metric, column in columns.items()}
        row = {"image": image, "caption": predictions[image], **named_scores(scores, evaluation.clip_model)}
        rows.append(row | {"invented": evaluation.invented[image]} if evaluation.invented else row)
    return rows


def _write_rows(rows: list[dict[str, Any]], path: Path) -> None:
    from captionlab.paths import replacing

    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
        match path.suffix.lower():
            case ".json":
                json.dump(rows, file, ensure_ascii=False, indent=1)
            case ".jsonl":
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            case suffix:
                writer = csv.writer(file, "excel-tab" if suffix == ".tsv" else "excel")
                writer.writerow(rows[0])
                writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: str | float | list[str]) -> str | float:
    if isinstance(value, list):
        return ", ".join(value)
    return as_text(value) if isinstance(value, str) else round(value, 6)
