"""`captionlab new-paper`, in a copy of the checkout."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from captionlab.cli import main, new_paper
from captionlab.paths import PROJECT


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    for folder in ("lib", "notebooks"):
        shutil.copytree(PROJECT / folder, root / folder, ignore=shutil.ignore_patterns("*.safetensors"))
    monkeypatch.setattr(new_paper, "PROJECT", root)
    monkeypatch.setattr(new_paper, "PAPERS", root / "lib/captionlab/papers")
    return root


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_it_writes_four_files_and_never_overwrites_or_takes_a_bad_name(checkout, capsys):
    (checkout / "notebooks/41_last").mkdir()
    before = contents(checkout)
    assert main(["new-paper", "a_toy_2"]) == 0
    written = {file: text for file, text in contents(checkout).items() if file not in before}
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(map(str, written))
    assert sorted(file.relative_to(checkout).as_posix() for file in written) == [
        *(f"lib/captionlab/papers/a_toy_2/{name}" for name in ("__init__.py", "model.py", "settings.toml")),
        "notebooks/42_a_toy_2/1_results.ipynb",
    ]
    text = b"".join(written.values())
    assert b"class AToy2(" in text and b"42_a_toy_2/1_results" in text
    assert b"my_paper" not in text and b"MyPaper" not in text

    refusals = {
        "small letters": ["", "My", "2nd", "a-b", "a b", "../a", "_a", "a__b", "é", "a\n", "a" * 31],
        "keyword": ["class", "none"],
        "already the name": [
            "a_toy_2",
            "nic",
            "vimeta",
            "captionlab",
            "synthesis",
            "last",
            "reposition",
            "standardise",
        ],
    }
    for message, names in refusals.items():
        for name in names:
            assert main(["new-paper", name]) == 1
            [line] = capsys.readouterr().err.splitlines()
            assert message in line
    assert contents(checkout) == before | written


def test_an_installed_copy_says_so(checkout, monkeypatch, capsys):
    monkeypatch.setattr(new_paper, "INSTALLED", True)
    assert main(["new-paper", "toy"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "checkout" in line


@pytest.mark.slow
def test_the_new_paper_runs_as_planned_is_reported_and_passes_the_projects_tests(checkout):
    shutil.copytree(PROJECT / "tests", checkout / "tests")
    (checkout / "data").mkdir()
    for file in ("pyproject.toml", "data/claims.csv", "data/published.csv"):
        shutil.copy(PROJECT / file, checkout / file)
    environment = os.environ | {"PYTHONPATH": str(checkout / "lib"), "CAPTIONLAB_REPORTS": str(checkout / "reports")}
    environment.pop("PYTEST_ADDOPTS", None)  # the outer run's choice of tests

    def python(*words):
        done = subprocess.run([sys.executable, *words], cwd=checkout, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    assert main(["new-paper", "a_toy"]) == 0
    command = ["-c", "from captionlab.cli import main; raise SystemExit(main())", "reproduce", "--profile", "smoke"]
    plan = python(*command, "--paper", "a_toy", "--set", "seeds=2").stderr
    names = [f"{system}.scenes.seed{seed}" for system in ("a_toy", "a_toy_once") for seed in (0, 1)]
    assert list(pd.read_csv(checkout / "reports/smoke/runs.csv")["run"]) == names
    assert "a_toy_once on scenes, seed1" in plan and "4 run(s)" in plan and "blobs" not in plan
    summary = (checkout / "reports/smoke/README.md").read_text(encoding="utf-8")
    section = summary.partition("## Data and backbones\n")[2].partition("\n## ")[0]
    assert "a_toy" in section and "Measured on drawn scenes with colour and edge histograms:" in section

    tests = ["tests/models/test_contract.py", "tests/test_notebooks.py"]
    assert " passed" in python("-m", "pytest", *tests, "-k", "a_toy and not smoke").stdout
