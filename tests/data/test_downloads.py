import errno
import hashlib
import io
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pytest
from waiting import eventually

from captionlab.data.datasets.downloads import Download
from captionlab.errors import CaptionlabError

BLOCK = 1 << 16
PIXELS = Random(0).randbytes(8 * BLOCK)
FILES = {"photos/a.jpg": PIXELS, "list.txt": b"a.jpg"}
PAGE = b"\n<!DOCTYPE html><html>Sign in</html>"


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, mode="w:gz"):
    """A value that is a string is a link's target."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def served(server):
    body = server.files["/set.zip"] = zipped(FILES)
    return Download(f"{server.address}/set.zip", hashlib.sha256(body).hexdigest(), "photos", unpack=True)


def in_another_process(download, folder):
    """It prints a line just before it asks for the folder's lock."""
    code = f"""
import logging, pathlib, sys
from captionlab.data.datasets.downloads import Download
logging.getLogger("filelock").addHandler(logging.StreamHandler(sys.stdout))
logging.getLogger("filelock").setLevel("DEBUG")
{download!r}.ensure(pathlib.Path(sys.argv[1]))
"""
    return subprocess.Popen([sys.executable, "-c", code, folder], stdout=subprocess.PIPE)


def wait_for_bytes(process, partial):
    assert eventually(lambda: process.poll() is not None or (partial.exists() and partial.stat().st_size))
    assert process.poll() is None


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_unwrapped_without_its_litter_and_fetched_once(server, served, tmp_path, pack):
    litter = dict.fromkeys(["__MACOSX/photos/._a.jpg", "set/photos/.DS_Store", "set/photos/Thumbs.db"], b"x")
    server.files["/set.zip"] = pack(litter | {f"./set/{name}": content for name, content in FILES.items()})
    for _ in range(2):
        assert replace(served, sha256=None).ensure(tmp_path / "new/data") == tmp_path / "new/data/photos"
    assert contents(tmp_path / "new/data") == FILES
    assert server.asked == [0]


def test_a_file_that_is_not_unpacked_is_kept_as_it_came(server, served, tmp_path):
    Download(served.url, served.sha256, "set.zip").ensure(tmp_path)
    assert contents(tmp_path) == {"set.zip": server.files["/set.zip"]}


