"""Which runs a notebook will ask for, found without making any.

Only the statements that lead up to a `Lab(...)`, `.run(...)`, `.trained(...)` or `.baseline(...)` are executed,
against a lab that takes notes. Records, tables and figures are stand-ins that accept anything.
"""

import ast
import io
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

from captionlab.data.datasets.catalogue import missing_downloads
from captionlab.data.records import Dataset
from captionlab.errors import CaptionlabError
from captionlab.experiments.baselines import Baseline
from captionlab.experiments.lab import Lab
from captionlab.experiments.parameters import read_notebook
from captionlab.experiments.settings import Data, Run

_CALLS = {"Lab", "run", "trained", "baseline"}
_DRAWING = ("captionlab.report", "matplotlib", "IPython")


@dataclass
class Rehearsal:
    data: list[Data] = field(default_factory=list)  # of every lab, whether or not it trains anything
    runs: list[tuple[str, Run]] = field(default_factory=list)  # each with its paper
    baselines: list[tuple[str, Baseline]] = field(default_factory=list)  # the same

    def add(self, notebook: Path, parameters: dict[str, Any]) -> None:
        """Take note of what a notebook asks for. A setting that its lab would refuse is refused now."""
        variables: dict[str, Any] = {}
        cells = [cell for cell in read_notebook(notebook).cells if cell.cell_type == "code"]
        statements = []
        for cell in cells:
            with suppress(SyntaxError):  # a cell with IPython's magics
                if "parameters" in cell.metadata.get("tags", []):
                    exec(cell.source, variables)
                    variables |= {name: value for name, value in parameters.items() if name in variables}
                else:
                    statements += ast.parse(cell.source).body
        lab_class = self._noting_lab()
        for statement in _leading_to_runs(statements):
            if _imports_drawing(statement):
                variables |= dict.fromkeys(_names_set(statement), MagicMock())
                continue
            try:
                with redirect_stdout(io.StringIO()):
                    exec(compile(ast.Module([statement], []), notebook.name, "exec"), variables)
            except CaptionlabError as error:
                raise CaptionlabError(f"{notebook.parent.name}/{notebook.name}: {error}") from None
            except Exception:  # it needs true results, and any runs before that point have been noted
                continue
            variables |= {name: lab_class for name, value in variables.items() if value is Lab}

    def _noting_lab(self) -> type[Lab]:
        rehearsal = self

        class NotingLab(Lab):
            folder = setting = MagicMock()

            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options)
                rehearsal.data.append(self.data)

            def run(self, system: Run, seeds: int | None = None) -> Sequence[Any]:
                seeded = self.seeded(system, seeds)
                system.features.extractors()  # a wrong id
                rehearsal.runs += [(self.paper, run) for run in seeded]
                return [_Unknown() for _ in seeded]

            def trained(self, system: Run) -> Any:
                return self.run(system, 1)[0]

            def baseline(self, model: str, split: str = "test") -> Sequence[Any]:
                baseline = self._baseline(model, split)
                baseline.captioner()  # a wrong id
                rehearsal.baselines.append((self.paper, baseline))
                return [_Unknown()]

            def measure(self, name: str, compute: Any) -> Any:
                return _Unknown()

            def dataset(self) -> Dataset:
                if missing_downloads(self.data.name):
                    raise LookupError(self.data.name)
                return super().dataset()

        return NotingLab


class _Unknown:
    """A result that has not been computed. Using it ends the statement."""

    def __getattr__(self, name: str) -> Any:
        raise LookupError(name)


def _leading_to_runs(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Those that make one of the calls, use a function that does, or set a name that any of these reads."""
    callers = set(_CALLS)
    kept = set()
    for statement in statements:
        if callers & {name for node in ast.walk(statement) if (name := _name_called(node))}:
            kept.add(statement)
            callers |= {statement.name} if isinstance(statement, ast.FunctionDef) else set()
    needed: set[str] = set()
    while True:
        before = len(needed)
        needed |= {node.id for statement in kept for node in ast.walk(statement) if isinstance(node, ast.Name)}
        kept |= {statement for statement in statements if needed & _names_set(statement)}
        if len(needed) == before:
            return [statement for statement in statements if statement in kept]


def _name_called(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def _names_set(statement: ast.AST) -> set[str]:
    """The global names that a statement binds, or whose list or dict it adds to."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
            return {name}
        case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
            return {name}
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update")):
            return {name}
        case ast.alias():
            return {statement.asname or statement.name.partition(".")[0]}
        case ast.comprehension() | ast.Lambda():
            return set()
    return {name for child in ast.iter_child_nodes(statement) for name in _names_set(child)}


def _imports_drawing(statement: ast.stmt) -> bool:
    match statement:
        case ast.ImportFrom(module=str(module)) | ast.Import(names=[ast.alias(name=module), *_]):
            return module.startswith(_DRAWING)
    return False
