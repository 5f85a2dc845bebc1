"""`captionlab data`."""

import argparse
from pathlib import Path

from captionlab.paths import data_root

HELP = "download or check a data set"


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("name", metavar="NAME", help="such as flickr8k or coco")
    command.add_argument("--from", dest="given", type=Path, metavar="PATH", help="your own archive or folder of it")
    command.add_argument("--data", metavar="DIR", help="the folder that holds the data sets, or will")


def run(arguments: argparse.Namespace) -> int:
    from captionlab.data.datasets.sources import obtain

    print(obtain(arguments.name, data_root(), arguments.given))
    return 0
