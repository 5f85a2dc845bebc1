"""Wan, Zhang, Liu, Xu and Chen, image captioning with geometric attention, Acta Scientiarum Naturalium
Universitatis Pekinensis 57(1), 2021. doi 10.13209/j.0479-8023.2020.080

A transformer encoder lets a few detected objects attend to one another, and the relative geometry of their
boxes scales that attention. An attention LSTM writes the caption forward, and another writes it backward.
The encoder's equations, 1 to 7, are in `models/layers/geometry.py`.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.text.vocabulary import START
from captionlab.errors import check_choice
from captionlab.models.adaptive import Adaptive
from captionlab.models.att2in import Att2in
from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import attention_memory, weighted_rows
from captionlab.models.layers.geometry import GeometricLayer, centre_and_size
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.regions import best_objects, pool_regions
from captionlab.models.layers.two_way import TwoWay
from captionlab.models.lstm_a import LstmA
from captionlab.models.nic import Nic
from captionlab.models.up_down import UpDown

BASELINES = {"show_and_tell": Nic, "att2in": Att2in, "adaptive": Adaptive, "lstm_a": LstmA, "up_down": UpDown}
_INPUTS = {
    "detections": ("grid", "boxes", "labels", "scores"),
    "pair": ("grid", "pair_boxes"),
    "names": ("pair_names", "pair_boxes"),
}
_CLASSES = 100  # room for a detector's class numbers
_NAME_WIDTH = 64  # the length of a name's vector


class Direction(Recurrent):
    """Our reading of the paper's "LSTM with attention": Luong's, fed its own last output."""

    def __init__(self, words: int, channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.first_state = nn.Linear(channels, width)
        self.w_a = nn.Linear(channels, width, bias=False)
        self.from_word = nn.Linear(width, 4 * width)
        self.from_states = nn.Linear(2 * width, 4 * width, bias=False)
        self.w_c = nn.Linear(channels + width, width)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        rows = images["grid"]  # f(i), [images, objects, channels]
        h = self.first_state(images["pooled"]).tanh()  # h_0 = tanh(W mean_i f(i))
        return {**attention_memory(rows, self.w_a(rows), images["mask"]), "h": h}

    def start(self, memory: Tensors) -> Tensors:
        return {"h": memory["h"], "c": torch.zeros_like(memory["h"]), "o": torch.zeros_like(memory["h"])}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids))

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        h, c = lstm(x + self.from_states(torch.cat([state["o"], state["h"]], 1)), state["c"])
        scores = weighted_rows(h, memory["keys"].mT, captions)  # h_t . W_a f(i), [captions, objects]
        alpha = (scores + memory["padding"][captions.owner]).softmax(1)
        z = weighted_rows(alpha, memory["rows"], captions)  # [captions, channels]
        o = self.w_c(torch.cat([z, h], 1)).tanh()  # o_t = tanh(W_c [z_t ; h_t])
        return o, {"h": h, "c": c, "o": o, "attention": alpha}


class Geometric(TwoWay):
    """Objects, then `layers` of geometric attention, then a decoder: the paper's, or one of its `BASELINES`.

    `source` says what the objects are: up to `objects` "detections"; or Re-position's given "pair", with
    features pooled from the photo; or that pair with only its "names", for data that has no photos.
    `coordinates` adds each box's (x, y, w, h) to its features.
    """

    name_vectors: Tensor

    def __init__(
        self,
        words: int,
        channels: int,
        source: str = "detections",
        objects: int = 4,
        coordinates: bool = False,
        geometry: str = "unsigned",
        layers: int = 6,
        decoder: str = "two_way",
        width: int = 512,
        heads: int = 8,
        inner: int = 2048,
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        check_choice("source", source, _INPUTS)
        check_choice("geometry", geometry, ["unsigned", "signed", "none"])
        check_choice("decoder", decoder, ["two_way", "forward", *BASELINES])
        self.inputs = _INPUTS[source]
        self.source = source
        self.objects = objects
        self.coordinates = coordinates
        if source == "names":
            self.register_buffer("name_vectors", torch.randn(words, _NAME_WIDTH))  # frozen, as an encoder is
            channels = _NAME_WIDTH
        if coordinates:
            channels += 4
        if source != "detections":
            channels *= 2  # see `by_role`

        self.layers = nn.ModuleList(GeometricLayer(width, heads, inner, dropout, geometry) for _ in range(layers))
        if layers:
            self.project = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
            self.norm = nn.LayerNorm(width)
            channels = width

        options: dict[str, Any] = {"width": width, "dropout": dropout}
        if decoder in ("show_and_tell", "lstm_a"):
            options["standardise"] = not layers
        if decoder == "lstm_a":
            options["attributes"] = _CLASSES if source == "detections" else channels
        decoder_class = BASELINES.get(decoder, Direction)
        directions = 2 if decoder == "two_way" else 1
        self.decoders = nn.ModuleList(decoder_class(words, channels, **options) for _ in range(directions))

    def find_objects(self, images: Tensors) -> tuple[Tensor, Tensor, Tensor]:
        """Each object's features and box, and a mask that is False for padding."""
        if self.source == "detections":
            boxes, mask = best_objects(images["boxes"], images["scores"], self.objects)
        else:
            boxes = images["pair_boxes"]
            mask = torch.ones_like(boxes[..., 0], dtype=torch.bool)
        if self.source == "names":
            names = images["pair_names"].long()  # [images, 2, words], padded with START
            rows = (F.embedding(names, self.name_vectors) * (names != START)[..., None]).sum(2)
        else:
            rows = pool_regions(images["grid"], boxes).float()  # [images, objects, channels]
        if self.coordinates:
            centre, size = centre_and_size(boxes)
            rows = torch.cat([rows, 10 * (centre - 0.5), 10 * (size - 0.5)], -1)  # loud enough among the features
        return rows if self.source == "detections" else by_role(rows), boxes, mask

    def encode(self, images: Tensors) -> Tensors:
        rows, boxes, mask = self.find_objects(images)
        if self.layers:
            rows = self.project(rows)  # [images, objects, width]
            for layer in self.layers:
                rows = layer(rows, boxes, mask)  # equations 1 to 7
            rows = self.norm(rows)
        pooled = attributes = (rows * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        if self.source == "detections":  # LSTM-A's attributes: the highest confidence in each class
            no_classes = images["scores"].new_zeros(len(rows), _CLASSES)
            attributes = no_classes.scatter_reduce(1, images["labels"].long(), images["scores"], "amax")
        return {"grid": rows, "mask": mask, "pooled": pooled, "attributes": attributes}


def by_role(rows: Tensor) -> Tensor:
    """From [images, 2, n] to [images, 2, 2n]: the subject's numbers in one half, the object's in the other.

    Attention does not see the rows' order, so without this "A left of B" and "B right of A" would both be right.
    """
    return (torch.eye(2, device=rows.device)[..., None] * rows[:, :, None]).flatten(2)
