"""The `captionlab` command: one module a subcommand. Each imports what it needs, so `score` never loads PyTorch."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from captionlab.cli import caption, data, reproduce, score, train
from captionlab.errors import CaptionlabError

COMMANDS = {"reproduce": reproduce, "caption": caption, "train": train, "score": score, "data": data}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="captionlab", description="Replicate, run and score image captioners.", suggest_on_error=True
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.HELP)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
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
