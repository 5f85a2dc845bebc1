"""One progress bar for terminals and notebooks."""

import sys
from typing import Any

from tqdm import tqdm


def progress(*arguments: Any, **options: Any) -> tqdm:
    """A tqdm bar, with tqdm's arguments, that leaves nothing behind unless `leave=True`.

    It writes to standard error, except for someone at a notebook. Jupyter paints that stream red, and keeps the
    strip once the bar has gone.
    """
    if _in_a_live_notebook():
        options = {"file": _NotebookLine(), "ncols": 120, "position": 0, **options}
    return tqdm(*arguments, **{"leave": False, **options})


def announce(line: str) -> None:
    """A line that stays, and goes where a bar would."""
    print(line, file=sys.stdout if _in_a_live_notebook() else sys.stderr, flush=True)


def _in_a_live_notebook() -> bool:
    """A front end with a person at it lets a cell ask for input. Papermill does not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    return kernel is not None and kernel.get_parent().get("content", {}).get("allow_stdin", False)


class _NotebookLine:
    """A file for tqdm that is one line of a cell's output, replaced at each write."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self.handle, self.shown = DisplayHandle(), False

    def write(self, text: str) -> None:
        if not text.strip("\r\n"):  # tqdm is only moving its cursor
            return
        line = text.strip()
        draw = self.handle.update if self.shown else self.handle.display
        draw({"text/plain": line} if line else {"text/html": ""}, raw=True)
        self.shown = True
