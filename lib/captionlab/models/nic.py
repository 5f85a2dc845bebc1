"""Vinyals, Toshev, Bengio and Erhan, "Show and Tell: A Neural Image Caption Generator" (NIC), CVPR 2015.

An LSTM reads the image once, as if it were a word before the first, and then the caption.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.standardise import Standardise


class Nic(Recurrent):
    """With `blind` it is shown zeros for every image: the control that any captioner has to beat.

    `standardise` is for a frozen encoder's features. Turn it off when a trained layer makes them.
    """

    inputs: tuple[str, ...] = ("pooled",)

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 512,
        dropout: float = 0.5,
        blind: bool = False,
        standardise: bool = True,
    ) -> None:
        super().__init__()
        self.blind = blind
        self.project = nn.Sequential(
            Standardise(channels) if standardise else nn.Identity(),
            nn.Linear(channels, width),
            nn.LayerNorm(width),
            nn.Dropout(dropout),
        )
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.from_input = nn.Linear(width, 4 * width)
        self.from_input.bias.data.chunk(4)[1].fill_(2)  # an open forget gate, or the image fades at once
        self.from_state = nn.Linear(width, 4 * width, bias=False)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        return {"image": self.project(torch.zeros_like(images["pooled"]) if self.blind else images["pooled"])}

    def start(self, memory: Tensors) -> Tensors:
        h, c = lstm(self.from_input(memory["image"]), torch.zeros_like(memory["image"]))
        return {"h": h, "c": c}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_input(self.embed(tokens.ids))

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        h, c = lstm(x + self.from_state(state["h"]), state["c"])
        return h, {"h": h, "c": c}
