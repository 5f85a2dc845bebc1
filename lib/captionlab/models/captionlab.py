"""Our own model: one small transformer decoder that writes English, Arabic and the two styles.

It attends to a frozen encoder's cells. A vector for the voice is added to every word, so all voices share
every layer and each learns from the others' captions. Its other ingredients are switches for the ablation.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.voices import VOICES
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.linear import Linear
from captionlab.models.layers.objects import best_objects
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.regions import pool_regions
from captionlab.models.layers.standardise import Standardise
from captionlab.models.layers.transformer import Decoder
from captionlab.papers.geometric.model import GeometricLayer


class Captionlab(Captioner):
    """`hidden_cells` and `hidden_words` augment the data: training hides that share of a photo and of a caption.

    `second` is the channels of a second encoder, whose summary is one more row. `objects` adds rows for that
    many detections, which first attend to one another by signed geometry.
    """

    controls = ("voice",)

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 256,
        heads: int = 8,
        inner: int = 768,
        layers: int = 3,
        dropout: float = 0.1,
        hidden_cells: float = 0.0,
        hidden_words: float = 0.0,
        second: int = 0,
        objects: int = 0,
    ) -> None:
        super().__init__()
        self.hidden_cells, self.hidden_words, self.objects = hidden_cells, hidden_words, objects
        self.inputs = ("grid", "pooled", "voice", *["second"] * bool(second), *["boxes", "scores"] * bool(objects))
        self.from_cell, self.from_photo = Linear(channels, width), Linear(channels, width)
        self.from_second = nn.Sequential(Standardise(second), Linear(second, width)) if second else None
        self.geometry = GeometricLayer(width, heads, inner, dropout, "signed") if objects else None
        self.finish = nn.Sequential(nn.LayerNorm(width), Dropout(dropout))
        self.voices = nn.Embedding(len(VOICES), width)
        self.decoder = Decoder(0, width, heads, inner, layers, dropout, pre_norm=True, sources=1)
        self.output = Linear(width, words)  # its rows are also the words' embeddings

    def encode(self, images: Tensors) -> Tensors:
        grid, whole = images["grid"], [self.from_photo(_normalised(images["pooled"]))[:, None]]
        if self.from_second:
            whole.append(self.from_second(images["second"])[:, None])
        if self.geometry:
            boxes, real = best_objects(images["boxes"], images["scores"], self.objects)
            found = self.geometry(self.from_cell(_normalised(pool_regions(grid, boxes))), boxes, real)
            whole.append(found * real[..., None])
        if self.training and self.hidden_cells:
            order = torch.rand(grid.shape[:2], device=grid.device).argsort(1)
            rows = torch.arange(len(grid), device=grid.device)[:, None]
            grid = grid[rows, order[:, round(self.hidden_cells * grid.shape[1]) :]]
        memory = self.decoder.remember([self.finish(torch.cat([self.from_cell(_normalised(grid)), *whole], 1))])
        return {**memory, "photo": whole[0][:, 0]}

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        return {"prompt": self.voices(controls["voice"].long()) + memory["photo"][captions.owner]}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        words = F.embedding(tokens.ids, self.output.weight) * self.output.in_features**0.5  # type: ignore[arg-type, operator]
        if self.training and self.hidden_words:
            words = words * (torch.rand(len(words), 1, device=words.device) >= self.hidden_words)
        vectors, after = self.decoder(tokens, memory, state, words + state["prompt"].index_select(0, tokens.caption))
        return vectors, {**after, "prompt": state["prompt"][: tokens.sizes[-1]]}


def _normalised(features: Tensor) -> Tensor:
    return F.layer_norm(features, features.shape[-1:])
