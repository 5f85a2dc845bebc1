import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from captionlab.data import copies
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.digests import digest


def picture(seed):
    """Smooth patches of colour, as in a photo."""
    patches = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(patches).resize((320, 240), Image.Resampling.BICUBIC)


def groups(folder, files=None):
    files = files or [path.name for path in folder.iterdir() if path.is_file()]
    return sorted(copies.group_copies(folder, {file: digest(folder / file) for file in files}))


def test_a_picture_saved_again_in_any_way_is_one_picture(tmp_path):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    one = picture(0)
    one.save(tmp_path / "a.png")
    one.save(tmp_path / "b.jpg", quality=40, comment="edited")
    one.resize((80, 60)).save(tmp_path / "c.webp")
    one.resize((224, 224)).save(tmp_path / "d.jpg")
    one.save(tmp_path / "e.jpg", exif=turned)
    one.transpose(Image.Transpose.ROTATE_270).save(tmp_path / "f.png")  # as a viewer shows e.jpg
    picture(1).save(tmp_path / "other.png")
    assert groups(tmp_path) == [["a.png", "b.jpg", "c.webp", "d.jpg", "e.jpg", "f.png"], ["other.png"]]


def test_more_copies_than_neighbours_stay_together(tmp_path):
    for number in range(40):
        picture(0).resize((64, 48) if number % 2 else (320, 240)).save(tmp_path / f"{number}.jpg", comment=str(number))
    assert list(map(len, groups(tmp_path))) == [40]


def test_blanks_colourways_and_labels_are_different_pictures(tmp_path):
    for number in range(6):
        Image.new("RGB", (32, 32), (2 * number, 0, 0)).save(tmp_path / f"blank {number}.png")
        for kind, colour in {"colourway": (40 * number, 60, 200 - 40 * number), "label": "navy"}.items():
            shirt = Image.new("RGB", (400, 400), "white")
            ImageDraw.Draw(shirt).rectangle((100, 80, 300, 340), colour)
            if kind == "label":
                ImageDraw.Draw(shirt).text((190, 180), "AHOTXZ"[number], "white", font_size=24)
            shirt.save(tmp_path / f"{kind} {number}.png")
    Image.new("RGB", (32, 32)).save(tmp_path / "blank 0.bmp")
    assert [files for files in groups(tmp_path) if len(files) > 1] == [["blank 0.bmp", "blank 0.png"]]


def test_drawn_scenes_are_all_different():
    paths = [photo.path for photo in load_dataset("scenes", 100).photos]
    assert len(groups(paths[0].parent, [path.name for path in paths])) == len(paths)


def test_comparisons_grow_in_step_with_the_photos(tmp_path, monkeypatch):
    compared = []
    monkeypatch.setattr(copies, "_are_copies", lambda *views: compared.append(views))
    for number in range(100):
        Image.new("L", (8 + number, 8)).save(tmp_path / f"{number}.png")
    assert len(groups(tmp_path)) == 100
    assert 0 < len(compared) <= 100 * copies._NEIGHBOURS


@pytest.mark.slow
def test_aerial_photos_are_all_different_but_for_one_pair(real_data):
    assert [files for files in groups(real_data / "ucm_captions/images") if len(files) > 1] == [["102.jpg", "103.jpg"]]
