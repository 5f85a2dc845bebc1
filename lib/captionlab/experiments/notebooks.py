"""Run the notebooks in order with papermill. Every name is checked before a kernel starts."""

import logging
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import nbformat

from captionlab.data.datasets import catalogue
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments import profiles
from captionlab.experiments.parameters import declared_types, parse_value, read_notebook
from captionlab.model_folder import Features
from captionlab.paths import PROJECT, claim_report, replacing, roots

NOTEBOOKS = PROJECT / "notebooks"
_LEFT_OUT = {
    "interactive": "*A widget goes here. To use it, open this notebook with `make lab`.*",
    "needs-data": "*A cell that shows the data set's own photos or captions is left out of the recorded report.*",
}
_START = "import gc; gc.disable(); import captionlab.report.page; gc.freeze(); gc.enable()"
"""A kernel's first line. It spares the garbage collector from searching the libraries' objects again and again."""

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
"""This environment's kernel, which runs every notebook whatever it was saved with."""

KERNEL_SECONDS = 300  # to start, or to pass on a cell's output. Importing PyTorch from a network drive takes minutes.
_OUT_OF_MEMORY = "The usual cause is too little memory: close other programs and run again, which resumes."


def paper_of(notebook: Path) -> str:
    return notebook.parent.name.split("_", 1)[-1]


def papers_of(notebooks: Sequence[Path]) -> list[str]:
    return list(dict.fromkeys(map(paper_of, notebooks)))


def find_notebooks(profile: str, paper: str | None = None) -> list[Path]:
    found = sorted(NOTEBOOKS.glob("[0-9]*/[0-9]*.ipynb"))
    check_choice("profile", profile, profiles.profile_names())
    if paper is not None:
        check_choice("paper", paper, papers_of(found))
    return [notebook for notebook in found if paper in (None, paper_of(notebook))]


def parse_parameters(notebooks: Sequence[Path], assignments: Sequence[str]) -> dict[str, Any]:
    """Turn `NAME=VALUE` texts into values of the types that the notebooks' parameter cells declare."""
    declarations = [declared_types(notebook) for notebook in notebooks]
    names = dict.fromkeys(name for types in declarations for name in types if name != "profile")
    parameters: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        check_choice("notebook parameter", name, names)
        if not equals:
            raise CaptionlabError(f"--set {name} needs a value, as in {name}=VALUE.")
        annotations = sorted({types[name] for types in declarations if name in types})
        values = [parse_value(name, text, annotation) for annotation in annotations]
        if len(set(map(repr, values))) > 1:
            raise CaptionlabError(f"The notebooks declare {name} as {' and as '.join(annotations)}. Name a --paper.")
        parameters[name] = values[0]
    _check_lab_parameters(parameters)
    return parameters


def _check_lab_parameters(parameters: dict[str, Any]) -> None:
    seeds = parameters.get("seeds", 1)
    if not (isinstance(seeds, int) and seeds > 0):
        raise CaptionlabError(f"seeds takes a whole number above 0, as in seeds=3, not {seeds!r}.")
    if "dataset" in parameters:
        catalogue.entry_of(str(parameters["dataset"]))
    Features(**{role: str(parameters[role]) for role in ("encoder", "detector") if role in parameters}).extractors()


def execute_all(notebooks: Sequence[Path], profile: str, parameters: dict[str, Any]) -> None:
    """Each paper's notebooks in order, and the verdict after all of them.

    Tiny models gain little from a second thread, so their profiles give each paper a core instead.
    """
    last = [notebook for notebook in notebooks if notebook.stem.endswith("_verdict")]
    first = [notebook for notebook in notebooks if notebook not in last]
    papers = [list(paper) for _, paper in groupby(first, paper_of)]
    run = partial(_execute_each, profile=profile, parameters=parameters)
    cores = min(4, os.cpu_count() or 1, len(papers))  # each kernel holds about a gigabyte
    if cores == 1 or not profiles.settings_for(profile, dataset=parameters.get("dataset")).side_by_side:
        return run(first + last)
    papers.sort(key=lambda paper: not profiles.settings_for(profile, paper_of(paper[0])).starts_first)
    quiet = {"OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    with ProcessPoolExecutor(cores, get_context("spawn"), _set_environment, (quiet,)) as pool:
        try:
            list(pool.map(run, papers))
        except BrokenExecutor:
            raise CaptionlabError(f"A process that ran notebooks was killed. {_OUT_OF_MEMORY}") from None
    run(last)


def _set_environment(variables: dict[str, str]) -> None:
    os.environ.update(variables)


def _execute_each(notebooks: Sequence[Path], profile: str, parameters: dict[str, Any]) -> None:
    for notebook in notebooks:
        execute(notebook, profile, parameters)


def execute(notebook: Path, profile: str, parameters: dict[str, Any]) -> Path:
    """Run one notebook into the profile's report. Widgets are left out, and on records alone so is `needs-data`."""
    import papermill
    from nbclient.exceptions import DeadKernelError

    name = notebook.relative_to(NOTEBOOKS)
    target = claim_report(profile) / "notebooks" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    source = read_notebook(notebook)
    source.metadata.update(kernelspec=_KERNEL, language_info={"name": "python"})
    skipped = {"interactive", "needs-data"} if profile == "recorded" else {"interactive"}
    for index, cell in enumerate(source.cells):
        for tag in skipped.intersection(cell.metadata.get("tags", [])):
            source.cells[index] = nbformat.v4.new_markdown_cell(_LEFT_OUT[tag])
    declared = declared_types(notebook)
    values = {key: value for key, value in parameters.items() if key in declared}
    os.environ.update(roots(), JUPYTER_PREFER_ENV_PATH="1")

    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # it warns of `str | None`, and logs what it raises
    began = time.perf_counter()
    print(f"{name} ...", file=sys.stderr, flush=True)
    try:
        done = papermill.execute_notebook(
            source,
            target,
            {"profile": profile, **values},
            progress_bar=False,
            start_timeout=KERNEL_SECONDS,
            iopub_timeout=KERNEL_SECONDS,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL", f"--IPKernelApp.exec_lines={_START}"],
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "CaptionlabError" else f"{error.ename}: {error.evalue}"
        cause = " ".join(cause.split())
        raise CaptionlabError(f"{name} failed: {cause} The notebook as far as it got is {target}.") from None
    except DeadKernelError:
        raise CaptionlabError(f"{name} failed: its kernel died. {_OUT_OF_MEMORY}") from None
    except (RuntimeError, TimeoutError) as error:  # the kernel died as it started, or gave no answer in time
        advice = f"Check that the machine is not overloaded, and that `{sys.executable} -m ipykernel` starts."
        raise CaptionlabError(f"{name} failed: {str(error).splitlines()[0]}. {advice}") from None
    with replacing(target) as temporary:
        nbformat.write(_tidied(done), temporary)
    print(f"{name} took {time.perf_counter() - began:.0f} s", file=sys.stderr)
    return target


def _tidied(notebook: Any) -> Any:
    """Without progress bars, times or this machine's paths, so that the same results give the same file."""
    notebook.metadata.pop("papermill", None)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
