"""The `captionlab` command: one module a subcommand. Each imports what it needs, so `score` never loads PyTorch."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from captionlab.cli import caption, compare, data, new_paper, reproduce, score, train
from captionlab.errors import CaptionlabError

COMMANDS = {
    "reproduce": reproduce,
    "caption": caption,
    "train": train,
    "score": score,
    "compare": compare,
    "data": data,
    "new-paper": new_paper,
}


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


def _exit_quickly() -> None:
    gc.freeze()  # or Python spends a second collecting PyTorch's objects
    if "triton" in sys.modules:  # PyTorch's compiler, which would list its uncollected objects as leaks
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the locale. A file name's byte that is not UTF-8 becomes \udcXX, which JSON reads back.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser().parse_args(words)
    atexit.register(_exit_quickly)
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
