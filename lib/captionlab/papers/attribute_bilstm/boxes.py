"""A detector's labels, taken from the phrases that point at boxes."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from captionlab.data.records import Box, Photo
from captionlab.data.text.tokens import tokenize


def labelled_boxes(photo: Photo) -> dict[Box, str]:
    """Each box's label: the word that most often ends a phrase about it ("a small brown dog" gives "dog")."""
    votes: dict[Box, Counter[str]] = defaultdict(Counter)
    for caption in photo.captions:
        for phrase in caption.phrases:
            for box in phrase.boxes:
                votes[box].update(tokenize(phrase.text)[-1:])
    return {box: _ranked(words)[0] for box, words in votes.items() if words}


def commonest_labels(photos: Iterable[Photo], count: int) -> list[str]:
    return _ranked(Counter(label for photo in photos for label in labelled_boxes(photo).values()))[:count]


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda word: (-counts[word], word))
