from zipfile import ZipFile

import pytest

from captionlab.data.datasets.entities import load_flickr8k_entities
from captionlab.data.datasets.flickr8k import expert_ratings, load_flickr8k, read_token_file
from captionlab.data.records import Phrase
from captionlab.data.text.vocabulary import UNKNOWN, Vocabulary
from captionlab.errors import CaptionlabError
from captionlab.papers.attribute_bilstm.boxes import commonest_labels, labelled_boxes
from captionlab.papers.vimeta.affixes import strip_affixes


@pytest.fixture
def root(tmp_path):
    """Three photos in Flickr8k's official layout."""
    folder = tmp_path / "flickr8k"
    (folder / "Flicker8k_Dataset").mkdir(parents=True)
    for number, part in enumerate(["train", "dev", "test"]):
        (folder / "Flicker8k_Dataset" / f"{number}_x.jpg").touch()
        (folder / f"Flickr_8k.{part}Images.txt").write_text(f"{number}_x.jpg\n")
    names = ["0_x.jpg", "1_x.jpg", "2_x.jpg", "9_x.jpg.1"]  # the last is in no split and has no photo
    (folder / "Flickr8k.token.txt").write_text(
        "".join(f"{name}#{n}\tCaption {n} .\n" for name in names for n in range(2))
    )
    return tmp_path


def test_official_layout(root):
    data = load_flickr8k(root)
    assert [photo.name for photo in data.photos] == ["0_x.jpg", "1_x.jpg", "2_x.jpg"]
    assert data.test[0].references == ["Caption 0 .", "Caption 1 ."]


def test_a_missing_photo_and_a_photo_in_two_splits_are_named(root):
    (root / "flickr8k/Flickr_8k.testImages.txt").write_text("2_x.jpg\n0_x.jpg\n")
    with pytest.raises(CaptionlabError, match=r"two splits: 0_x\.jpg"):
        load_flickr8k(root)
    (root / "flickr8k/Flickr_8k.testImages.txt").write_text("9_x.jpg.1\n")
    with pytest.raises(CaptionlabError, match=r"missing from the disk: .*9_x\.jpg\.1"):
        load_flickr8k(root)


def test_a_line_without_a_key_continues_the_one_above(tmp_path):
    (tmp_path / "tokens").write_bytes("a.jpg#0\tكلب يرك\r\nض بسرعة\r\nb.jpg#0\tقط\r\n".encode())
    assert read_token_file(tmp_path / "tokens") == {"a.jpg": ["كلب يركض بسرعة"], "b.jpg": ["قط"]}


def test_boxed_phrases_and_their_labels(root):
    (root / "flickr30k_entities").mkdir()
    box = "<bndbox><xmin>1</xmin><ymin>26</ymin><xmax>100</xmax><ymax>50</ymax></bndbox>"
    xml = (
        "<annotation><size><width>200</width><height>100</height></size>"
        f"<object><name>5</name><name>6</name>{box}</object><object><name>7</name><scene>1</scene></object></annotation>"
    )
    lines = "[/EN#5/animals A red Fox] on [/EN#7/scene/other snow] .\n[/EN#6/animals A cub] , [/EN#5/animals a fox] .\n"
    with ZipFile(root / "flickr30k_entities/annotations.zip", "w") as archive:
        for number in range(3):
            archive.writestr(f"Annotations/{number}.xml", xml)
            archive.writestr(f"Sentences/{number}.txt", lines)
    [photo] = load_flickr8k_entities(root).train
    assert photo.references[0] == "A red Fox on snow ."
    assert photo.captions[0].phrases == (Phrase("A red Fox", ((0, 0.25, 0.5, 0.5),)), Phrase("snow", ()))
    assert labelled_boxes(photo) == {(0, 0.25, 0.5, 0.5): "fox"}


def test_the_real_files(real_data):
    for arabic, captions in [(False, 5), (True, 3)]:
        data = load_flickr8k(real_data, arabic)
        assert [len(split) for split in data.splits.values()] == [6000, 1000, 1000]
        assert {len(photo.captions) for photo in data.photos} == {captions}
    assert len(expert_ratings(real_data)) == 5822 - 158
    assert {"man", "dog"} <= set(commonest_labels(load_flickr8k_entities(real_data).train[:500], 5))


def test_vocabulary():
    vocabulary = Vocabulary.fit([["b", "a", "c"], ["a", "b", "d", "d", "d"]], min_count=2, max_words=2)
    assert vocabulary.words == ["d", "a"]
    assert vocabulary.encode(["b", "<end>"]) == [UNKNOWN, UNKNOWN]
    assert vocabulary.decode(vocabulary.encode(["a", "d"])) == ["a", "d"]


def test_the_papers_affix_stripping():
    assert strip_affixes("والكلبُ، و الولد في وادٍ مالح") == "كلب ولد في اد مالح"
