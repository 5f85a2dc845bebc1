"""A voice is a style or a language that one model can be asked for. Data sets of several voices share their photos."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from captionlab.data.records import Caption, Dataset, Photo

STYLES = ("factual", "romantic", "humorous")
VOICES = (*STYLES, "arabic")


def language_of(voice: str, language: str) -> str:
    """The language of a voice, in a data set or a model whose own language is `language`."""
    return "ar" if voice == "arabic" else language


def recaption(data: Dataset, name: str, captions: Callable[[Photo], Sequence[Caption]]) -> Dataset:
    """The same photos and splits with other captions."""
    train, val, test = (
        tuple(replace(photo, captions=tuple(captions(photo))) for photo in split) for split in data.splits.values()
    )
    return replace(data, name=name, train=train, val=val, test=test)


def mix(name: str, splits: Dataset, **voices: Dataset) -> Dataset:
    """The photos of `splits`, each with its captions from the data set of every voice."""
    known = {voice: {photo.path: photo.captions for photo in data.photos} for voice, data in voices.items()}
    return recaption(
        splits, name, lambda photo: [replace(one, voice=voice) for voice in known for one in known[voice][photo.path]]
    )


def withhold(data: Dataset) -> Dataset:
    """Validate on a fixed twelfth of the training photos (500 of Flickr8k's), and leave the official list unused."""
    held = set(Random(0).sample(sorted(photo.name for photo in data.train), len(data.train) // 12))
    train, val = (tuple(photo for photo in data.train if (photo.name in held) == part) for part in (False, True))
    return replace(data, name=f"{data.name}_withheld", train=train, val=val)
