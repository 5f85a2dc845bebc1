"""The `captionlab` command. Each subcommand imports what it needs, so that `score` never loads PyTorch."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from captionlab import pretrained
from captionlab.errors import CaptionlabError
from captionlab.metrics import DEFAULT_METRICS, METRICS, score


def _reproduce(arguments: argparse.Namespace) -> int:
    from captionlab.experiments import notebooks
    from captionlab.paths import reports_root

    if arguments.data:
        os.environ["CAPTIONLAB_DATA"] = arguments.data
    chosen = notebooks.find_notebooks(arguments.profile, arguments.paper)
    parameters = notebooks.parse_parameters(chosen, arguments.set)
    if arguments.dry_run:
        print(*(notebook.relative_to(notebooks.NOTEBOOKS) for notebook in chosen), sep="\n")
        return 0
    notebooks.check_data(chosen, arguments.profile, parameters)
    for notebook in chosen:
        notebooks.execute(notebook, arguments.profile, parameters)

    from captionlab.report.summary import write_summary

    write_summary(reports_root() / arguments.profile)
    print(reports_root() / arguments.profile / "README.md")
    return 0


def _caption(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from captionlab.data.images import find_photos

    if arguments.style != "factual":
        raise CaptionlabError(f"No model writes {arguments.style} captions yet. Leave out --style.")
    photos = find_photos(arguments.photos)
    model = pretrained.load(arguments.model or pretrained.DEFAULTS[arguments.language or "en"])
    if arguments.language not in (None, model.language):
        raise CaptionlabError(
            f"{arguments.model} writes {model.language}, not {arguments.language}. "
            f"Try --model {pretrained.DEFAULTS[arguments.language]}."
        )
    rows = []
    outcomes = zip(photos, model.caption_each(photos), strict=True)
    for photo, outcome in tqdm(outcomes, total=len(photos), unit="photo", leave=False, disable=None):
        if isinstance(outcome, CaptionlabError):
            tqdm.write(f"captionlab: {outcome}", sys.stderr)
            continue
        rows.append({"image": str(photo), "caption": outcome})
        if not arguments.json:
            tqdm.write(f"{photo}\t{outcome}")
    if arguments.json:
        print(json.dumps(rows, ensure_ascii=False, indent=1))
    return int(len(rows) < len(photos))


def _score(arguments: argparse.Namespace) -> int:
    from captionlab.data.caption_files import read_for_scoring

    predictions, references = read_for_scoring(arguments.predictions, arguments.references)
    with warnings.catch_warnings(record=True, action="always") as caught:
        scores = score(predictions, references, arguments.language, arguments.metrics, tokenized=arguments.tokenized)
    for warning in caught or []:
        print(f"captionlab: {warning.message}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(scores))
    else:
        print(
            *(f"{name:8} {'-' if value is None else f'{value:.2f}':>6}" for name, value in scores.items()),
            sep="\n",
        )
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="captionlab", description="Replicate, run and score image captioners.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("reproduce", help="run the notebooks and write their tables and figures")
    command.set_defaults(run=_reproduce)
    command.add_argument(
        "--profile", default="demo", help="smoke, demo (the default), classroom, flickr8k, paper or recorded"
    )
    command.add_argument("--paper", help="one paper's short name, such as object_features")
    command.add_argument("--data", metavar="DIR", help="the folder that holds the data sets, or will")
    command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a notebook parameter")
    command.add_argument("--dry-run", action="store_true", help="list the notebooks and stop")

    command = commands.add_parser("caption", help="caption photos")
    command.set_defaults(run=_caption)
    command.add_argument("photos", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    command.add_argument("--model", metavar="NAME_OR_DIR", help=f"{', '.join(pretrained.NAMES)} or a model folder")
    command.add_argument("--language", choices=list(pretrained.DEFAULTS), help="picks the model, if none is named")
    command.add_argument("--style", choices=["factual", "romantic", "humorous"], default="factual")
    command.add_argument("--json", action="store_true", help='print [{"image": ..., "caption": ...}]')

    command = commands.add_parser("score", help="score captions against references")
    command.set_defaults(run=_score)
    command.add_argument("predictions", type=Path)
    command.add_argument("references", type=Path)
    command.add_argument("--language", choices=["en", "ar"], default="en")
    command.add_argument("--metrics", default=",".join(DEFAULT_METRICS), help=f"any of {','.join(METRICS)}")
    command.add_argument("--tokenized", action="store_true", help="the text only needs splitting at spaces")
    command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    try:
        return arguments.run(arguments)
    except (CaptionlabError, OSError) as error:
        print(f"captionlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
