"""The library's own lines, shown in a notebook beside the equation that they compute."""

import inspect
import textwrap
from pathlib import Path
from typing import Any

from IPython.display import Markdown, display

from captionlab.errors import CaptionlabError
from captionlab.paths import PACKAGE


def show_source(code: Any, first: str | None = None, last: str | None = None) -> None:
    """Show a function, method or class as its file has it now.

    `first` and `last` narrow that to a range. Each is some text of one line, such as an equation's number.
    """
    display(Markdown(source_markdown(code, first, last)))


def source_markdown(code: Any, first: str | None = None, last: str | None = None) -> str:
    code = inspect.unwrap(getattr(code, "fget", code))  # the function under a property or a decorator
    lines, line_number = inspect.getsourcelines(code)
    start = _line_with(first, lines, 0, code) if first else 0
    end = _line_with(last, lines, start, code) if last else len(lines) - 1
    file = Path(inspect.getfile(code))
    name = f"lib/{file.relative_to(PACKAGE.parent).as_posix()}" if file.is_relative_to(PACKAGE) else file.name
    excerpt = textwrap.dedent("".join(lines[start : end + 1])).rstrip()
    return f"From `{code.__qualname__}` in `{name}`, line {line_number + start}:\n\n````python\n{excerpt}\n````"


def _line_with(text: str, lines: list[str], start: int, code: Any) -> int:
    matches = [index for index in range(start, len(lines)) if text in lines[index]]
    if len(matches) != 1:
        raise CaptionlabError(
            f"{len(matches)} lines of {code.__qualname__} hold {text!r}. Give show_source some text of just one."
        )
    return matches[0]
