"""Al-Malla, Jafar and Ghneim, "Image captioning model using attention and object features to mimic human
image understanding", Journal of Big Data 9, 2022. doi 10.1186/s40537-022-00571-w

A CNN gives one row of features for each cell of the photo. A detector's boxes, sorted by an importance
factor, are flattened into one more row. A GRU attends over all the rows and writes the caption.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.errors import check_choice
from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, gru, lstm, zeros
from captionlab.models.layers.standardise import Standardise

THRESHOLD = 0.25
"""The least confidence of a detection, as in the authors' code."""


def object_row(boxes: Tensor, labels: Tensor, scores: Tensor, length: int, importance: bool) -> Tensor:
    """[images, length] Each object's (x, y, w, h, class, confidence, importance), end to end, then zeros.

    Without `importance`, objects have six numbers and stay in the detector's order.
    """
    left, top, right, bottom = boxes.unbind(-1)  # each [images, objects]
    x, y = (left + right) / 2, (top + bottom) / 2
    w, h = right - left, bottom - top
    factor = scores * w * h  # equation 2
    objects = torch.stack([x, y, w, h, labels, scores, factor], -1)  # [images, objects, 7]
    objects = objects * (scores >= THRESHOLD)[..., None]
    if importance:
        most_important_first = objects[..., 6:].argsort(dim=1, descending=True, stable=True)
        objects = objects.take_along_dim(most_important_first, 1)
    else:
        objects = objects[..., :6]
    row = objects[:, : length // objects.shape[2]].flatten(1)  # whole objects only: 292 of them in 2048
    return F.pad(row, (0, length - row.shape[1]))


class ObjectFeatures(Recurrent):
    """`objects` picks the paper's system: "none", "plain" (no importance factor) or "importance".

    `forgetful` is the released code's cell, an LSTM that restarts from zero at every word, in place of the
    paper's GRU. The paper has no dropout, and does not `standardise` the CNN's features.
    """

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 512,
        embedding: int = 256,
        attention: int = 512,
        objects: str = "importance",
        forgetful: bool = False,
        dropout: float = 0.0,
        standardise: bool = False,
    ) -> None:
        super().__init__()
        check_choice("objects", objects, ["none", "plain", "importance"])
        self.objects = objects
        self.forgetful = forgetful
        self.width = width
        self.inputs = ("grid",) if objects == "none" else ("grid", "boxes", "labels", "scores")
        self.standardise = Standardise(channels) if standardise else nn.Identity()
        self.project = nn.Sequential(nn.Linear(channels, embedding), nn.ReLU(), nn.Dropout(dropout))
        self.attention = AdditiveAttention(embedding, width, attention)
        self.embed = nn.Sequential(nn.Embedding(words, embedding), nn.Dropout(dropout))
        gates = (4 if forgetful else 3) * width
        self.from_word = nn.Linear(embedding, gates)
        self.from_context = nn.Linear(embedding, gates, bias=False)
        if not forgetful:
            self.from_state = nn.Linear(width, gates)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, width), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        rows = self.project(self.standardise(images["grid"]))  # [images, cells, embedding]
        if self.objects != "none":
            channels, importance = images["grid"].shape[2], self.objects == "importance"
            row = object_row(images["boxes"], images["labels"], images["scores"], channels, importance)
            rows = torch.cat([rows, self.project(row)[:, None]], 1)  # [images, cells + 1, embedding]
        return self.attention.remember(rows)

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "h")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids))  # W_y E y_{t-1}

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        h = state["h"]  # [captions, width]
        z, alpha = self.attention(h, memory, captions)  # [captions, embedding], [captions, rows]
        from_input = x + self.from_context(z)  # W [z_t ; E y_{t-1}]
        if self.forgetful:
            h, _ = lstm(from_input, torch.zeros_like(h))
        else:
            h = gru(from_input, self.from_state(h), h)
        return h, {"h": h, "attention": alpha}
