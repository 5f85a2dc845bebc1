"""Data sets made from others: with other captions, with several voices, or with other splits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from captionlab.data.records import Caption, Dataset, Photo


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


def as_oracle(data: Dataset) -> Dataset:
    """Each validation and test photo keeps its first caption, from which a model may be given its controls."""
    val, test = (
        tuple(replace(photo, captions=photo.captions[:1], oracle=True) for photo in split)
        for split in (data.val, data.test)
    )
    return replace(data, name=f"{data.name}_oracle", val=val, test=test)


def start_of(data: Dataset, photos: int | None) -> Dataset:
    """About that many photos, from the start of each split."""
    if photos is None or photos >= len(data.photos):
        return data
    train, val, test = (split[: max(2, len(split) * photos // len(data.photos))] for split in data.splits.values())
    return replace(data, name=f"{data.name}_{photos}", train=train, val=val, test=test)
