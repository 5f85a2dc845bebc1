"""Wan, Zhang, Liu, Xu and Chen, image captioning with geometric attention, Acta Scientiarum Naturalium
Universitatis Pekinensis 57(1), 2021. doi 10.13209/j.0479-8023.2020.080

A transformer encoder lets a few detected objects attend to one another, and the relative geometry of their
boxes scales that attention. An attention LSTM writes the caption forward, and another writes it backward.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.text.vocabulary import START
from captionlab.errors import check_choice
from captionlab.models.adaptive import Adaptive
from captionlab.models.att2in import Att2in
from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import weighted_rows
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.linear import Linear
from captionlab.models.layers.objects import best_objects, by_role
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.regions import pool_regions
from captionlab.models.layers.transformer import EncoderLayer
from captionlab.models.layers.two_way import TwoWay
from captionlab.models.lstm_a import LstmA
from captionlab.models.nic import Nic
from captionlab.models.up_down import UpDown

BASELINES = {"show_and_tell": Nic, "att2in": Att2in, "adaptive": Adaptive, "lstm_a": LstmA, "up_down": UpDown}
_CLASSES, _NAME_WIDTH = 100, 64  # room for a detector's class numbers; the length of a name's vector


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-4)


def relative_geometry(boxes: Tensor, signed: bool = False) -> Tensor:
    """[images, i, j, 4] Equation 4. Its absolute values make left and right alike; `signed` is our extension."""
    centre, size = centre_and_size(boxes)
    offset = (centre[:, :, None] - centre[:, None]) / size[:, :, None]  # (x_i - x_j) / w_i, (y_i - y_j) / h_i
    distance = offset.sign() * offset.abs().log1p() if signed else offset.abs().clamp(min=1e-3).log()
    return torch.cat([distance, (size[:, :, None] / size[:, None]).log()], -1)


class GeometricLayer(nn.Module):
    """An encoder layer whose attention is G_ij exp(A_ij), normalised over j. With `geometry="none"`, G is 1."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float, geometry: str) -> None:
        super().__init__()
        self.geometry, self.block = geometry, EncoderLayer(width, heads, inner, dropout)
        if geometry != "none":
            self.w_g = nn.Linear(64, heads)

    def weights(self, boxes: Tensor) -> Tensor:
        """[images, heads, i, j] G, equation 5."""
        if self.geometry == "none":
            return boxes.new_ones(len(boxes), 1, boxes.shape[1], boxes.shape[1])
        rates = 100 / 1000 ** (torch.arange(8, device=boxes.device) / 8)
        angles = (relative_geometry(boxes, self.geometry == "signed")[..., None] * rates).flatten(3)
        return self.w_g(torch.cat([angles.sin(), angles.cos()], -1)).float().relu().permute(0, 3, 1, 2)

    def forward(self, x: Tensor, boxes: Tensor, real: Tensor) -> Tensor:
        bias = self.weights(boxes).clamp(min=1e-6).log() + real.float().log()[:, None, None]
        return self.block(x, bias)  # equations 6 and 7, since softmax(A + ln G) is G exp(A) normalised


class Direction(Recurrent):
    """Our reading of the paper's "LSTM with attention": Luong's, fed its own last output."""

    def __init__(self, words: int, channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(words, width), Dropout(dropout))
        self.first_state, self.w_a = Linear(channels, width), Linear(channels, width, bias=False)
        self.from_word, self.from_states = Linear(width, 4 * width), Linear(2 * width, 4 * width, bias=False)
        self.w_c = Linear(channels + width, width)
        self.output = nn.Sequential(Dropout(dropout), Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        keys = self.w_a(images["grid"])
        h = self.first_state(images["pooled"]).float().tanh()
        return {
            "rows": images["grid"].to(keys.dtype),
            "keys": keys,
            "padding": images["real"].float().log(),
            "h": h,
        }

    def start(self, memory: Tensors) -> Tensors:
        return {"h": memory["h"], "c": torch.zeros_like(memory["h"]), "o": torch.zeros_like(memory["h"])}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids))

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        h, c = lstm(x + self.from_states(torch.cat([state["o"], state["h"]], 1)), state["c"])
        scores = weighted_rows(h, memory["keys"].mT, captions)  # h . W_a f(i)
        alpha = (scores + memory["padding"][captions.owner]).softmax(1)
        o = self.w_c(torch.cat([weighted_rows(alpha, memory["rows"], captions).float(), h], 1)).float().tanh()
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
        reads = {
            "detections": ("grid", "boxes", "labels", "scores"),
            "pair": ("grid", "pair_boxes"),
            "names": ("pair_names", "pair_boxes"),
        }
        check_choice("source", source, reads)
        check_choice("geometry", geometry, ["unsigned", "signed", "none"])
        check_choice("decoder", decoder, ["two_way", "forward", *BASELINES])
        self.inputs, self.source, self.objects, self.coordinates = reads[source], source, objects, coordinates
        if source == "names":
            self.register_buffer("name_vectors", torch.randn(words, _NAME_WIDTH))  # frozen, as an encoder is
        channels = (_NAME_WIDTH if source == "names" else channels) + 4 * coordinates
        channels *= 1 if source == "detections" else 2
        attributes = {"attributes": _CLASSES if source == "detections" else channels} if decoder == "lstm_a" else {}

        self.layers = nn.ModuleList(GeometricLayer(width, heads, inner, dropout, geometry) for _ in range(layers))
        if layers:
            self.project = nn.Sequential(Linear(channels, width), nn.ReLU(), Dropout(dropout))
            self.norm, channels = nn.LayerNorm(width), width
        kind, directions = BASELINES.get(decoder, Direction), 1 + (decoder == "two_way")
        self.decoders = nn.ModuleList(
            kind(words, channels, width=width, dropout=dropout, **attributes) for _ in range(directions)
        )

    def find_objects(self, images: Tensors) -> tuple[Tensor, Tensor, Tensor]:
        """Each object's features and box, and whether it is real or padding."""
        if self.source == "detections":
            boxes, real = best_objects(images["boxes"], images["scores"], self.objects)
        else:
            boxes, real = (
                images["pair_boxes"],
                torch.ones_like(images["pair_boxes"][..., 0], dtype=torch.bool),
            )
        if self.source == "names":
            names = images["pair_names"].long()  # [images, 2, words], padded with START
            rows = (F.embedding(names, self.name_vectors) * (names != START)[..., None]).sum(2)
        else:
            rows = pool_regions(images["grid"], boxes).float()
        if self.coordinates:
            centre, size = centre_and_size(boxes)
            rows = torch.cat([rows, 10 * (centre - 0.5), 10 * (size - 0.5)], -1)  # loud enough among the features
        return rows if self.source == "detections" else by_role(rows), boxes, real

    def encode(self, images: Tensors) -> Tensors:
        rows, boxes, real = self.find_objects(images)
        if self.layers:
            rows = self.project(rows)
            for layer in self.layers:
                rows = layer(rows, boxes, real)
            rows = self.norm(rows)
        pooled = attributes = (rows * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        if self.source == "detections":  # LSTM-A's attributes: the highest confidence in each class
            nothing = images["scores"].new_zeros(len(rows), _CLASSES)
            attributes = nothing.scatter_reduce(1, images["labels"].long(), images["scores"], "amax")
        return {"grid": rows, "real": real, "pooled": pooled, "attributes": attributes}
