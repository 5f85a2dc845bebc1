"""Captioning models. A model is named after its module, which defines one class of that name in CamelCase."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from captionlab.errors import CaptionlabError, check_choice
from captionlab.storage import key

NAMES = [module.name for module in pkgutil.iter_modules(__path__) if module.name not in ("captioner", "layers")]
PAPERS = sorted(file.parent.name for file in Path(__file__).parents[1].glob("papers/*/model.py"))
NAMES += PAPERS


def model_class(name: str) -> Any:
    check_choice("model", name, NAMES)
    module = f"captionlab.papers.{name}.model" if name in PAPERS else f"{__name__}.{name}"
    return getattr(import_module(module), "".join(map(str.capitalize, name.split("_"))))


_WHEN_IMPORTED = {file: file.stat().st_mtime_ns for file in Path(__file__).parent.rglob("*.py")}


def fingerprint(module: str) -> str:
    """A digest of a module's code and of the model code that it imports, without comments or docstrings."""
    file = Path(str(import_module(module).__file__))
    if _WHEN_IMPORTED.get(file) not in (None, file.stat().st_mtime_ns):
        raise CaptionlabError(f"{file.name} has changed since it was imported. Restart the kernel and run again.")
    tree = ast.parse(file.read_text(encoding="utf-8"))
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(f"{__name__}."):
            imported.append(fingerprint(node.module))
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return key(ast.unparse(tree), imported)


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
