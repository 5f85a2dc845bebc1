import pytest

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.datasets.flickrstyle import load_flickrstyle


def names(photos):
    return {photo.name for photo in photos}


def test_flickrstyle_is_tested_on_the_dev_list_and_validated_on_withheld_photos(miniature_root, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_DATA", str(miniature_root))
    plain, styled = load_dataset("flickr8k"), load_flickrstyle(miniature_root, "romantic")
    assert names(styled.test) == names(plain.val)
    assert names(styled.train) | names(styled.val) == names(plain.train)
    for name in ("flickr8k_styles", "flickr8k_voices", "flickr8k_withheld", "flickr8k_arabic_withheld"):
        other = load_dataset(name)
        assert (names(other.train), names(other.val)) == (names(styled.train), names(styled.val))
    assert load_dataset("flickr8k_voices").voices == ("factual", "arabic", "romantic", "humorous")


@pytest.mark.parametrize("style", ["romantic", "humorous"])
def test_the_real_styled_captions_are_about_their_own_photos(real_data, style):
    styled, plain = load_flickrstyle(real_data, style), {photo.name: photo for photo in load_dataset("flickr8k").photos}
    assert [len(split) for split in styled.splits.values()] == [5500, 500, 1000]
    about_dogs = [photo for photo in styled.test if " dog" in photo.references[0]]
    agreeing = [photo for photo in about_dogs if "dog" in " ".join(plain[photo.name].references).lower()]
    assert len(agreeing) > 0.95 * len(about_dogs) > 100
