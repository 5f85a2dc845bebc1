from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from PIL import Image

from captionlab.vision import store
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs
from captionlab.vision.store import Store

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


def levels(photos, extractor):
    return Inputs(photos, {"pooled": extractor})[:]["pooled"][:, 0].tolist()


def test_each_photo_is_extracted_once_whatever_list_it_is_in(photos):
    extractor = Brightness("", "", 2)
    assert levels(photos[10:30], extractor) == list(range(10, 30))
    assert levels([*photos[::-1], photos[0]], extractor) == [*range(39, -1, -1), 0]
    assert sorted(extractor.seen) == list(range(40))


def test_a_killed_extraction_resumes_past_a_torn_write(photos, monkeypatch):
    monkeypatch.setattr(store, "SHARD", 16)
    with pytest.raises(KeyboardInterrupt):
        levels(photos, Brightness("", "", 2, die_after=24))
    extractor = Brightness("", "", 2)
    for name in ("pooled.f16", "photos.txt"):
        with (Store(extractor).folder / name).open("ab") as file:
            file.write(b"torn!")
    assert levels(photos, extractor) == list(range(40))
    assert extractor.seen == list(range(16, 40))


def test_a_photo_replaced_under_its_name_is_noticed(photos):
    assert levels(photos[:1], Brightness("", "", 2)) == [0]
    Image.new("L", (4, 4), 200).save(photos[0])
    assert levels(photos[:1], Brightness("", "", 2)) == [200]


def test_another_recipe_has_another_mapped_store(photos):
    extractor = Brightness("", "first", 2)
    levels(photos, extractor)
    assert isinstance(Store(extractor).arrays()["pooled"], np.memmap)
    assert '"weights": "first"' in (Store(extractor).folder / "store.json").read_text()
    assert len({Store(replace(extractor, **change)).folder for change in ({}, {"size": 3}, {"weights": "b"})}) == 3
