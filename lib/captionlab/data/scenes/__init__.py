"""Drawn scenes: a small captioning data set that is generated from seeds and needs no download.

The scenes make a method's mechanism visible. They are no evidence for a paper's claim.
"""

from captionlab.data.scenes.dataset import VARIANTS, load_scenes, scene_captions
from captionlab.data.scenes.drawing import draw
from captionlab.data.scenes.layout import COLOURS, KINDS, PREDICATES, SIZES, Relation, Scene, Shape, scene

__all__ = [
    "COLOURS",
    "KINDS",
    "PREDICATES",
    "SIZES",
    "VARIANTS",
    "Relation",
    "Scene",
    "Shape",
    "draw",
    "load_scenes",
    "scene",
    "scene_captions",
]
