"""Gan, Gan, He, Gao and Deng, "StyleNet: Generating Attractive Visual Captions with Styles", CVPR 2017.

NIC with a factored LSTM. It learns a style from text alone: in training, a styled caption gets noise in place
of its image. Without the factors it is that paper's fine-tuned and multi-task baselines.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.factored import Factored
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.standardise import Standardise


class Stylenet(Recurrent):
    """The published cell has h = o * c. Without `squash`, so has this one."""

    inputs = ("pooled", "voice")
    controls = ("voice",)

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 512,
        dropout: float = 0.5,
        factored: bool = True,
        squash: bool = True,
    ) -> None:
        super().__init__()
        self.squash = squash
        self.project = nn.Sequential(
            Standardise(channels), nn.Linear(channels, width), nn.LayerNorm(width), nn.Dropout(dropout)
        )
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.from_input = Factored(width, width, factored)
        self.from_state = nn.Linear(width, 4 * width)
        self.from_state.bias.data.chunk(4)[1].fill_(2)  # an open forget gate, or the image fades at once
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        return {"image": self.project(images["pooled"])}

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        image, voice = memory["image"][captions.owner], controls["voice"]
        if self.training:
            image = image.where(voice[:, None] == 0, torch.randn_like(image))
        return {**self._cell(self.from_input(image, voice), torch.zeros_like(image)), "voice": voice}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        return super().forward(tokens, {"voice": state["voice"]}, state)

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_input(self.embed(tokens.ids), memory["voice"][tokens.caption])

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        next_state = self._cell(x + self.from_state(state["h"]), state["c"])
        return next_state["h"], {**state, **next_state}

    def _cell(self, gates: Tensor, c: Tensor) -> Tensors:
        h, c = lstm(gates, c)
        return {"h": h if self.squash else gates.chunk(4, 1)[3].sigmoid() * c, "c": c}
