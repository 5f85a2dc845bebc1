"""From a caption to its graph, by rules on its words. They know English articles, and no grammar beyond that."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from captionlab.data.graphs import WHOLE, Graph, enclosing
from captionlab.data.records import Box, Caption, Photo, Phrase
from captionlab.data.text.tokens import spelled_words

TRAINING_NODES = 10
"""As in the paper. A longer caption's graph ends with the last phrase that fits."""

_OPENERS = set("a an the some his her its their another one two three four five six several many".split())  # noqa: SIM905
_JOINERS = {"and", "plus", "of", "'s"}
_VERB = re.compile(r"is|are|\w+ing|\w+[^s]s")


def find_phrases(words: Sequence[str], names: Container[str]) -> list[list[str]]:
    """Each naming word, with the words before it back to an article or a number, if one is within three."""
    phrases, free = [], 0
    for place, word in enumerate(words):
        if word in names and not (place + 1 < len(words) and words[place + 1] in names):
            openers = [start for start in range(max(free, place - 3), place) if words[start] in _OPENERS]
            phrases.append(list(words[max(openers, default=place) : place + 1]))
            free = place + 1
    return phrases


def naming_words(photos: Iterable[Photo], language: str = "en") -> set[str]:
    """The words that end a phrase in at least half of their uses."""
    captions = [caption for photo in photos for caption in photo.captions if caption.phrases]
    uses = Counter(word for caption in captions for word in spelled_words(caption.text, language))
    ends = Counter(
        word for one in captions for phrase in one.phrases for word in spelled_words(phrase.text, language)[-1:]
    )
    return {word for word, count in ends.items() if 2 * count >= uses[word]}


def caption_graph(caption: Caption, language: str = "en", nodes: int = TRAINING_NODES) -> Graph:
    """A phrase is an object, and each word before its last is an attribute. Words between two phrases relate them.

    After a verb, the subject is the first phrase: in "a girl in a hat climbs a rock" it is not the hat that climbs.
    """
    words, position = spelled_words(caption.text, language), 0
    objects: dict[str, Box] = {}
    attributes, relations = {}, []
    for phrase in caption.phrases:
        phrase_words = spelled_words(phrase.text, language)
        start = next(
            (at for at in range(position, len(words)) if words[at : at + len(phrase_words)] == phrase_words), None
        )
        if start is None or not phrase_words:
            continue
        between = [word for word in words[position:start] if word not in _JOINERS] if objects else []
        count = min(3, sum(word not in _OPENERS and word not in _JOINERS for word in phrase_words[:-1]))
        if (nodes := nodes - 1 - count - bool(between)) < 0:
            break
        name = phrase_words[-1] if phrase_words[-1] not in objects else f"{phrase_words[-1]} {len(objects) + 1}"
        if between:
            relations.append((list(objects)[0 if _VERB.fullmatch(between[0]) else -1], name))
        left, top, right, bottom = box = enclosing(phrase.boxes)
        objects[name], attributes[name] = box if left < right and top < bottom else WHOLE, count
        position = start + len(phrase_words)
    return Graph(objects or {"photo": WHOLE}, attributes, relations)


def written_graph(text: str, names: Container[str], language: str = "en") -> Graph:
    """The graph of a caption that has no phrases marked, such as a model's. It tells what was said, not where."""
    phrases = find_phrases(spelled_words(text, language), names)
    return caption_graph(Caption(text, tuple(Phrase(" ".join(words), ()) for words in phrases)), language, nodes=50)
