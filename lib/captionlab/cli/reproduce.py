"""`captionlab reproduce`."""

import argparse
import sys

from captionlab.cli.reading import add_own_data, register_own_data
from captionlab.errors import CaptionlabError
from captionlab.paths import claim_report

HELP = "run the notebooks and write their tables and figures"


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("--profile", help="smoke, demo (the default), classroom, flickr8k, paper, own or recorded")
    command.add_argument("--paper", help="one paper's short name, such as object_features")
    command.add_argument("--data", metavar="DIR", help="the folder that holds the data sets, or will")
    command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a notebook parameter")
    command.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers do the runs")
    command.add_argument("--dry-run", action="store_true", help="list the notebooks, downloads and runs, and stop")
    add_own_data(command, required=False)


def run(arguments: argparse.Namespace) -> int:
    from captionlab.data.datasets.catalogue import load_dataset
    from captionlab.executor import executor
    from captionlab.experiments import notebooks
    from captionlab.experiments.plan import Plan

    own = arguments.captions or arguments.images
    profile = arguments.profile or ("own" if own else "demo")
    chosen = notebooks.find_notebooks(profile, arguments.paper)
    parameters = notebooks.parse_parameters(chosen, arguments.set) | (
        {"dataset": register_own_data(arguments)} if own else {}
    )
    if profile == "own" and "dataset" not in parameters:
        raise CaptionlabError("The own profile needs --captions FILE and --images DIR.")
    plan = Plan.of([] if profile == "recorded" else chosen, parameters | {"profile": profile})
    if arguments.dry_run:
        print(*(notebook.relative_to(notebooks.NOTEBOOKS) for notebook in chosen), *plan.describe(), sep="\n")
        return 0
    report = claim_report(profile)
    executor()  # a wrong address, like a missing data set, stops the run at once
    if plan.runs:
        print(*plan.describe(), sep="\n", file=sys.stderr)
    for name, photos in plan.data_sets():
        load_dataset(name, photos)
    notebooks.execute_all(chosen, profile, parameters)

    from captionlab.report.front_page import write_front_page

    write_front_page(report)
    print(report / "README.md")
    return 0
