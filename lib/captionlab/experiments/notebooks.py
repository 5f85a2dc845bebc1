"""Run the notebooks in order with papermill. Every name is checked before a kernel starts."""

import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat

from captionlab.data import catalogue
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.profiles import profile_settings
from captionlab.paths import PROJECT, replacing, reports_root, roots

NOTEBOOKS = PROJECT / "notebooks"


def paper_of(notebook: Path) -> str:
    return notebook.parent.name.split("_", 1)[1]


def find_notebooks(profile: str, paper: str | None = None) -> list[Path]:
    found = sorted(NOTEBOOKS.glob("[0-9]*/[0-9]*.ipynb"))
    papers = list(dict.fromkeys(map(paper_of, found)))
    covered = profile_settings(profile).get("only", papers)
    if paper is not None:
        check_choice("paper", paper, papers)
        if paper not in covered:
            raise CaptionlabError(f"The {profile} profile has settings only for {', '.join(covered)}.")
    return [notebook for notebook in found if paper_of(notebook) in ([paper] if paper else covered)]


def parse_parameters(notebooks: Sequence[Path], assignments: Sequence[str]) -> dict[str, Any]:
    """Turn `NAME=VALUE` texts into values of the types that the notebooks' parameter cells declare."""
    declared = {name: kind for notebook in notebooks for name, kind in _declared(notebook).items() if name != "profile"}
    parameters: dict[str, Any] = {}
    for name, _, text in (assignment.partition("=") for assignment in assignments):
        check_choice("notebook parameter", name, declared)
        if declared[name].startswith("int") and not (text.isdecimal() and int(text) > 0):
            raise CaptionlabError(f"{name} takes a whole number above 0, as in {name}=3, not {text!r}.")
        parameters[name] = int(text) if declared[name].startswith("int") else text
    _check_names(parameters)
    return parameters


def _check_names(parameters: dict[str, Any]) -> None:
    if "dataset" in parameters:
        catalogue.check_name(parameters["dataset"])
    if "encoder" in parameters or "detector" in parameters:
        from captionlab.vision.detectors import DETECTORS
        from captionlab.vision.encoders import ENCODERS

        for kind, known in (("encoder", ENCODERS), ("detector", DETECTORS)):
            if kind in parameters:
                check_choice(kind, parameters[kind], known)


def _declared(notebook: Path) -> dict[str, str]:
    cells = [cell for cell in nbformat.read(notebook, 4).cells if "parameters" in cell.metadata.get("tags", [])]
    return dict(re.findall(r"^(\w+): ([^=]+) =", cells[0].source, re.MULTILINE)) if cells else {}


def check_data(notebooks: Sequence[Path], profile: str, parameters: dict[str, Any]) -> None:
    """Load, or download, each data set that will be needed, so that a missing one stops the run at once."""
    if profile == "recorded":
        return
    for paper in dict.fromkeys(map(paper_of, notebooks)):
        settings = profile_settings(profile, paper)
        catalogue.load_dataset(parameters.get("dataset", settings["data"]["name"]), settings["data"].get("photos"))
        for part in settings.get("parts", []):
            own = profile_settings(profile, part)["data"]
            catalogue.load_dataset(own["name"], own.get("photos"))
        if "attributes" in settings:
            catalogue.load_dataset(settings["attributes"]["data"], settings["data"].get("photos"))


def execute(notebook: Path, profile: str, parameters: dict[str, Any]) -> Path:
    """Run one notebook into the profile's report. Widgets are left out, and on records alone so is `needs-data`."""
    import papermill

    name = notebook.relative_to(NOTEBOOKS)
    target = reports_root() / profile / "notebooks" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    source = nbformat.read(notebook, 4)
    skipped = {"interactive", "needs-data"} if profile == "recorded" else {"interactive"}
    source.cells = [cell for cell in source.cells if skipped.isdisjoint(cell.metadata.get("tags", []))]
    own = {key: value for key, value in parameters.items() if key in _declared(notebook)}
    os.environ.update(roots(), JUPYTER_PREFER_ENV_PATH="1")

    began = time.perf_counter()
    print(f"{name} ...", file=sys.stderr, flush=True)
    try:
        done = papermill.execute_notebook(
            source,
            target,
            {"profile": profile, **own},
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "CaptionlabError" else f"{error.ename}: {error.evalue}"
        raise CaptionlabError(f"{name} failed: {cause} The notebook as far as it got is {target}.") from None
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
