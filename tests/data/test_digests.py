import hashlib
import os
import subprocess
import sys

import pytest

from captionlab.data.digests import digest, digests


@pytest.fixture
def files(tmp_path, empty_cache):
    paths = [tmp_path / f"{number}.jpg" for number in range(300)]
    for path in paths:
        path.write_text(path.name)
    return paths


def test_digests_from_two_processes_at_once_spare_a_third_from_reading(files, monkeypatch):
    expected = [hashlib.sha256(path.read_bytes()).hexdigest()[:32] for path in files]
    code = (
        "import sys, pathlib; from captionlab.data import digests as d; d._DIGESTS_AT_ONCE = 20;"
        "print(*d.digests(list(map(pathlib.Path, sys.argv[1:]))))"
    )
    children = [subprocess.Popen([sys.executable, "-c", code, *files], stdout=subprocess.PIPE) for _ in range(2)]
    assert [child.communicate()[0].decode().split() for child in children] == [expected, expected]
    monkeypatch.setattr("captionlab.data.digests.digest", lambda path: pytest.fail(f"{path} was read again"))
    assert digests(files) == expected


def test_digests_notice_a_file_replaced_with_its_size_and_date_kept(files):
    before, status = digests(files), files[0].stat()
    files[0].write_text("other")
    os.utime(files[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digests(files) == [digest(files[0]), *before[1:]] != before


def test_a_damaged_index_of_digests_is_made_again(files, empty_cache):
    expected = digests(files)
    (empty_cache / "digests.sqlite").write_text("not a database" * 100)
    assert digests(files) == expected
