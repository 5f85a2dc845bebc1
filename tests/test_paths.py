import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from captionlab.errors import CaptionlabError
from captionlab.paths import PROJECT, claim_report, replacing
from captionlab.sheets import read_csv, upsert

WRITER = """
import pathlib, sys
from captionlab.paths import replacing
with replacing(pathlib.Path(sys.argv[1])) as temporary:
    temporary.write_text("whole")
    print(flush=True)
    input()
"""


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    (tmp_path / "smoke").mkdir()
    return tmp_path / "smoke"


@pytest.mark.parametrize(
    "names",
    [
        ["README.md", "runs.csv"],
        ["runs.csv"],
        ["manifest.csv"],
        ["claims.csv"],
        ["README.md", ".captionlab"],  # a report that was emptied and put to another use
    ],
)
def test_a_folder_with_the_users_files_under_a_reports_names_is_refused(report, names):
    for name in names:
        (report / name).write_text("paper,run,loss\n", encoding="utf-16")
    with pytest.raises(CaptionlabError, match="holds other work"):
        claim_report("smoke")
    assert sorted(file.name for file in report.iterdir()) == sorted(names)


@pytest.mark.parametrize("names", [["README.md", "runs.csv", "manifest.csv"], ["runs.csv"], ["manifest.csv"]])
def test_a_report_without_its_hidden_mark_is_known_by_its_files(report, names):
    for name in names:
        shutil.copy(PROJECT / "reports/recorded" / name, report)
    assert claim_report("smoke") == report


def start_writing(path):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


def test_a_killed_writers_files_are_removed_and_a_live_writers_are_not(tmp_path):
    (tmp_path / ".partial-notes").mkdir()
    with start_writing(tmp_path / "live") as live, start_writing(tmp_path / "killed") as killed:
        killed.kill()
        killed.wait()
        with replacing(tmp_path / "next") as temporary:
            temporary.touch()
        live.communicate(b"\n")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".partial-notes", "live", "next"]
    assert (tmp_path / "live").read_text() == "whole"


def test_another_machines_files_are_removed_only_when_they_are_old(tmp_path):
    recent, old = tmp_path / ".partial-00000000-99999999-a", tmp_path / ".partial-00000000-99999999-b"
    recent.mkdir()
    old.mkdir()
    os.utime(old, (0, 0))
    with replacing(tmp_path / "next") as temporary:
        temporary.touch()
    assert recent.exists() and not old.exists()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(MemoryError), replacing(tmp_path / "file") as temporary:
        temporary.write_text("ha")
        raise MemoryError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_index_keeps_its_text_however_often_it_is_rewritten(tmp_path):
    rows = [{"paper": "p", "item": item, "low": -1.5} for item in ("'tis", "=1+1", "None")]
    for row in rows * 2:
        upsert(tmp_path / "index.csv", row, "item")
    assert (tmp_path / "index.csv").read_text().splitlines()[1:] == ["p,''tis,-1.5", "p,'=1+1,-1.5", "p,None,-1.5"]
    pd.testing.assert_frame_equal(read_csv(tmp_path / "index.csv"), pd.DataFrame(rows))
