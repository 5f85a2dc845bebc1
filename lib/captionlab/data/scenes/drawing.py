"""From a scene to its pixels."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from captionlab.data.scenes.layout import CANVAS, COLOURS, Scene

OVERSAMPLING = 4  # outlines are filled this many times too large, then shrunk, to smooth their edges


def draw(scene: Scene) -> Image.Image:
    """The scene as an RGB picture, 128 pixels a side."""
    picture = Image.new("RGB", (CANVAS, CANVAS), scene.background)
    for shape in scene.objects:
        left, top, right, bottom = (round(edge * CANVAS) for edge in shape.box)
        picture.paste(COLOURS[shape.colour], (left, top), stencil(shape.kind, right - left, bottom - top))
    return picture


@lru_cache(maxsize=512)
def stencil(kind: str, width: int, height: int) -> Image.Image:
    """A shape in white on black, stretched to touch all four edges."""
    size = (width * OVERSAMPLING, height * OVERSAMPLING)
    points = _outline(kind)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0) * np.subtract(size, 1)
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).polygon(points.round().ravel().tolist(), fill=255)
    return mask.reduce(OVERSAMPLING)


def _outline(kind: str) -> np.ndarray:
    """Corners [n, 2] at any scale, with y pointing down."""
    t = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    radius = np.tile([1, 0.48], 5)  # a star's tips and notches
    x, y = {
        "circle": (np.sin(t), np.cos(t)),
        "square": (np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1])),
        "triangle": (np.array([0, 1, 2]), np.array([1, 0, 1])),
        "star": (radius * np.sin(t[::10]), -radius * np.cos(t[::10])),
        "heart": (np.sin(t) ** 3, 5 * np.cos(2 * t) + 2 * np.cos(3 * t) + np.cos(4 * t) - 13 * np.cos(t)),
    }[kind]
    return np.column_stack([x, y])
