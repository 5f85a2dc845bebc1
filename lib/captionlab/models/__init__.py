"""Captioning models. `my_model` is the class `MyModel`, in `models/my_model.py` or `papers/my_model/model.py`."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from captionlab.discovery import PAPERS, paper_names
from captionlab.errors import CaptionlabError, check_choice
from captionlab.storage import key

_HERE = [module.name for module in pkgutil.iter_modules(__path__) if module.name not in ("captioner", "layers")]
NAMES = sorted([*_HERE, *paper_names()])

_MODEL_CODE = ("captionlab.models.", "captionlab.papers.")
_WHEN_IMPORTED = {
    file: file.stat().st_mtime_ns for folder in (Path(__file__).parent, PAPERS) for file in folder.rglob("*.py")
}


def model_class(name: str) -> Any:
    check_choice("model", name, NAMES)
    module = f"captionlab.papers.{name}.model" if name in paper_names() else f"{__name__}.{name}"
    return getattr(import_module(module), "".join(map(str.capitalize, name.split("_"))))


def fingerprint(module: str) -> str:
    """A digest of a module's code and of the model code that it imports, without comments or docstrings."""
    file = Path(str(import_module(module).__file__))
    if _WHEN_IMPORTED.setdefault(file, file.stat().st_mtime_ns) != file.stat().st_mtime_ns:
        raise CaptionlabError(f"{file.name} has changed since it was imported. Restart the kernel and run again.")
    tree = ast.parse(file.read_text(encoding="utf-8"))
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(_MODEL_CODE):
            imported.append(fingerprint(node.module))
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return key(ast.unparse(tree), imported)


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
