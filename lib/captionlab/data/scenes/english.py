"""English captions of a scene: factual, romantic and humorous.

Every caption names every object once, in a phrase that ends with its kind. A spatial word
between two phrases always relates those two.
"""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from captionlab.data.records import Caption, Phrase
from captionlab.data.scenes.layout import Scene, relate

MAX_WORDS = 16

SIZE_WORDS = {"small": ("small", "small", "little"), "large": ("large", "large", "big")}
RELATION_WORDS = {
    "left of": ("to the left of", "left of"),
    "right of": ("to the right of", "right of"),
    "above": ("above", "above", "over"),
    "below": ("below", "below", "under"),
}

# One row of templates for each number of objects. Numbers stand for objects, and {r[0]} for the
# relation of object 0 to object 1.
Templates = tuple[tuple[str, ...], ...]
FACTUAL: Templates = (
    ("{0}", "{0} on a pale background", "there is {0}", "a picture of {0}", "{0} on its own"),
    ("{0} {r[0]} {1}", "{0} is {r[0]} {1}", "there is {0} {r[0]} {1}", "{0} sits {r[0]} {1}", "{0} and {1}"),
    (
        "{0} {r[0]} {1}, which is {r[1]} {2}",
        "{0} is {r[0]} {1} that is {r[1]} {2}",
        "{0} {r[0]} {1}, plus {2}",
        "{0}, {1} and {2}",
        "a picture of {0}, {1} and {2}",
    ),
)
ROMANTIC: Templates = (
    ("{0} waits for its true love", "{0} dreams of a tender kiss", "{0} longs for its beloved"),
    ("{0} rests {r[0]} {1}, deeply in love", "{0} waits {r[0]} {1}, dreaming of a tender kiss"),
    ("{0}, {1} and {2} share a tender moment", "{0} and {1} fall in love with {2}"),
)
HUMOROUS: Templates = (
    ("{0} forgot to invite its friends", "{0} pretends to be a pizza", "{0} is late for geometry class"),
    ("{0} hides {r[0]} {1} to avoid homework", "{0} sits {r[0]} {1}, plotting to steal its lunch"),
    ("{0}, {1} and {2} argue about pizza", "{0} and {1} blame {2} for the homework"),
)


def factual(scene: Scene, rng: Random) -> tuple[Caption, ...]:
    """Five captions, each from another template."""
    templates = FACTUAL[len(scene.objects) - 1]
    return tuple(_fill(template, scene, rng) for template in rng.sample(templates, 5))


def romantic(scene: Scene, rng: Random) -> tuple[Caption, ...]:
    return (_fill(rng.choice(ROMANTIC[len(scene.objects) - 1]), scene, rng),)


def humorous(scene: Scene, rng: Random) -> tuple[Caption, ...]:
    return (_fill(rng.choice(HUMOROUS[len(scene.objects) - 1]), scene, rng),)


def _fill(template: str, scene: Scene, rng: Random) -> Caption:
    """Choose an order, a level of detail and synonyms, again and again until the caption is short enough."""
    while True:
        objects = scene.objects[:: rng.choice((1, -1))]
        with_size, with_colour = rng.random() < 0.5, rng.random() < 0.9
        phrases = []
        for shape in objects:
            size = [rng.choice(SIZE_WORDS[shape.size])] if with_size else []
            colour = [shape.colour] if with_colour else []
            phrases.append(Phrase(_with_article([*size, *colour, shape.kind]), (shape.box,)))
        relations = [rng.choice(RELATION_WORDS[str(relate(a, b))]) for a, b in pairwise(objects)]
        text = template.format(*(phrase.text for phrase in phrases), r=relations)
        if len(text.split()) <= MAX_WORDS:
            return Caption(text + ".", tuple(phrases))


def _with_article(words: Sequence[str]) -> str:
    return " ".join(["an" if words[0][0] in "aeiou" else "a", *words])
