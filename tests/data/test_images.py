import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps, features

from captionlab.data import images
from captionlab.data.images import find_photos, find_pictures, load_image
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


def tiff(values, zero_is_white=False):
    """A saver of an uncompressed grey TIFF, written from the specification, since Pillow saves few of these kinds."""
    order = ">" if values.dtype.byteorder == ">" else "<"
    tags = {256: values.shape[1], 257: values.shape[0], 258: 8 * values.itemsize, 262: int(not zero_is_white)}
    tags |= {273: 8, 279: values.nbytes, 339: "uif".index(values.dtype.kind) + 1}
    header = struct.pack(f"{order}2sHI", b"MM" if order == ">" else b"II", 42, 8 + values.nbytes)
    entries = b"".join(struct.pack(f"{order}HHIHxx", tag, 3, 1, value) for tag, value in tags.items())
    return lambda path: path.write_bytes(header + values.tobytes() + struct.pack(f"{order}H", 7) + entries + bytes(4))


def scaled(black, white, dtype):
    return (black + GREY / 255 * (white - black)).astype(dtype)


def with_stray_pixels(values):
    values[0, :3] = np.nan, -np.inf, np.finfo(np.float32).min  # in a black part
    values[-1, 0] = 1e9  # in a white one
    return values


def deep_transparent(path):
    Image.fromarray(np.where(GREY == 255, 7, scaled(0, 65535, "u2"))).save(path, transparency=7)


def write_png(path, layout, **chunks):
    """`layout` is the width, height, bits and colour type."""
    named = {"IHDR": struct.pack(">IIBBxxx", *layout), **chunks, "IEND": b""}
    parts = [name.encode() + body for name, body in named.items()]
    framed = [struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part)) for part in parts]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def deep_colour(path, white=65535, clear=0x0750):
    values = np.dstack([np.where(GREY == 255, clear, scaled(0, white, "u2"))] * 3).astype(">u2")
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in values))
    write_png(path, (*UPRIGHT.size, 16, 2), tRNS=struct.pack(">3H", clear, clear, clear), IDAT=rows)


def heif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(UPRIGHT.rotate(90, expand=True)).save(path, quality=-1, exif=exif.tobytes())


def two_frames(path):
    UPRIGHT.save(path, save_all=True, append_images=[ImageOps.invert(UPRIGHT)], quality=100)


