"""`captionlab score`."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

from captionlab.cli.reading import add_reading_options, read_scored_files
from captionlab.metrics import DEFAULT_METRICS, METRICS, score

HELP = "score captions against references"


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("predictions", type=Path)
    command.add_argument("references", type=Path)
    command.add_argument("--metrics", default=",".join(DEFAULT_METRICS), help=f"any of {','.join(METRICS)}")
    command.add_argument("--tokenized", action="store_true", help="the text only needs splitting at spaces")
    command.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_options(command)


def run(arguments: argparse.Namespace) -> int:
    [predictions], references, language = read_scored_files([arguments.predictions], arguments.references, arguments)
    scores = score(predictions, references, language, arguments.metrics, tokenized=arguments.tokenized)
    print(json.dumps(scores)) if arguments.json else print_scores(scores)
    return 0


def print_scores(scores: Mapping[str, float | None]) -> None:
    for name, value in scores.items():
        print(f"{name:8} {'-' if value is None else f'{value:.2f}':>6}")
