"""YOLOv4 in Darknet's two formats: the text that describes the network, and the file of its weights.

Bochkovskiy, Wang and Liao, "YOLOv4: Optimal Speed and Accuracy of Object Detection", 2020.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from captionlab.errors import CaptionlabError

ANCHORS = "12,16, 19,36, 40,28, 36,75, 76,55, 72,146, 142,110, 192,243, 459,401"  # widths and heights, in pixels
HEADER = 20  # bytes: three version numbers and a count of the photos seen in training


class _Layers(list[str]):
    """Each layer reads the one before it, unless it is a `route`. Each method returns its last layer's number."""

    def add(self, kind: str, **options: object) -> int:
        self.append(_section(kind, **options))
        return len(self) - 1

    def conv(self, filters: int, size: int = 1, stride: int = 1, activation: str = "leaky") -> int:
        shape = {"filters": filters, "size": size, "stride": stride, "pad": 1}
        return self.add("convolutional", batch_normalize=int(activation != "linear"), **shape, activation=activation)

    def route(self, *layers: int) -> int:
        return self.add("route", layers=",".join(str(layer - len(self)) for layer in layers))

    def alternate(self, filters: int, count: int) -> int:
        """1 x 1 convolutions, with 3 x 3 ones twice as wide between them."""
        return [self.conv(2 * filters, 3) if index % 2 else self.conv(filters) for index in range(count)][-1]

    def stage(self, filters: int, inner: int, blocks: int) -> int:
        """Halve the map, then join a branch of residual blocks with a branch that skips them."""
        halved = self.conv(filters, 3, 2, "mish")
        skipping = self.conv(inner, activation="mish")
        self.route(halved)
        self.conv(inner, activation="mish")
        for _ in range(blocks):
            self.conv(filters // 2, activation="mish")
            self.conv(inner, 3, activation="mish")
            self.add("shortcut", **{"from": -3}, activation="linear")
        self.route(self.conv(inner, activation="mish"), skipping)
        return self.conv(filters, activation="mish")

    def top_down(self, filters: int, lateral: int) -> int:
        self.conv(filters)
        doubled = self.add("upsample", stride=2)
        self.route(lateral)
        self.route(self.conv(filters), doubled)
        return self.alternate(filters, 5)

    def bottom_up(self, filters: int, finer: int, lateral: int) -> int:
        self.route(finer)
        self.route(self.conv(filters, 3, 2), lateral)
        return self.alternate(filters, 5)

    def head(self, filters: int, mask: str, reach: float) -> int:
        self.conv(filters, 3)
        self.conv(3 * (5 + 80), activation="linear")  # for three anchors: a box, its objectness and the classes
        return self.add("yolo", mask=mask, anchors=ANCHORS, num=9, classes=80, scale_x_y=reach, beta_nms=0.6)


def _section(kind: str, **options: object) -> str:
    return "\n".join([f"[{kind}]", *(f"{name}={value}" for name, value in options.items()), ""])


def yolov4_configuration(size: int) -> str:
    """The network for COCO at `size` x `size` pixels, without the settings that only training reads."""
    layers = _Layers()
    layers.conv(32, 3, activation="mish")  # CSPDarknet-53
    layers.stage(64, 64, 1)
    layers.stage(128, 64, 2)
    fine, middle = layers.stage(256, 128, 8), layers.stage(512, 256, 8)
    layers.stage(1024, 512, 4)

    pooled = [layers.alternate(512, 3)]  # spatial pyramid pooling
    for window in (5, 9, 13):
        if len(pooled) > 1:
            layers.route(pooled[0])
        pooled.append(layers.add("maxpool", size=window, stride=1))
    layers.route(*reversed(pooled))
    coarse = layers.alternate(512, 3)

    middle = layers.top_down(256, middle)  # path aggregation, with a head at each of three scales
    fine = layers.top_down(128, fine)
    layers.head(256, "0,1,2", 1.2)
    middle = layers.bottom_up(256, fine, middle)
    layers.head(512, "3,4,5", 1.1)
    layers.bottom_up(512, middle, coarse)
    layers.head(1024, "6,7,8", 1.05)
    return "\n".join([_section("net", width=size, height=size, channels=3), *layers])


def read_weights(file: Path, shapes: Sequence[Sequence[tuple[int, ...]]]) -> list[list[np.ndarray]]:
    """Each convolution's arrays, in the order and the `shapes` that Keras gives them.

    Keras has [kernel, bias] or [kernel, gamma, beta, mean, variance]. Darknet stores [bias, kernel] or
    [beta, gamma, mean, variance, kernel], and a kernel as [out, in, height, width].
    """
    expected = HEADER + 4 * sum(math.prod(shape) for layer in shapes for shape in layer)
    if file.stat().st_size != expected:
        raise CaptionlabError(
            f"{file} has {file.stat().st_size:,} bytes, and this network's weights have {expected:,}. "
            "Delete it to download it anew."
        )
    layers = []
    with file.open("rb") as stream:
        stream.seek(HEADER)
        for (height, width, inputs, filters), *others in shapes:
            vectors = np.fromfile(stream, "<f4", len(others) * filters).reshape(-1, filters)
            kernel = np.fromfile(stream, "<f4", filters * inputs * height * width).reshape(filters, -1, height, width)
            layers.append([kernel.transpose(2, 3, 1, 0), *vectors[1::-1], *vectors[2:]])
    return layers