def srgb_with_gamma(gamma):
    """A colour profile: sRGB's, with a plain power in place of its three channels' shared curve."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    curve = profile.index(b"para")
    return profile[: curve + 8] + struct.pack(">HHI", 0, 0, round(gamma * 65536)) + profile[curve + 16 :]


def linear_light(path):
    levels = GREY / 255
    linear = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    Image.fromarray((255 * linear).round().astype("u1")).convert("RGB").save(path, icc_profile=srgb_with_gamma(1))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("grey.png", UPRIGHT.convert("L").save),
        ("cmyk.JPG", UPRIGHT.convert("CMYK").save),
        ("palette.gif", UPRIGHT.quantize().save),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257).save),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257).save),
        ("rotated.jpg", rotated),
        ("rotated.tif", rotated),
        ("rotated.heic", heif),
        ("heic_by_another_name.jpg", heif),
        ("photo.avif", lambda path: UPRIGHT.save(path, quality=100)),
        ("photo.jp2", UPRIGHT.save),
        ("transparent.png", transparent),
        ("deep_transparent.png", deep_transparent),
        ("deep_colour.png", deep_colour),
        ("deep.pgm", Image.fromarray(scaled(0, 65535, "u2")).save),
        ("12_bits_in_16.png", Image.fromarray(scaled(0, 4095, "u2")).save),
        ("8_bits_in_16.tif", tiff(scaled(0, 255, "u2"))),
        ("big_endian.tif", tiff(scaled(0, 65535, ">u2"))),
        ("zero_is_white.tif", tiff(scaled(65535, 0, "u2"), zero_is_white=True)),
        ("zero_is_white_in_8_bits.tif", tiff(255 - GREY, zero_is_white=True)),
        ("zero_is_white_in_floats.tif", tiff(scaled(1, 0, "f4"), zero_is_white=True)),
        ("signed.tif", tiff(scaled(-32768, 32767, "i2"))),
        ("signed_8_bits.tif", tiff(scaled(-128, 127, "i1"))),
        ("signed_and_positive.tif", tiff(scaled(0, 32767, "i2"))),
        ("32_bits.tif", tiff(scaled(0, 2**31 - 1, "i4"))),
        ("32_bits_unsigned.tif", tiff(scaled(0, 2**32 - 1, "u4"))),
        ("8_bits_in_32.tif", tiff(scaled(0, 255, "i4"))),
        ("float.tif", tiff(scaled(0, 1, "f4"))),
        ("float_to_255.tif", tiff(scaled(0, 255, ">f4"))),
        ("float_just_over_1.tif", tiff(scaled(0, 1.02, "f4"))),
        ("float_with_strays.tif", tiff(with_stray_pixels(scaled(-5, 40, "f4")))),
        ("lab.tif", UPRIGHT.convert("LAB").save),
        ("linear_light.png", linear_light),
        ("damaged_profile.png", lambda path: UPRIGHT.save(path, icc_profile=b"no profile")),
        ("pages.tif", two_frames),
        ("animation.gif", two_frames),
        ("stereo.mpo", two_frames),
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_kind_of_file_gives_the_upright_rgb_picture(tmp_path, monkeypatch, name, save):
    save(tmp_path / name)
    assert find_photos([tmp_path]) == [tmp_path / name]
    picture = load_image(tmp_path / name)
    np.testing.assert_allclose(np.asarray(picture, int), np.asarray(UPRIGHT, int), atol=3)
    np.testing.assert_array_equal(load_image(picture), picture)
    monkeypatch.setattr(images, "_LARGE", 100)
    np.testing.assert_array_equal(load_image(tmp_path / name), picture)


@pytest.mark.parametrize(("white", "dtype"), [(65535, "u2"), (4095, "u2"), (1, "f4"), (255, "i4")])
def test_a_dull_picture_of_many_bits_stays_dull(tmp_path, white, dtype):
    tiff(scaled(0.2 * white, 0.6 * white, dtype))(tmp_path / "dull.tif")
    assert load_image(tmp_path / "dull.tif").getextrema()[0] == (51, 153)


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_ordinary_photo_gives_exactly_pillows_pixels(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8))
    noise.save(tmp_path / name, exif=exif, icc_profile=srgb_with_gamma(2.2))
    with Image.open(tmp_path / name) as photo:
        expected = ImageOps.exif_transpose(photo).resize((32, 32), Image.Resampling.BICUBIC)
    np.testing.assert_array_equal(load_image(tmp_path / name, 32), expected)


def test_12_bits_of_colour_stored_in_16_are_refused_and_not_read_as_black(tmp_path):
    deep_colour(tmp_path / "camera.png", white=4095)
    with pytest.raises(CaptionlabError, match="12 or fewer of its 16 bits"):
        load_image(tmp_path / "camera.png")


def test_tiles_join_without_seams(monkeypatch):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(9, 4101, 3), dtype=np.uint8))
    expected = load_image(noise.reduce(2), 64)
    monkeypatch.setattr(images, "_LARGE", 10_000)
    np.testing.assert_array_equal(load_image(noise, 64), expected)


@pytest.mark.slow
def test_a_transparent_png_of_280_million_pixels_is_read_in_under_2_gigabytes(tmp_path):
    row, packer = b"\0" + b"\xff\0\0\xff" * 20_000 + bytes(4) * 20_000, zlib.compressobj(1)  # red, then clear
    rows = b"".join(packer.compress(row) for _ in range(7_000)) + packer.flush()
    write_png(tmp_path / "wide.png", (40_000, 7_000, 8, 6), IDAT=rows)
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))\n"
        "from captionlab.data.images import load_image\n"
        "picture = load_image('wide.png', 224); print(picture.getpixel((9, 9)), picture.getpixel((200, 200)))"
    )
    child = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert child.stdout == "(255, 0, 0) (255, 255, 255)\n", child.stderr


def test_a_side_of_over_a_million_pixels_is_refused(tmp_path):
    Image.new("1", (1_000_001, 1)).save(tmp_path / "thread.png")
    with pytest.raises(CaptionlabError, match="a side has over 1,000,000 pixels"):
        load_image(tmp_path / "thread.png", 32)


def test_a_jpeg_does_not_wait_for_the_other_formats_libraries(tmp_path):
    UPRIGHT.save(tmp_path / "photo.jpg")
    code = (
        "import sys; from captionlab.data.images import *; load_image(*find_photos([Path()]))\n"
        "assert not {'pillow_heif', 'PIL.ImageCms', 'PIL.AvifImagePlugin'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_pillow_without_avif_is_named_as_the_cause(tmp_path, monkeypatch):
    UPRIGHT.save(tmp_path / "photo.avif")
    monkeypatch.setattr(features, "check", lambda feature: False)
    with pytest.raises(CaptionlabError, match="Pillow lacks AVIF"):
        load_image(tmp_path / "photo.avif")


@pytest.mark.parametrize("suffix", ["heic", "avif", "jp2", "webp", "tif", "gif", "png", "qoi", "bmp"])
@pytest.mark.filterwarnings("ignore")
def test_half_a_file_of_any_format_is_named_in_one_line(tmp_path, suffix):
    file = tmp_path / f"cut.{suffix}"
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))
    (pillow_heif.from_pillow(noise) if suffix == "heic" else noise).save(file)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(CaptionlabError, match=rf"\A.*cut\.{suffix}.*\Z"):
        load_image(file, 32)


@pytest.mark.parametrize("keep", [0, 10, 700])
def test_a_cut_file_is_named(tmp_path, keep):
    UPRIGHT.resize((300, 300)).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:keep])
    with pytest.raises(CaptionlabError, match=r"cut\.jpg"):
        load_image(tmp_path / "cut.jpg", 32)


def test_a_photo_with_a_damaged_tag_is_still_turned_upright(tmp_path):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "maker"})
    misfiled = exif.tobytes().replace(b"\x01\x0f", b"\x01\x00")  # text under a tag for a number
    UPRIGHT.save(tmp_path / "odd.jpg", exif=misfiled)
    assert load_image(tmp_path / "odd.jpg").size == (32, 48)


def test_cropping_keeps_the_middle():
    np.testing.assert_array_equal(load_image(UPRIGHT, 32, crop=True), np.asarray(UPRIGHT)[:, 8:40])


def test_litter_in_a_folder_is_passed_over(tmp_path):
    for name in [
        "b.JPG",
        "a.png",
        "._a.png",
        "Thumbs.db",
        "a.txt",
        "LICENSE",
        "clip.mpg",
        "features.h5",
        "trip/c.jpeg",
        ".thumbnails/d.jpg",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [photo.name for photo in find_photos([tmp_path])] == ["a.png", "b.JPG", "c.jpeg"]


def test_whatever_looks_like_a_picture_is_read_or_named(tmp_path, monkeypatch):
    for name in ("a.jpe", "download", "tweet.jpg_large"):
        UPRIGHT.save(tmp_path / name, "JPEG")
    UPRIGHT.save(tmp_path / "a.NEF", "TIFF")  # a RAW file starts with its thumbnail
    UPRIGHT.save(tmp_path / "postscript.png", "EPS")
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "new.jxl").write_bytes(b"\xff\x0a")
    (tmp_path / "drive").symlink_to(tmp_path / "away")
    (tmp_path / "closed").mkdir()
    scandir = os.scandir

    def refuse_closed(folder):  # as for a folder of mode 0, which would not stop root
        if folder.name == "closed":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refuse_closed)
    causes = {"a.NEF": "RAW", "logo.svg": "vector", "postscript.png": "vector", "new.jxl": "not a readable"}
    causes |= {"drive": "No such file", "closed": "Cannot read"}
    pictures = find_pictures([tmp_path])
    assert {picture.name for picture in pictures} == {"a.jpe", "download", "tweet.jpg_large", *causes}
    for picture in pictures:
        if picture.name in causes:
            with pytest.raises(CaptionlabError, match=causes[picture.name]):
                load_image(picture)
        else:
            assert load_image(picture).size == UPRIGHT.size
    with pytest.warns(UserWarning, match=r"a\.NEF, .*closed, .*drive and 3 more"):
        assert [photo.name for photo in find_photos([tmp_path])] == ["a.jpe", "download", "postscript.png"]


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
