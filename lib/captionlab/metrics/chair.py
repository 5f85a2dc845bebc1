"""CHAIR (Rohrbach et al., EMNLP 2018): how often captions name an object that is not in the photo. Lower is better.

An object is in a photo if it is annotated there, or if a reference names it. Only COCO's 80 kinds of object count.

    CHAIRi = mentions of objects that are not there / all mentions of objects
    CHAIRs = captions with such a mention / all captions
"""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

LONGEST_PHRASE = 3  # words


def mentions(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The objects that a tokenised English sentence names, as (its words, COCO's name for the kind).

    >>> list(mentions("two puppies eat a hot dog".split()))
    [('puppies', 'dog'), ('hot dog', 'hot dog')]
    """
    kind_of = _kinds_by_phrase()
    words = [part for word in words for part in word.lower().split("-")]
    start = 0
    while start < len(words):
        for size in range(min(LONGEST_PHRASE, len(words) - start), 0, -1):
            if (phrase := " ".join(words[start : start + size])) in kind_of:
                if kind := kind_of[phrase]:
                    yield phrase, kind
                break
        start += size


def kind_named(label: str) -> str | None:
    """COCO's name for an annotation's label, if it is one of the 80 kinds."""
    return _kinds_by_phrase().get(" ".join(str(label).lower().replace("_", " ").split()))


def present_kinds(labels: Iterable[str], references: Iterable[Sequence[str]]) -> set[str | None]:
    """The kinds of object in one photo, from its annotations' labels and its tokenised references."""
    return {*map(kind_named, labels), *(kind for words in references for _, kind in mentions(words))}


def chair_statistics(
    captions: Sequence[Sequence[str]], present: Sequence[set[str | None]]
) -> tuple[dict[str, np.ndarray], list[list[str]]]:
    """The per-image columns, and each caption's words for objects that are not there."""
    mentioned = [list(mentions(words)) for words in captions]
    invented = [
        [phrase for phrase, kind in objects if kind not in kinds]
        for objects, kinds in zip(mentioned, present, strict=True)
    ]
    counts = np.array([len(phrases) for phrases in invented])
    columns = {
        "CHAIRs": 100.0 * (counts > 0),
        "invented_objects": counts,
        "mentioned_objects": np.array([len(objects) for objects in mentioned]),
    }
    return columns, invented


@cache
def _kinds_by_phrase() -> dict[str, str | None]:
    """Every phrase of `object_words.toml`, singular and plural. None marks one that names no object."""
    listing = tomllib.loads(Path(__file__).with_name("object_words.toml").read_text(encoding="utf-8"))
    other = {name: _split(phrases) for name, phrases in listing["other"].items()}
    kind_of: dict[str, str | None] = dict.fromkeys(other["nothing"])
    for kind, synonyms in listing["kinds"].items():
        for phrase in (kind, *_split(synonyms)):
            kind_of[phrase] = kind
            if kind in other["qualified"]:
                kind_of |= {f"{qualifier} {phrase}": kind for qualifier in other["qualifiers"]}
    plurals = {plural: kind for phrase, kind in kind_of.items() for plural in _plurals(phrase, listing["plurals"])}
    return plurals | kind_of


def _split(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.split(",") if phrase]


def _plurals(phrase: str, irregular: dict[str, str]) -> Iterator[str]:
    last = phrase.split()[-1]
    if last in irregular:
        yield phrase.removesuffix(last) + irregular[last]
    if phrase.endswith("man"):
        yield phrase.removesuffix("man") + "men"
    elif phrase.endswith("y") and phrase[-2] not in "aeiou":
        yield phrase.removesuffix("y") + "ies"
    else:
        yield phrase + ("es" if phrase.endswith(("s", "x", "ch", "sh")) else "s")
