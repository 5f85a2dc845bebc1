import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from captionlab.data.images import find_photos, load_image
from captionlab.errors import CaptionlabError

GREY = np.kron([[0, 80, 160], [255, 200, 40]], np.ones((16, 16))).astype(np.uint8)
UPRIGHT = Image.fromarray(GREY).convert("RGB")


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6  # "turn clockwise to view"
    UPRIGHT.rotate(90, expand=True).save(path, exif=exif, quality=100)


def transparent(path):
    alpha = np.where(GREY == 255, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([GREY & alpha] * 3 + [alpha])).save(path)  # black under the clear part


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("grey.png", UPRIGHT.convert("L").save),
        ("cmyk.JPG", UPRIGHT.convert("CMYK").save),
        ("palette.gif", UPRIGHT.quantize().save),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257).save),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257).save),
        ("rotated.jpg", rotated),
        ("transparent.png", transparent),
    ],
)
def test_every_kind_of_file_gives_the_upright_rgb_picture(tmp_path, name, save):
    save(tmp_path / name)
    np.testing.assert_allclose(np.asarray(load_image(tmp_path / name), int), np.asarray(UPRIGHT, int), atol=3)


@pytest.mark.parametrize("keep", [0, 10, 700])
def test_a_cut_file_is_named(tmp_path, keep):
    UPRIGHT.resize((300, 300)).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:keep])
    with pytest.raises(CaptionlabError, match=r"cut\.jpg"):
        load_image(tmp_path / "cut.jpg", 32)


def test_a_photo_with_damaged_metadata_is_named(tmp_path):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "maker"})
    misfiled = exif.tobytes().replace(b"\x01\x0f", b"\x01\x00")  # text under a tag for a number
    UPRIGHT.save(tmp_path / "odd.jpg", exif=misfiled)
    with pytest.raises(CaptionlabError, match=r"odd\.jpg: its metadata is damaged"):
        load_image(tmp_path / "odd.jpg")


def test_cropping_keeps_the_middle():
    np.testing.assert_array_equal(load_image(UPRIGHT, 32, crop=True), np.asarray(UPRIGHT)[:, 8:40])


def test_litter_in_a_folder_is_passed_over(tmp_path):
    for name in ["b.JPG", "a.png", "._a.png", "Thumbs.db", "trip/c.jpeg", ".thumbnails/d.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [photo.name for photo in find_photos([tmp_path])] == ["a.png", "b.JPG", "c.jpeg"]


def test_linked_folders_are_entered_but_not_in_circles(tmp_path):
    for folder in ("photos", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere/a.jpg").touch()
    (tmp_path / "photos/train").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "photos")
    assert find_photos([tmp_path / "photos"]) == [tmp_path / "photos/train/a.jpg"]


def test_a_phones_200_megapixels_load_in_silence_and_far_more_are_refused_from_the_header(tmp_path):
    UPRIGHT.convert("L").save(tmp_path / "small.jpg")
    small = (tmp_path / "small.jpg").read_bytes()
    at = small.index(b"\xff\xc0") + 5  # the frame header's height and width; libjpeg fills the rest with grey
    for name, size in {"phone": (12240, 16320), "over": (20000, 20000), "far_over": (60000, 60000)}.items():
        (tmp_path / f"{name}.jpg").write_bytes(small[:at] + struct.pack(">HH", *size) + small[at + 4 :])
    code = (
        "from captionlab.data.images import *\nfor name in ('phone', 'over', 'far_over'):\n"
        "  try: print(load_image(name + '.jpg', 32).size)\n  except CaptionlabError as error: print(error)"
    )
    child = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    refusal = "jpg has over 300 million pixels. Save a smaller copy."
    assert (child.stdout.splitlines(), child.stderr) == (["(32, 32)", f"over.{refusal}", f"far_over.{refusal}"], "")
