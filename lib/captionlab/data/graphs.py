"""The control graph of paper 4: what a caption should mention, with regions in place of words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

import numpy as np

from captionlab.data.records import Box
from captionlab.errors import CaptionlabError

MAX_NODES = 50
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
PADDING, OBJECT, ATTRIBUTE, RELATION = range(4)


@dataclass(frozen=True)
class Graph:
    """Names only tell the nodes apart: a model sees boxes and roles. The caption starts at the first object.

    >>> Graph({"dog": (0.1, 0.2, 0.6, 0.9), "ball": (0.7, 0.6, 0.8, 0.7)}, {"dog": 1}, [("dog", "ball")]).nodes
    ['dog', 'attribute 1 of dog', 'ball', 'dog → ball']
    """

    objects: Mapping[str, Box]
    attributes: Mapping[str, int] = field(default_factory=dict)  # how many each object has
    relations: Sequence[tuple[str, str]] = ()  # (subject, object)

    def __post_init__(self) -> None:
        if not (isinstance(self.objects, Mapping) and self.objects and isinstance(self.attributes, Mapping)):
            raise CaptionlabError("A graph needs {name: box} for at least one object, and {name: count} attributes.")
        for name, box in self.objects.items():
            _check_box(name, box)
        for name, count in self.attributes.items():
            self._check_end(f"attribute of {name}", name)
            if not (isinstance(count, Integral) and 0 <= count < MAX_NODES):
                raise CaptionlabError(f"Object {name!r} needs a count of attributes from 0 to {MAX_NODES - 1}.")
        for pair in self.relations:
            if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[0] == pair[1]:
                raise CaptionlabError(f"Relation {pair!r} must be a pair of two objects: (subject, object).")
            for end in pair:
                self._check_end(f"{pair[0]} → {pair[1]}", end)
        if len(nodes := self.nodes) > MAX_NODES:
            raise CaptionlabError(f"A graph has at most {MAX_NODES} nodes, and {nodes[MAX_NODES]!r} is one too many.")

    def _check_end(self, node: str, name: str) -> None:
        if name not in self.objects:
            known = ", ".join(map(str, self.objects))
            raise CaptionlabError(f"Node {node!r} points at {name!r}, which is not among the objects: {known}.")

    @property
    def nodes(self) -> list[str]:
        """In the model's order: each object followed by its attributes, then the relations."""
        names = []
        for name in self.objects:
            names += [name, *(f"attribute {rank + 1} of {name}" for rank in range(self.attributes.get(name, 0)))]
        return [*names, *(f"{subject} → {thing}" for subject, thing in self.relations)]

    def rows(self) -> list[tuple[float, ...]]:
        """For each node: its role, its rank among its object's attributes, the nodes before and after it, its box."""
        rows: list[tuple[float, ...]] = []
        place = {}
        for name, box in self.objects.items():
            place[name] = len(rows)
            rows.append((OBJECT, 0, 0, 0, *box))
            rows += [(ATTRIBUTE, rank, place[name], 0, *box) for rank in range(self.attributes.get(name, 0))]
        for subject, thing in self.relations:
            around = enclosing([self.objects[subject], self.objects[thing]])
            rows.append((RELATION, 0, place[subject], place[thing], *around))
        return rows


def _check_box(name: str, box: Box) -> None:
    numbers = isinstance(box, Sequence | np.ndarray) and len(box) == 4 and all(isinstance(edge, Real) for edge in box)
    if not (numbers and 0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise CaptionlabError(
            f"Object {name!r} has the box {box}, which is empty or outside the photo. "
            "Give (left, top, right, bottom) as fractions from 0 to 1."
        )


def enclosing(boxes: Sequence[Box]) -> Box:
    """The smallest box around these, within the photo. With no boxes it is the whole photo."""
    left, top, right, bottom = zip(*boxes or [WHOLE], strict=True)
    return max(0, min(left)), max(0, min(top)), min(1, max(right)), min(1, max(bottom))


def graph_array(graphs: Sequence[Graph]) -> np.ndarray:
    """[graphs, nodes, 8] Each graph's rows, padded with zeros."""
    rows = [graph.rows() for graph in graphs]
    array = np.zeros((len(rows), max(map(len, rows)), 8), np.float32)
    for padded, own in zip(array, rows, strict=True):
        padded[: len(own)] = own
    return array