@pytest.mark.parametrize("ranges", [True, False])
def test_dropped_connections(server, served, tmp_path, ranges):
    server.ranges, server.drops = ranges, [BLOCK] * 5 if ranges else [BLOCK, 3 * BLOCK]
    served.ensure(tmp_path)
    assert contents(tmp_path) == FILES
    assert [start // BLOCK for start in server.asked] == ([0, 1, 2, 3, 4, 5] if ranges else [0, 1, 3])


def test_a_server_that_never_gets_further_is_given_up(server, served, tmp_path):
    server.ranges, server.drops = False, [BLOCK] * 20
    with pytest.raises(CaptionlabError, match="next run goes on"):
        served.ensure(tmp_path)
    assert len(server.asked) == 2


def test_a_busy_server_is_asked_again_and_a_missing_file_is_not(server, served, tmp_path):
    with pytest.raises(CaptionlabError, match=r"set\.zip\.gone .*HTTP 404.*DATA=dir"):
        replace(served, url=served.url + ".gone").ensure(tmp_path)
    assert len(server.asked) == 1
    server.errors = [503, 429]
    served.ensure(tmp_path)
    assert contents(tmp_path) == FILES


def test_a_killed_process_loses_nothing(server, served, tmp_path):
    server.drops, partial = [7 * BLOCK], tmp_path / ".set.zip.part"
    server.flowing.clear()
    with in_another_process(served, tmp_path) as process:
        try:
            wait_for_bytes(process, partial)
        finally:
            process.kill()
    arrived = partial.stat().st_size
    assert not served.is_in(tmp_path)
    served.ensure(tmp_path)
    assert server.asked == [0, arrived]
    assert contents(tmp_path) == FILES


def test_a_kill_while_unpacking_costs_no_second_download(server, served, tmp_path):
    (tmp_path / ".set.zip.part").write_bytes(server.files["/set.zip"])
    (tmp_path / ".unpacking/photos").mkdir(parents=True)
    (tmp_path / ".unpacking/photos/half.jpg").write_bytes(b"x")
    served.ensure(tmp_path)
    assert server.asked == [len(server.files["/set.zip"])]
    assert contents(tmp_path) == FILES


def test_two_processes_share_one_download(server, served, tmp_path):
    server.drops = [7 * BLOCK]
    server.flowing.clear()
    first = in_another_process(served, tmp_path)
    wait_for_bytes(first, tmp_path / ".set.zip.part")
    second = in_another_process(served, tmp_path)
    second.stdout.readline()
    server.flowing.set()
    for process in (first, second):
        process.communicate()
        assert process.returncode == 0
    assert server.asked == [0, 7 * BLOCK]
    assert contents(tmp_path) == FILES


def test_a_wrong_checksum_leaves_nothing(served, tmp_path):
    with pytest.raises(CaptionlabError, match=r"set\.zip .*checksum is wrong"):
        replace(served, sha256="0" * 64).ensure(tmp_path)
    assert contents(tmp_path) == {}


WRONG = {
    "page for text": ("list.txt", PAGE, "web page"),
    "page for an archive": ("photos", PAGE, "not a whole"),
    "error for JSON": ("list.json", b'{"status": 403}', "not the data set's .json"),
    "half a JSON file": ("list.json", b'[{"url": ', "damaged"),
    "altered zip, kept": ("set.zip", flipped(zipped(FILES)), "damaged"),
    "altered zip": ("photos", flipped(zipped(FILES)), "not a whole"),
    "half a zip": ("photos", zipped(FILES)[:BLOCK], "not a whole"),
    "half a tar.gz": ("photos", tarred(FILES)[:BLOCK], "not a whole"),
    "altered tar.gz": ("photos", flipped(tarred(FILES)), "not a whole"),
    "tar cut between entries": ("photos", tarred(FILES, "w")[: 512 + len(PIXELS)], "not a whole"),
    "another archive": ("photos", zipped({"other.txt": b"x"}), "does not hold photos"),
    "zip that climbs": ("photos", zipped(FILES | {"../../out.txt": b"x"}), "unsafe entry"),
    "tar that climbs": ("photos", tarred(FILES | {"../../out.txt": b"x"}), "unsafe entry"),
    "tar with a link out": ("photos", tarred(FILES | {"up": "../..", "up/out.txt": b"x"}), "unsafe entry"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_file_without_a_checksum_is_named_and_not_kept(server, tmp_path, case):
    gives, server.files["/file"], complaint = WRONG[case]
    with pytest.raises(CaptionlabError, match=f"^{server.address}/file .*{complaint}") as caught:
        Download(f"{server.address}/file", None, gives, unpack=gives == "photos").ensure(tmp_path / "data")
    assert "\n" not in str(caught.value)
    assert contents(tmp_path) == {}


def test_a_web_page_does_not_replace_what_has_arrived(server, served, tmp_path):
    (tmp_path / ".set.zip.part").write_bytes(b"PK")
    server.files["/set.zip"], server.content_type, server.ranges = PAGE, "text/html; charset=utf-8", False
    with pytest.raises(CaptionlabError, match="web page"):
        served.ensure(tmp_path)
    assert contents(tmp_path) == {".set.zip.part": b"PK"}


def test_the_users_files_in_the_folder_are_used_and_never_changed(server, served, tmp_path):
    (tmp_path / "set.zip").write_bytes(b"wrong")
    with pytest.raises(CaptionlabError, match="checksum is wrong"):
        served.ensure(tmp_path)
    assert contents(tmp_path) == {"set.zip": b"wrong"}
    own = {"set.zip": server.files["/set.zip"], "list.txt": b"mine"}
    for name, content in own.items():
        (tmp_path / name).write_bytes(content)
    served.ensure(tmp_path)
    assert contents(tmp_path) == FILES | own
    assert server.asked == []


def test_a_read_only_root(served, tmp_path, monkeypatch):
    def refuse(*_, **__):  # file modes would not stop a test that runs as root
        raise OSError(errno.EROFS, "Read-only file system")

    (tmp_path / "photos").mkdir()
    monkeypatch.setattr(Path, "mkdir", refuse)
    assert served.ensure(tmp_path) == tmp_path / "photos"
    assert list(tmp_path.iterdir()) == [tmp_path / "photos"]
    with pytest.raises(CaptionlabError, match=r"Read-only.*DATA=dir"):
        served.ensure(tmp_path / "other")
