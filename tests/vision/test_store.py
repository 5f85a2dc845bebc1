import shutil
from dataclasses import dataclass, field, replace

import pytest
from PIL import Image

from captionlab.vision import store
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs

pytestmark = pytest.mark.usefixtures("empty_cache")


@dataclass(frozen=True)
class Brightness(Extractor):
    seen: list = field(default_factory=list, compare=False)
    die_after: int = field(default=10**6, compare=False)

    def extract(self, pixels):
        if len(self.seen) >= self.die_after:
            raise KeyboardInterrupt
        self.seen.extend(pixels[:, 0, 0, 0].tolist())
        return {"pooled": pixels[:, :, 0, 0]}


@pytest.fixture
def photos(tmp_path):
    for level in range(40):
        Image.new("L", (4, 4), level).save(tmp_path / f"{level}.png")
    return [tmp_path / f"{level}.png" for level in range(40)]


@pytest.fixture(autouse=True)
def _forget_extractors():
    store._first_copy.cache_clear()


def levels(photos, extractor):
    return Inputs(photos, {"pooled": extractor})[:]["pooled"][:, 0].tolist()


def test_each_photo_is_extracted_once_whatever_list_it_is_in(photos):
    extractor = Brightness("", "", 2)
    assert levels(photos[10:30], extractor) == list(range(10, 30))
    assert levels([*photos[::-1], photos[0]], extractor) == [*range(39, -1, -1), 0]
    assert sorted(extractor.seen) == list(range(40))


def test_a_killed_extraction_resumes(photos, monkeypatch):
    monkeypatch.setattr(store, "SHARD", 16)
    with pytest.raises(KeyboardInterrupt):
        levels(photos, Brightness("", "", 2, die_after=24))
    store._first_copy.cache_clear()
    extractor = Brightness("", "", 2)
    assert levels(photos, extractor) == list(range(40))
    assert extractor.seen == list(range(16, 40))


def test_a_photo_replaced_under_its_name_is_noticed(photos):
    assert levels(photos[:1], Brightness("", "", 2)) == [0]
    Image.new("L", (4, 4), 200).save(photos[0])
    assert levels(photos[:1], Brightness("", "", 2)) == [200]


def test_deleted_features_are_extracted_again_though_others_were_added_since(photos, empty_cache):
    extractor = Brightness("", "", 2)
    levels(photos[:20], extractor)
    [file] = empty_cache.rglob("features.safetensors")
    file.unlink()
    assert levels(photos[20:], extractor) == list(range(20, 40))
    assert levels(photos, extractor) == list(range(40))


def test_a_copied_cache_is_used_as_it_is(photos, empty_cache, tmp_path, monkeypatch):
    extractor = Brightness("", "", 2)
    levels(photos, extractor)
    shutil.copytree(empty_cache, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("CAPTIONLAB_CACHE", str(tmp_path / "copy"))
    assert levels(photos, extractor) == extractor.seen == list(range(40))


def test_another_recipe_has_its_own_features(photos):
    extractor = Brightness("", "first", 2)
    for change in ({}, {"size": 3}, {"weights": "second"}):
        levels(photos, replace(extractor, **change))
    assert len(extractor.seen) == 3 * len(photos)
