"""How `make` gets its Python without a conda tool, on a PATH of stand-ins."""

import shutil
import subprocess
import sys

import pytest

from captionlab.paths import PROJECT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

WANTED = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def find(tmp_path):
    def run(**programs):
        (tmp_path / ".python-version").write_text(WANTED + "\n")
        (tmp_path / "cat").symlink_to(shutil.which("cat"))
        for name, code in {"python3": "exit 1", **programs}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
            (tmp_path / name).chmod(0o755)
        command = ["/bin/sh", PROJECT / "tools/find_python.sh", "python3"]
        return subprocess.run(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True, text=True)

    return run


def test_another_python3_gives_way_to_the_wanted_version(find):
    search = find(**{f"python{WANTED}": f'exec "{sys.executable}" "$@"'}, uv="exit 1")
    assert (search.returncode, search.stdout) == (0, sys.executable + "\n")


def test_uv_is_asked_to_install_one(find):
    search = find(uv=f'case $2 in install) : > installed;; find) [ -e installed ] && echo "{sys.executable}";; esac')
    assert (search.returncode, search.stdout) == (0, sys.executable + "\n")


def test_where_there_is_none_one_line_says_how_to_get_it(find):
    search = find(uv="echo 'error: no network' >&2; exit 2")
    [line] = search.stderr.splitlines()
    assert search.returncode == 1 and line.startswith(f"Python {WANTED} was not found: install")
