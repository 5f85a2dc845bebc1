"""What is in a scene, and where."""

from dataclasses import dataclass
from itertools import combinations, pairwise, permutations
from random import Random
from typing import NamedTuple

from captionlab.data.records import Box

CANVAS = 128  # pixels a side
GAP = 4  # the fewest pixels between two objects, or between an object and the edge

KINDS = ("circle", "square", "triangle", "star", "heart")
PREDICATES = ("left of", "right of", "above", "below")
SIZES = {"small": (20, 26), "large": (38, 46)}  # the shortest and longest side, in pixels
COLOURS = {
    "red": (214, 48, 49),
    "orange": (245, 134, 31),
    "yellow": (240, 205, 30),
    "green": (46, 160, 80),
    "blue": (45, 110, 215),
    "purple": (142, 68, 183),
}
BACKGROUNDS = ((250, 246, 235), (232, 241, 250), (234, 246, 236), (250, 237, 240))


@dataclass(frozen=True, slots=True)
class Shape:
    kind: str
    colour: str
    size: str
    box: Box


class Relation(NamedTuple):
    subject: Shape
    predicate: str
    object: Shape


@dataclass(frozen=True, slots=True)
class Scene:
    """One to three objects, each in a clear relation to the next.

    No two are of the same kind, so "the circle" always names one object.
    """

    objects: tuple[Shape, ...]
    background: tuple[int, int, int]

    @property
    def relations(self) -> tuple[Relation, ...]:
        """Every clear relation, both ways round."""
        return tuple(Relation(a, predicate, b) for a, b in permutations(self.objects, 2) if (predicate := relate(a, b)))


def relate(a: Shape, b: Shape) -> str | None:
    """Where `a` is, seen from `b`; None if they lie too near a diagonal for one word to be right."""
    dx = (a.box[0] + a.box[2] - b.box[0] - b.box[2]) / 2
    dy = (a.box[1] + a.box[3] - b.box[1] - b.box[3]) / 2
    if abs(dx) > 2 * abs(dy):
        return "left of" if dx < 0 else "right of"
    if abs(dy) > 2 * abs(dx):
        return "above" if dy < 0 else "below"
    return None


def scene(index: int) -> Scene:
    """The scene with this seed."""
    rng = Random(index)
    kinds = rng.sample(KINDS, rng.choice((1, 2, 2, 2, 3, 3)))
    looks = [(kind, rng.choice(list(COLOURS)), rng.choice(list(SIZES))) for kind in kinds]
    while True:  # only the places are drawn again, so large objects stay as common as small ones
        objects = tuple(Shape(kind, colour, size, _place(size, rng)) for kind, colour, size in looks)
        apart = all(_apart(a.box, b.box) for a, b in combinations(objects, 2))
        if apart and all(relate(a, b) for a, b in pairwise(objects)):
            return Scene(objects, rng.choice(BACKGROUNDS))


def _place(size: str, rng: Random) -> Box:
    side = rng.randint(*SIZES[size])
    left, top = (rng.randint(GAP, CANVAS - GAP - side) for _ in range(2))
    return left / CANVAS, top / CANVAS, (left + side) / CANVAS, (top + side) / CANVAS


def _apart(a: Box, b: Box) -> bool:
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) >= GAP / CANVAS
