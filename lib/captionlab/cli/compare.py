"""`captionlab compare`."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from captionlab.cli.scoring import (
    add_scoring_options,
    check_output,
    chosen_metrics,
    named_scores,
    read_runs,
    scoring_options,
    without_collecting,
)
from captionlab.errors import CaptionlabError
from captionlab.metrics.columns import check_same_images
from captionlab.metrics.systems import SystemComparison, compare_systems

HELP = "test whether systems' captions score differently"
_LITTER = (".", "~$", "thumbs.db", "desktop.ini", "readme")  # how the names begin, in lower case


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "systems", type=Path, nargs="+", metavar="SYSTEM", help="a file of captions, or a folder with one for each seed"
    )
    command.add_argument("--references", type=Path, metavar="FILE", help="not needed for --metrics clip")
    form = command.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object")
    form.add_argument("--latex", action="store_true", help="print LaTeX tables")
    command.add_argument("--html", type=Path, metavar="FILE", help="also write a page, with the photos of --images")
    add_scoring_options(command)


@without_collecting()
def run(arguments: argparse.Namespace) -> int:
    from captionlab.report import comparison

    if len(arguments.systems) < 2:
        raise CaptionlabError("Give two or more systems to compare. For one system, use `captionlab score`.")
    metrics = chosen_metrics(arguments)
    seed_files = [_seed_files(system, arguments) for system in arguments.systems]
    files = [file for seeds in seed_files for file in seeds]
    if arguments.html:
        check_output(arguments.html, [*files, arguments.references, arguments.objects])

    runs, references, language = read_runs(files, arguments)
    run_in = dict(zip(files, runs, strict=True))
    check_same_images({str(file): list(run) for file, run in run_in.items()})
    names = _names(arguments.systems)
    systems = {name: [run_in[file] for file in seeds] for name, seeds in zip(names, seed_files, strict=True)}
    with_photos = "clip" in metrics or bool(arguments.html and arguments.images)
    options = scoring_options(runs[0], files[0], arguments, with_photos, with_objects="chair" in metrics)
    result = compare_systems(systems, references, language, metrics, **options)

    if arguments.json:
        print(_to_json(result, arguments.intervals))
        if caveat := comparison.one_run_caveat(result):
            print(f"captionlab: {caveat}", file=sys.stderr)
    else:
        print(comparison.to_latex(result) if arguments.latex else comparison.to_text(result), end="")
    if arguments.html:
        from captionlab.report.comparison_page import write_page

        write_page(arguments.html, result, references, options.get("photos"))
        hint = "" if with_photos else " Add --images DIR for a page with the photos."
        print(f"captionlab: Wrote {arguments.html}.{hint}", file=sys.stderr)
    return 0


def _seed_files(system: Path, arguments: argparse.Namespace) -> list[Path]:
    """The file itself, or a folder's files but for litter and those that the command was given for other ends."""
    if not system.is_dir():
        return [system]
    others = {path.resolve() for path in (arguments.references, arguments.objects, arguments.html) if path}
    files = [
        file
        for file in sorted(system.iterdir())
        if file.is_file() and not file.name.lower().startswith(_LITTER) and file.resolve() not in others
    ]
    if not files:
        raise CaptionlabError(f"{system} holds no caption files. A system's folder has one file for each seed.")
    return files


def _names(systems: Sequence[Path]) -> list[str]:
    """The shortest kind of name that tells the systems apart: `base`, else `base.json`, else `one/base.json`."""
    paths = [Path(os.path.normpath(system.absolute())) for system in systems]
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    depths = range(1, max(len(path.parts) for path in paths) + 1)
    endings = [[Path(*path.parts[-depth:]).as_posix() for path in paths] for depth in depths]
    for names in (stems, *endings):
        if len(set(names)) == len(names):
            return names
    return [f"{stem} ({number})" for number, stem in enumerate(stems, 1)]  # one file was given twice


def _to_json(result: SystemComparison, with_intervals: bool) -> str:
    output = {
        "systems": {name: named_scores(scores, result.clip_model) for name, scores in result.scores.items()},
        "comparisons": list(map(asdict, result.comparisons)),
    }
    return json.dumps(output | {"intervals": result.intervals} if with_intervals else output)
