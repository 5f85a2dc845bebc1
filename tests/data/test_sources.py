import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from captionlab.data.datasets import catalogue
from captionlab.data.datasets.sources import SOURCES, fetch, missing, obtain
from captionlab.errors import CaptionlabError

pytestmark = pytest.mark.usefixtures("loopback_only")

PHOTOS = "28 training, 6 validation and 6 test photos"
SUMMARIES = {
    "flickr8k": PHOTOS,
    "flickr8k_arabic": "120 captions of 40 photos",
    "flickrstyle": "34 romantic and 34 humorous captions",
    "flickr30k_entities": "boxed captions of 80 photos",
    "flickr30k": PHOTOS,
    "coco": PHOTOS,
    "visual_genome": "40 training, 2 validation and 2 test photos",
    "spatialsense": "120 spatial relations in 40 photos",
    "vrd": "120 spatial relations in 40 photos",
}


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def pack(archive, kind, folder, only=None):
    return Path(shutil.make_archive(str(archive), kind, folder, only))


@pytest.fixture
def root(tmp_path, miniature_root):
    """A data root with Karpathy's splits alone."""
    shutil.copytree(miniature_root / "karpathy", tmp_path / "root/karpathy")
    return tmp_path / "root"


@pytest.fixture(params=["symbolic links", "no symbolic links"])
def either_system(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")  # Windows without Developer Mode

    if request.param == "no symbolic links":
        monkeypatch.setattr(os, "symlink", refuse)


@pytest.mark.parametrize("name", SOURCES)
def test_what_is_there_is_read_and_nothing_is_written(miniature_root, name):
    before = snapshot(miniature_root)
    assert obtain(name, miniature_root, None) == f"{name}: {SUMMARIES[name]}, in {miniature_root / name}."
    assert snapshot(miniature_root) == before


@pytest.mark.parametrize("name", ["flickr8k", "flickr30k", "coco", "visual_genome", "spatialsense", "vrd"])
def test_a_folders_photos_are_used_where_they_lie(miniature_root, root, name, either_system):
    before = snapshot(miniature_root)
    assert SUMMARIES[name] in obtain(name, root, miniature_root / name)
    assert not any(root.rglob("*.jpg", recurse_symlinks=False))
    assert "already there" in obtain(name, root, miniature_root / name)
    assert snapshot(miniature_root) == before


@pytest.mark.parametrize("name", ["flickr8k", "flickr30k", "coco", "visual_genome", "spatialsense", "vrd"])
def test_an_archive_of_a_folder_is_unpacked(miniature_root, root, tmp_path, name):
    archive = pack(tmp_path / "mine", "gztar", miniature_root, name)
    assert SUMMARIES[name] in obtain(name, root, archive)
    assert archive.exists() and not (root / ".unpacking").exists()


def test_a_relations_missing_photo_is_named(miniature_root, root, tmp_path):
    copy = shutil.copytree(miniature_root / "spatialsense", tmp_path / "copy")
    (photo := next(copy.rglob("*.jpg"))).unlink()
    with pytest.raises(CaptionlabError, match=f"1 photo.*missing.*{photo.name}"):
        obtain("spatialsense", root, copy)


@pytest.mark.parametrize("packed", [False, True])
def test_photos_under_any_name(miniature_root, root, tmp_path, packed):
    photos = shutil.copytree(miniature_root / "flickr30k/flickr30k-images", tmp_path / "pictures")
    assert PHOTOS in obtain("flickr30k", root, pack(tmp_path / "mine", "zip", photos) if packed else photos)


def test_the_official_archive_alone_or_in_a_folder(miniature_root, root, tmp_path):
    archive = pack(tmp_path / "in/flickr30k-images", "gztar", miniature_root / "flickr30k")
    assert PHOTOS in obtain("flickr30k", shutil.copytree(root, tmp_path / "other"), archive)
    assert PHOTOS in obtain("flickr30k", root, archive.parent)
    renamed = shutil.copy(miniature_root / "flickr30k_entities/annotations.zip", tmp_path / "annotations (1).zip")
    assert "80 photos" in obtain("flickr30k_entities", root, renamed)


def test_a_wrong_copy_does_not_stand_in_the_way_of_the_right_one(miniature_root, root, either_system):
    before = snapshot(miniature_root)
    with pytest.raises(CaptionlabError, match=r"40 photo.* missing from the disk"):
        obtain("flickr30k", root, miniature_root / "coco")
    assert snapshot(miniature_root) == before
    assert PHOTOS in obtain("flickr30k", root, miniature_root / "flickr30k")


def test_mistakes_are_named(miniature_root, root, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for name, given, complaint in [
        ("cocoo", None, "Did you mean 'coco'"),
        ("flickr30k", None, "on request"),
        ("coco", tmp_path / "nowhere", "does not exist"),
        ("coco", miniature_root / "vrd", r"nothing of what is missing \(train2014, val2014\)"),
        ("coco", tmp_path / "notes.txt", r"notes\.txt is not a whole"),
        ("flickrstyle", miniature_root / "flickrstyle", "checksum is wrong"),
        ("flickr30k_entities", miniature_root / "flickrstyle/FlickrStyle_v0.9.zip", "not in the official format"),
    ]:
        with pytest.raises(CaptionlabError, match=complaint):
            obtain(name, root, given)


def test_a_linked_folder_that_has_moved_is_named_and_not_downloaded(miniature_root, root, tmp_path, either_system):
    obtain("coco", root, shutil.copytree(miniature_root / "coco", tmp_path / "disk"))
    (tmp_path / "disk").rename(tmp_path / "moved")
    with pytest.raises(CaptionlabError, match=r"is a link to .*disk.*gone"):
        obtain("coco", root, None)


def test_what_the_user_lacks_is_downloaded(miniature_root, server, root, tmp_path, monkeypatch):
    listing = miniature_root / "spatialsense/annotations.json"
    photos = pack(tmp_path / "images", "gztar", miniature_root / "spatialsense/images")
    server.files = {"/annotations.json": listing.read_bytes(), "/images.tar.gz": photos.read_bytes()}
    parts = tuple(
        part._replace(download=replace(part.download, url=f"{server.address}/{part.download.file_name}"))
        for part in SOURCES["spatialsense"].parts
    )
    monkeypatch.setitem(SOURCES, "spatialsense", replace(SOURCES["spatialsense"], parts=parts))
    assert SUMMARIES["spatialsense"] in obtain("spatialsense", root, listing)
    assert len(server.asked) == 1

    assert len(missing(["spatialsense"], tmp_path / "new")) == 2
    fetch(["spatialsense"], tmp_path / "new")
    assert missing(["spatialsense"], tmp_path / "new") == []


def test_missing_lists_each_download_once(miniature_root, root):
    def listed(name):
        return [
            (address.rsplit("/", 1)[1], size)
            for address, size in missing(getattr(catalogue.entry_of(name), "sources", ()), root)
        ]

    before = snapshot(root)
    assert listed("flickr8k_entities") == [
        ("Flickr8k_text.zip", 2_340_801),
        ("Flickr8k_Dataset.zip", 1_115_419_746),
        ("annotations.zip", None),
    ]
    assert listed("scenes") == []
    assert snapshot(root) == before
    (root / "coco").mkdir()
    (root / "coco/train2014.zip").touch()
    assert listed("coco") == [("val2014.zip", 6_645_013_297)]
    assert not missing(list(SOURCES), miniature_root)


def test_every_real_data_set_names_its_sources():
    published = [entry for entry in catalogue.all_datasets().values() if isinstance(entry, catalogue.Published)]
    assert {source for entry in published for source in entry.sources} == set(SOURCES)


def test_a_corrupt_photo_is_named_and_left_out(miniature_root, tmp_path, monkeypatch):
    for folder in ("coco", "karpathy"):
        shutil.copytree(miniature_root / folder, tmp_path / folder)
    monkeypatch.setenv("CAPTIONLAB_DATA", str(tmp_path))
    corrupt, *others = catalogue.load_coco(tmp_path).train
    corrupt.path.write_bytes(corrupt.path.read_bytes()[:700])
    with pytest.warns(UserWarning, match=f"left out of coco.*{corrupt.name}"):
        assert catalogue.load_dataset("coco").train == tuple(others)


def test_it_starts_without_the_heavy_libraries():
    heavy = {"torch", "pandas", "captionlab.papers"}
    code = f"import sys, captionlab.data.datasets.sources; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
