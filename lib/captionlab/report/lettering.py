"""Text that fits: measured, wrapped to a width, or moved to a free place in a picture."""

import textwrap
import unicodedata
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike


def text_width(text: str, size: float) -> float:
    """The inches that the longest line takes at `size` points. A letter that the font lacks counts as a square."""
    font = get_font(findfont(FontProperties()))
    font.set_size(100, 72)

    def points(letter: str) -> float:
        if unicodedata.combining(letter):
            return 0
        if not font.get_char_index(ord(letter)):
            return 1.15 * size
        return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100 * size

    widths = {letter: points(letter) for letter in set(text) - {"\n"}}
    return max(sum(widths[letter] for letter in line) for line in text.split("\n")) / 72


def wrap(text: str, inches: float, size: float) -> str:
    """Break the text into lines that are no wider than `inches`."""
    text = " ".join(text.split())
    if (width := text_width(text, size)) <= inches:
        return text
    for letters in range(max(1, int(len(text) * inches / width)), 0, -1):
        if text_width(wrapped := textwrap.fill(text, letters), size) <= inches:
            break
    return wrapped


def add_label(axes: Axes, text: str, point: ArrayLike, colour: str) -> None:
    """A label just above and right of `point`, or else at the nearest free place."""
    axes.add_artist(_Label(text, point, colour))


class _Label(Annotation):
    """It finds its place when it is drawn, since only then is the picture's size known."""

    def __init__(self, text: str, point: ArrayLike, colour: str) -> None:
        leader: dict[str, Any] = {"arrowstyle": "-", "color": colour, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
        background = {"facecolor": colour, "linewidth": 0, "pad": 1}
        x, y = np.asarray(point).clip(0, 1)
        super().__init__(text, (x, y), (x, y), arrowprops=leader, annotation_clip=False, bbox=background)
        self.set(color="white", fontsize=9, ha="left", va="bottom", zorder=5, in_layout=False)
        self.whole_text = text

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        picture, dpi = self.axes.bbox, self.axes.figure.dpi
        gap = 1.5 / 72 * dpi
        self.set_text(wrap(self.whole_text, 0.9 * picture.width / dpi, 9))
        self.update_positions(renderer)
        size = np.array(Text.get_window_extent(self, renderer).size) + 2 * gap
        wanted = self.axes.transData.transform(self.xy)
        labels = [text for text in self.axes.texts if isinstance(text, _Label)]
        earlier = [label for label in labels[: labels.index(self)] if label.get_text()]
        taken = np.reshape([Text.get_window_extent(label, renderer).padded(gap).extents for label in earlier], (-1, 4))

        # The nearest free corner is where it is wanted, or against the picture's edge or another label.
        xs = np.clip([wanted[0], *taken[:, 2], *(taken[:, 0] - size[0])], picture.x0, picture.x1 - size[0])
        ys = np.clip([wanted[1], *taken[:, 3], *(taken[:, 1] - size[1])], picture.y0, picture.y1 - size[1])
        corners = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 1, 2)
        overlaps = ((corners < taken[:, 2:] - 0.01) & (corners + size > taken[:, :2] + 0.01)).all(-1).any(-1)
        free = corners[~overlaps, 0]
        if not len(free) or size[1] > picture.height:  # the picture is full, and the box goes unnamed
            self.set_text("")
            return
        corner = free[np.linalg.norm(free - wanted, axis=1).argmin()]
        self.xyann = tuple(self.axes.transData.inverted().transform(corner + gap))
        super().draw(renderer)
        reach = self.get_window_extent(renderer)
        for label, extents in zip(earlier, taken, strict=True):
            if reach.overlaps(Bbox.from_extents(*extents)):  # this label's line goes under the others
                Text.draw(label, renderer)
