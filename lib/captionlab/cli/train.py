"""`captionlab train`."""

import argparse
import sys
from pathlib import Path

from captionlab import pretrained
from captionlab.cli.reading import add_own_data, register_own_data
from captionlab.cli.score import print_scores

HELP = "train a model on your own photos and captions"


def add_arguments(command: argparse.ArgumentParser) -> None:
    models = ", ".join(pretrained.NAMES)
    add_own_data(command, required=True)
    command.add_argument("--model", metavar="NAME", default=pretrained.DEFAULT, help=models)
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    command.add_argument("--epochs", type=int, help="chosen from the number of photos if not given")


def run(arguments: argparse.Namespace) -> int:
    name = register_own_data(arguments)

    from captionlab.data.datasets.catalogue import load_dataset
    from captionlab.data.text.languages import by_character
    from captionlab.experiments.own import train_into

    data = load_dataset(name)
    sizes = ", ".join(f"{len(photos):,} {split}" for split, photos in data.splits.items())
    unit = "characters" if by_character(data.language) else "words"
    print(f"Photos: {sizes}. Language: {data.language}, in {unit}.", file=sys.stderr)
    record = train_into(arguments.out, name, arguments.model, arguments.epochs)
    print(f"The model is in {arguments.out}. Its scores on the {len(data.test):,} test photos:", file=sys.stderr)
    print_scores(record.scores)
    return 0
