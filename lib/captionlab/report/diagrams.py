"""A model's data flow: boxes on a grid, and arrows that carry the tensors' shapes. Lengths are in inches."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from captionlab.errors import CaptionlabError, check_choice
from captionlab.report.lettering import text_width

_BOX_POINTS, _LABEL_POINTS, _LINE = 10, 9, 0.17
_ROUTES = ("|-", "-|", "(", ")")


def diagram(
    boxes: Mapping[str, tuple[float, float, str]],
    arrows: Mapping[str, Any],
    trained: Collection[str] = (),
    data: Collection[str] = (),
    groups: Mapping[str, Collection[str]] | None = None,
) -> Figure:
    """`boxes` gives each box's column, row and text. `arrows` gives each arrow's text, or a tensor for its shape.

    "a b" is a straight arrow from a to b, and "a a" a loop. "a |- b" leaves a up or down and turns, and "a -| b"
    leaves sideways and turns. "a ( b" and "a ) b" go round on the left and the right.

    Boxes in `trained` are blue, inputs and outputs in `data` are white, and the rest, which are fixed, are grey.
    Each of `groups` is a title and the boxes that a dashed frame holds.
    """
    links = [(*_parse(arrow, boxes), _label_text(label)) for arrow, label in arrows.items()]
    places = _lay_out(boxes, links, roomy=bool(groups))
    figure = plt.figure(layout="none")
    axes = figure.add_axes((0, 0, 1, 1))
    for name, place in places.items():
        fill = "#cfe5f5" if name in trained else "white" if name in data else "#e8e8e8"
        _draw_frame(axes, place, facecolor=fill, edgecolor="0.7" if name in data else "0.35")
        _write(axes, _centre(place), boxes[name][2], fontsize=_BOX_POINTS)
    pairs = {(start, end) for start, route, end, _ in links if not route}
    drawn = [({name}, place) for name, place in places.items()]
    paths = []
    for start, route, end, label in links:
        corners = _corners(places, start, route, end, two_way=(end, start) in pairs)
        paths.append(Path(corners))
        for name in places.keys() - {start, end}:
            if paths[-1].intersects_bbox(places[name], filled=False):
                raise CaptionlabError(f"The arrow from {start} to {end} crosses {name}. Move a box, or go round it.")
        on_left = route == "(" or _is_return(corners, (end, start) in pairs)
        drawn.append(({start, end}, _draw_arrow(axes, corners, label, on_left)))
    for title, names in (groups or {}).items():
        for name in names:
            check_choice("box", name, boxes)
        members = [room for ends, room in drawn if ends <= set(names)]
        drawn.append((set(names), _draw_group(axes, title, members, paths)))
    bounds = Bbox.union([room for _, room in drawn]).padded(0.05)
    figure.set_size_inches(bounds.width, bounds.height)
    axes.set(xlim=(bounds.x0, bounds.x1), ylim=(bounds.y1, bounds.y0))
    axes.set_axis_off()
    steps = (f"{boxes[start][2]} to {boxes[end][2]}{label and f' ({label})'}" for start, _, end, label in links)
    figure.set_label(f"A diagram of the data's flow: {'; '.join(steps)}.")
    return figure


def _parse(arrow: str, boxes: Collection[str]) -> tuple[str, str, str]:
    start, *middle, end = arrow.split()
    for name in (start, end):
        check_choice("box", name, boxes)
    if middle:
        check_choice("route", " ".join(middle), _ROUTES)
    return start, "".join(middle), end


def _label_text(label: Any) -> str:
    return label if isinstance(label, str) else str(list(getattr(label, "shape", label)))


def _size(text: str, points: float) -> np.ndarray:
    return np.array([text_width(text, points), _LINE * (text.count("\n") + 1)])


def _centre(box: Bbox) -> np.ndarray:
    return box.get_points().mean(axis=0)


def _around(centre: np.ndarray, size: np.ndarray) -> Bbox:
    return Bbox([centre - size / 2, centre + size / 2])


def _lay_out(
    boxes: Mapping[str, tuple[float, float, str]], links: Sequence[tuple[str, str, str, str]], roomy: bool
) -> dict[str, Bbox]:
    """Each column and row goes as near to those before it as its boxes and the labels between them allow."""
    sizes = {name: _size(text, _BOX_POINTS) + np.array([0.24, 0.18]) for name, (_, _, text) in boxes.items()}
    cells = {name: box[:2] for name, box in boxes.items()}
    labels = {frozenset((start, end)): np.zeros(2) for start, _, end, _ in links}
    for start, _, end, label in links:
        pair = frozenset((start, end))
        labels[pair] = np.maximum(labels[pair], _size(label, _LABEL_POINTS))
    positions: list[dict[float, float]] = [{}, {}]
    for axis, position in enumerate(positions):
        for name in sorted(boxes, key=lambda name: cells[name][axis]):
            line = cells[name][axis]
            position.setdefault(line, 0)
            for other in (other for other in boxes if cells[other][axis] < line):
                label = labels.get(frozenset((name, other)), np.zeros(2))[axis]
                gap = max(0.4 + 0.1 * roomy, label + 0.3)
                apart = (sizes[name][axis] + sizes[other][axis]) / 2 + gap
                apart *= min(1, line - cells[other][axis])  # half a row down is half as far
                position[line] = max(position[line], position[cells[other][axis]] + apart)
    return {name: _around(np.array([positions[0][x], positions[1][y]]), sizes[name]) for name, (x, y) in cells.items()}


def _edge(box: Bbox, inside: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """Where the line from a point inside the box to one outside leaves it."""
    direction = towards - inside
    room = np.where(direction > 0, box.max - inside, inside - box.min)
    return inside + direction * (room / np.maximum(abs(direction), 1e-9)).min()


def _corners(places: Mapping[str, Bbox], start: str, route: str, end: str, two_way: bool) -> np.ndarray:
    a, b = _centre(places[start]), _centre(places[end])
    if start == end:
        a, b, route = a + np.array([0, 0.09]), b - np.array([0, 0.09]), route or ")"
    if route in ("(", ")"):
        top, bottom = sorted([a[1], b[1]])
        passed = Bbox.union(
            [box for box in places.values() if box.y1 > top and box.y0 < bottom and box.containsx(a[0])] + [places[end]]
        )
        x = passed.x0 - 0.25 if route == "(" else passed.x1 + 0.25
        points = np.array([a, (x, a[1]), (x, b[1]), b])
    elif route:
        points = np.array([a, (a[0], b[1]) if route == "|-" else (b[0], a[1]), b])
    else:
        dx, dy = (b - a) / np.linalg.norm(b - a)
        points = np.array([a, b]) + two_way * 0.08 * np.array([dy, -dx])
    first, last = _edge(places[start], points[0], points[1]), _edge(places[end], points[-1], points[-2])
    return np.array([first, *points[1:-1], last])


def _is_return(corners: np.ndarray, two_way: bool) -> bool:
    """Of two straight arrows between the same boxes, the one that goes up or left."""
    direction = corners[-1] - corners[0]
    return two_way and len(corners) == 2 and direction[abs(direction).argmax()] < 0


def _draw_arrow(axes: Axes, corners: np.ndarray, label: str, on_left: bool) -> Bbox:
    """The label goes right of or above the longest stretch, or else left of or below it. Returns the room taken."""
    axes.add_patch(FancyArrowPatch(path=Path(corners), arrowstyle="-|>", mutation_scale=12, color="0.25", lw=1.1))
    a, b = corners[1:3] if len(corners) == 4 else max(pairwise(corners), key=lambda ends: abs(ends[1] - ends[0]).sum())
    size, (dx, dy) = _size(label, _LABEL_POINTS), abs(b - a)
    beside = np.array([size[0] / 2 + 0.06, 0] if dx < 0.01 else [0, -size[1] / 2 - 0.03] if dy < 0.01 else [0, 0])
    centre = (a + b) / 2 + (-beside if on_left else beside)
    behind = None if beside.any() else {"facecolor": "white", "linewidth": 0, "pad": 1}  # on a slanting arrow
    _write(axes, centre, label, fontsize=_LABEL_POINTS, color="#8a3700", bbox=behind)
    return Bbox.union([Bbox([corners.min(axis=0), corners.max(axis=0)]), _around(centre, size)])


def _write(axes: Axes, centre: np.ndarray, text: str, **style: Any) -> None:
    axes.text(centre[0], centre[1], text, ha="center", va="center", **style)


def _draw_frame(axes: Axes, box: Bbox, **style: Any) -> None:
    axes.add_patch(FancyBboxPatch((box.x0, box.y0), box.width, box.height, "round,pad=0,rounding_size=0.06", **style))


def _draw_group(axes: Axes, title: str, members: Sequence[Bbox], arrows: Sequence[Path]) -> Bbox:
    """The title runs up a side of the frame, where the fewest arrows cross it."""
    frame, size = Bbox.union(members).padded(0.1), _size(title, _LABEL_POINTS)[::-1]
    heights = (_centre(frame)[1], frame.y0 + size[1] / 2 + 0.08, frame.y1 - size[1] / 2 - 0.08)
    places = [_around(np.array([x, y]), size) for y in heights for x in (frame.x0 - 0.04, frame.x1 + 0.04)]
    place = min(places, key=lambda place: sum(arrow.intersects_bbox(place, filled=False) for arrow in arrows))
    frame = Bbox.union([frame, place.padded(0.05)])
    _draw_frame(axes, frame, facecolor="#fafaf5", edgecolor="0.55", linestyle="--", zorder=-frame.width)
    _write(axes, _centre(place), title, rotation=90, fontsize=_LABEL_POINTS, color="0.35")
    return frame
