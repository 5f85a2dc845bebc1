"""Re-position, rebuilt: two boxes and the true relation between them become a caption.

Wan et al. (2021) wrote their 1,000 captions by hand and did not publish them. Ours follow one template, so this
is a stand-in for their data set.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from captionlab.data.datasets.relations import PREDICATES, Relation
from captionlab.data.records import Caption, Dataset, Photo
from captionlab.storage import write_json

_PREDICATE = re.compile(rf" is ({'|'.join(sorted(PREDICATES, key=len, reverse=True))}) the ")


def predicate_of(caption: str) -> str | None:
    """The relation that a caption states, if it keeps the template."""
    found = _PREDICATE.search(caption)
    return found[1] if found else None


def build_reposition(name: str, relations: Iterable[Relation]) -> Dataset:
    """Each photo stays in its source's split, and each split is cut to as many of every predicate as of its rarest."""
    groups: dict[str, dict[str, list[Relation]]] = {split: defaultdict(list) for split in ("train", "val", "test")}
    for relation in dict.fromkeys(relations):
        groups[relation.split][relation.predicate].append(relation)
    splits, generator = [], random.Random(0)
    for by_predicate in groups.values():
        rarest = min(map(len, by_predicate.values()), default=0)
        kept = [one for predicate in sorted(by_predicate) for one in generator.sample(by_predicate[predicate], rarest)]
        generator.shuffle(kept)
        splits.append(tuple(_example(relation, number) for number, relation in enumerate(kept)))
    return Dataset(name, "en", *splits)


def _example(relation: Relation, number: int) -> Photo:
    pair = relation.subject, relation.object
    text = f"the {relation.subject.text} is {relation.predicate} the {relation.object.text}"
    return Photo(relation.path, (Caption(text, pair),), pair, f"{relation.image}#{number}")


def save_as_coco(data: Dataset, folder: Path) -> None:
    """One captions file a split. Each annotation also has its two objects, with boxes as fractions (x, y, w, h)."""
    for split, examples in data.splits.items():
        images: list[dict[str, Any]] = []
        annotations = []
        for number, example in enumerate(examples, 1):
            objects = [
                {"name": thing.text, "bbox": [left, top, right - left, bottom - top]}
                for thing in example.pair
                for left, top, right, bottom in thing.boxes
            ]
            images.append({"id": number, "file_name": example.name.rsplit("#", 1)[0]})
            annotations.append({"id": number, "image_id": number, "caption": example.references[0], "objects": objects})
        content = {
            "info": {"description": data.name},
            "licenses": [],
            "images": images,
            "annotations": annotations,
        }
        write_json(folder / f"captions_{split}.json", content, indent=None)
