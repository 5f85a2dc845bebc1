"""`captionlab train`."""

import argparse
import sys
from pathlib import Path

from captionlab import pretrained
from captionlab.cli.reading import add_own_data, register_own_data
from captionlab.cli.score import print_scores
from captionlab.errors import CaptionlabError

HELP = "train a model on your own photos and captions"


def add_arguments(command: argparse.ArgumentParser) -> None:
    models = ", ".join(pretrained.NAMES)
    add_own_data(command, required=True)
    command.add_argument("--model", metavar="NAME", default=pretrained.DEFAULT, help=models)
    command.add_argument("--encoder", metavar="NAME_OR_HUB_ID", help="such as siglip2 or microsoft/resnet-50")
    command.add_argument("--out", type=Path, metavar="DIR", help="a new folder for the model; --dry-run needs none")
    command.add_argument("--epochs", type=int, help="chosen from the number of photos if not given")
    command.add_argument("--dry-run", action="store_true", help="read and check everything, estimate, and stop")


def run(arguments: argparse.Namespace) -> int:
    if arguments.out is None and not arguments.dry_run:
        raise CaptionlabError("Name a new folder for the model with --out DIR, or only check the data with --dry-run.")
    if arguments.encoder is not None:
        from captionlab.vision.encoders import encoder_named

        encoder_named(arguments.encoder)  # a wrong one stops the command before every photo is read
    name = register_own_data(arguments)

    from captionlab.experiments import own

    if arguments.dry_run:
        print(own.check_training(arguments.out, name, arguments.model, arguments.epochs, encoder=arguments.encoder))
        return 0
    record = own.train_into(arguments.out, name, arguments.model, arguments.epochs, encoder=arguments.encoder)
    print(f"The model is in {arguments.out}. Its scores on the test photos:", file=sys.stderr)
    print_scores(record.scores)
    return 0
