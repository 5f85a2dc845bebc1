"""Our own model: one small transformer decoder that writes English, Arabic and the two styles.

It attends to a frozen encoder's cells. A vector for the voice is added to every word, so all voices share
every layer and each learns from the others' captions. Its other ingredients are switches for the ablation.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.voices import VOICES
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.geometry import GeometricLayer
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.regions import best_objects, pool_regions
from captionlab.models.layers.standardise import Standardise
from captionlab.models.layers.transformer import Decoder


class Captionlab(Captioner):
    """`cell_dropout` and `word_dropout` augment the data: training hides that share of a photo and of a caption.

    `second` is the channels of a second encoder, whose summary is one more row. `objects` adds rows for that
    many detections, which first attend to one another by signed geometry.
    """

    controls = ("voice",)
    output: nn.Linear

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 256,
        heads: int = 8,
        inner: int = 768,
        layers: int = 3,
        dropout: float = 0.1,
        cell_dropout: float = 0.0,
        word_dropout: float = 0.0,
        second: int = 0,
        objects: int = 0,
    ) -> None:
        super().__init__()
        self.cell_dropout = cell_dropout
        self.word_dropout = word_dropout
        self.objects = objects
        self.inputs = ("grid", "pooled", "voice")
        if second:
            self.inputs += ("second",)
        if objects:
            self.inputs += ("boxes", "scores")
        self.from_cell = nn.Linear(channels, width)
        self.from_photo = nn.Linear(channels, width)
        self.from_second = nn.Sequential(Standardise(second), nn.Linear(second, width)) if second else None
        self.geometry = GeometricLayer(width, heads, inner, dropout, "signed") if objects else None
        self.finish = nn.Sequential(nn.LayerNorm(width), nn.Dropout(dropout))
        self.voices = nn.Embedding(len(VOICES), width)
        self.decoder = Decoder(0, width, heads, inner, layers, dropout, pre_norm=True, sources=1)
        self.output = nn.Linear(width, words)  # its rows are also the words' embeddings

    def encode(self, images: Tensors) -> Tensors:
        grid = images["grid"]  # [images, cells, channels]
        photo = self.from_photo(_normalised(images["pooled"]))  # [images, width]
        extra_rows = [photo[:, None]]
        if self.from_second:
            extra_rows.append(self.from_second(images["second"])[:, None])
        if self.geometry:
            boxes, mask = best_objects(images["boxes"], images["scores"], self.objects)
            regions = self.from_cell(_normalised(pool_regions(grid, boxes)))  # [images, objects, width]
            extra_rows.append(self.geometry(regions, boxes, mask) * mask[..., None])
        if self.training and self.cell_dropout:
            shuffled = torch.rand(grid.shape[:2], device=grid.device).argsort(1)
            kept = shuffled[:, round(self.cell_dropout * grid.shape[1]) :]
            grid = grid[torch.arange(len(grid), device=grid.device)[:, None], kept]
        rows = torch.cat([self.from_cell(_normalised(grid)), *extra_rows], 1)  # [images, rows, width]
        return {**self.decoder.remember([self.finish(rows)]), "photo": photo}

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        return {"prompt": self.voices(controls["voice"].long()) + memory["photo"][captions.owner]}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        words = F.embedding(tokens.ids, self.output.weight) * self.output.in_features**0.5  # [tokens, width]
        if self.training and self.word_dropout:
            words = words * (torch.rand(len(words), 1, device=words.device) >= self.word_dropout)
        words = words + state["prompt"].index_select(0, tokens.caption)
        hidden, next_state = self.decoder(tokens, memory, state, words)
        return hidden, {**next_state, "prompt": state["prompt"][: tokens.sizes[-1]]}


def _normalised(features: Tensor) -> Tensor:
    return F.layer_norm(features, features.shape[-1:])
