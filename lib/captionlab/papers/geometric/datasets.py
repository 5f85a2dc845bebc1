"""Re-position, rebuilt from each source of relations."""

from collections.abc import Iterator
from pathlib import Path

from captionlab.data.datasets.catalogue import Drawn, Published
from captionlab.data.datasets.relations import SYNONYMS, Relation, spatialsense, vrd
from captionlab.data.records import Phrase
from captionlab.data.scenes import load_scenes, scene
from captionlab.papers.geometric.reposition import build_reposition


def drawn_relations(folder: Path, photos: int) -> Iterator[Relation]:
    for split, scenes in load_scenes(folder, photos).splits.items():
        for photo in scenes:
            for subject, predicate, thing in scene(int(photo.path.stem.split("_")[1])).relations:
                first, second = (Phrase(shape.kind, (shape.box,)) for shape in (subject, thing))
                yield Relation(photo.name, photo.path, split, first, SYNONYMS.get(predicate, predicate), second)


DATASETS = {
    "reposition_spatialsense": Published(
        lambda root: build_reposition("reposition_spatialsense", spatialsense(root)), ("spatialsense",)
    ),
    "reposition_vrd": Published(lambda root: build_reposition("reposition_vrd", vrd(root)), ("vrd",), has_photos=False),
    "reposition_scenes": Drawn(
        lambda folder, photos: build_reposition("reposition_scenes", drawn_relations(folder, photos))
    ),
}
