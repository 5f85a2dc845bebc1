"""How shared code reaches a paper without importing it: by the name of a file in the paper's folder."""

import inspect
from importlib import import_module
from pathlib import Path
from types import ModuleType

from captionlab.errors import CaptionlabError

PAPERS = Path(__file__).with_name("papers")


def paper_names() -> list[str]:
    return sorted(file.parent.name for file in PAPERS.glob("*/model.py"))


def modules_named(name: str) -> list[ModuleType]:
    """`papers/*/NAME.py`, of every paper that has such a file."""
    files = sorted(file for file in PAPERS.glob("*/*.py") if file.stem == name)
    return [import_module(f"captionlab.papers.{file.parent.name}.{name}") for file in files]


def paper_module(paper: str, name: str) -> ModuleType | None:
    """`papers/PAPER/NAME.py`, if there is one."""
    return import_module(f"captionlab.papers.{paper}.{name}") if (PAPERS / paper / f"{name}.py").is_file() else None


def find_class[T](name: str, base: type[T]) -> type[T]:
    """The subclass of `base` that `papers/*/NAME.py` defines."""
    for module in modules_named(name):
        for _, candidate in inspect.getmembers(module, inspect.isclass):
            if issubclass(candidate, base) and candidate.__module__ == module.__name__:
                return candidate
    raise CaptionlabError(f"No paper brings {name!r}: no papers/*/{name}.py defines a {base.__name__}.")
