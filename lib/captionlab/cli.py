"""The `captionlab` command. Each subcommand imports what it needs, so that `score` never loads PyTorch."""

import argparse
import atexit
import gc
import json
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from captionlab import pretrained
from captionlab.data.voices import STYLES
from captionlab.errors import CaptionlabError
from captionlab.metrics import DEFAULT_METRICS, METRICS, score
from captionlab.paths import claim_report, data_root


def _register(arguments: argparse.Namespace) -> str:
    from captionlab.data.own import register

    if not (arguments.captions and arguments.images):
        raise CaptionlabError("Your own data needs both --captions FILE and --images DIR.")
    if arguments.split and not arguments.split.is_file():
        raise CaptionlabError(f"{arguments.split} is not a file. Give the split.csv of an earlier training.")
    return register(arguments.captions, arguments.images, arguments.language, arguments.split)


def _reproduce(arguments: argparse.Namespace) -> int:
    from captionlab.data.catalogue import load_dataset
    from captionlab.executor import executor
    from captionlab.experiments import notebooks, plan

    own = arguments.captions or arguments.images
    profile = arguments.profile or ("own" if own else "demo")
    chosen = notebooks.find_notebooks(profile, arguments.paper)
    parameters = notebooks.parse_parameters(chosen, arguments.set) | ({"dataset": _register(arguments)} if own else {})
    if profile == "own" and "dataset" not in parameters:
        raise CaptionlabError("The own profile needs --captions FILE and --images DIR.")
    parts = {} if profile == "recorded" else plan.parts_of(profile, notebooks.papers_of(chosen), parameters)
    if arguments.dry_run:
        print(*(notebook.relative_to(notebooks.NOTEBOOKS) for notebook in chosen), *plan.describe(parts), sep="\n")
        return 0
    report = claim_report(profile)
    executor()  # a wrong address, like a missing data set, stops the run at once
    print(*plan.describe(parts) if parts else [], sep="\n", file=sys.stderr)
    for name, photos in plan.data_sets(parts):
        load_dataset(name, photos)
    notebooks.execute_all(chosen, profile, parameters)

    from captionlab.report.summary import write_summary

    write_summary(report)
    print(report / "README.md")
    return 0


def _caption(arguments: argparse.Namespace) -> int:
    gc.set_threshold(200_000)  # imports make a million objects, and searching them for cycles took a fifth of the time
    from tqdm import tqdm

    from captionlab.data.images import find_photos

    photos = find_photos(arguments.photos)
    model = pretrained.load(arguments.model).speaking(arguments.language, arguments.style)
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


def _train(arguments: argparse.Namespace) -> int:
    name = _register(arguments)

    from captionlab.data.catalogue import load_dataset
    from captionlab.data.languages import by_character
    from captionlab.experiments.own import train_into

    data = load_dataset(name)
    sizes = ", ".join(f"{len(photos):,} {split}" for split, photos in data.splits.items())
    unit = "characters" if by_character(data.language) else "words"
    print(f"Photos: {sizes}. Language: {data.language}, in {unit}.", file=sys.stderr)
    record = train_into(arguments.out, name, arguments.model, arguments.epochs)
    print(f"The model is in {arguments.out}. Its scores on the {len(data.test):,} test photos:", file=sys.stderr)
    _print_scores(record.scores)
    return 0


def _score(arguments: argparse.Namespace) -> int:
    from captionlab.data.caption_files import read_for_scoring

    predictions, references = read_for_scoring(arguments.predictions, arguments.references)
    scores = score(predictions, references, arguments.language, arguments.metrics, tokenized=arguments.tokenized)
    print(json.dumps(scores)) if arguments.json else _print_scores(scores)
    return 0


def _print_scores(scores: Mapping[str, float | None]) -> None:
    for name, value in scores.items():
        print(f"{name:8} {'-' if value is None else f'{value:.2f}':>6}")


def _data(arguments: argparse.Namespace) -> int:
    from captionlab.data.sources import obtain

    print(obtain(arguments.name, data_root(), arguments.given))
    return 0


def _add_own_data(command: argparse.ArgumentParser, required: bool) -> None:
    command.add_argument(
        "--captions", type=Path, required=required, metavar="FILE", help="your captions: CSV, xlsx, JSON"
    )
    command.add_argument("--images", type=Path, required=required, metavar="DIR", help="the folder of their photos")
    command.add_argument("--language", metavar="CODE", help="such as fr or zh; guessed from the script if not given")
    command.add_argument("--split", type=Path, metavar="FILE", help="the split.csv of an earlier training, to keep it")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="captionlab", description="Replicate, run and score image captioners.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    models, data_help = ", ".join(pretrained.NAMES), "the folder that holds the data sets, or will"

    command = commands.add_parser("reproduce", help="run the notebooks and write their tables and figures")
    command.set_defaults(run=_reproduce)
    command.add_argument("--profile", help="smoke, demo (the default), classroom, flickr8k, paper, own or recorded")
    command.add_argument("--paper", help="one paper's short name, such as object_features")
    command.add_argument("--data", metavar="DIR", help=data_help)
    command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a notebook parameter")
    command.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers do the runs")
    command.add_argument("--dry-run", action="store_true", help="list the notebooks, downloads and runs, and stop")
    _add_own_data(command, required=False)

    command = commands.add_parser("caption", help="caption photos")
    command.set_defaults(run=_caption)
    command.add_argument("photos", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    command.add_argument(
        "--model", metavar="NAME_OR_DIR", default=pretrained.DEFAULT, help=f"{models} or a model folder"
    )
    command.add_argument("--language", metavar="CODE", help="en or ar, for a model that writes both")
    command.add_argument("--style", choices=STYLES)
    command.add_argument("--json", action="store_true", help='print [{"image": ..., "caption": ...}]')

    command = commands.add_parser("train", help="train a model on your own photos and captions")
    command.set_defaults(run=_train)
    _add_own_data(command, required=True)
    command.add_argument("--model", metavar="NAME", default=pretrained.DEFAULT, help=models)
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    command.add_argument("--epochs", type=int, help="chosen from the number of photos if not given")

    command = commands.add_parser("score", help="score captions against references")
    command.set_defaults(run=_score)
    command.add_argument("predictions", type=Path)
    command.add_argument("references", type=Path)
    command.add_argument(
        "--language", metavar="CODE", help="such as en, ar or zh; guessed from the script if not given"
    )
    command.add_argument("--metrics", default=",".join(DEFAULT_METRICS), help=f"any of {','.join(METRICS)}")
    command.add_argument("--tokenized", action="store_true", help="the text only needs splitting at spaces")
    command.add_argument("--json", action="store_true", help="print one JSON object")

    command = commands.add_parser("data", help="download or check a data set")
    command.set_defaults(run=_data)
    command.add_argument("name", metavar="NAME", help="such as flickr8k or coco")
    command.add_argument("--from", dest="given", type=Path, metavar="PATH", help="your own archive or folder of it")
    command.add_argument("--data", metavar="DIR", help=data_help)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    atexit.register(gc.freeze)  # or Python spends a second collecting PyTorch's objects as it exits
    for option in ("data", "scheduler"):
        if value := getattr(arguments, option, None):
            os.environ[f"CAPTIONLAB_{option.upper()}"] = value
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"captionlab: {message}", file=sys.stderr)
            return arguments.run(arguments)
    except (CaptionlabError, OSError) as error:
        print(f"captionlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
