"""Xu et al., "Show, Attend and Tell: Neural Image Caption Generation with Visual Attention", ICML 2015.

Before each word an LSTM attends over the image's cells, and a gate scales what it takes from them. This is
the soft form, without the paper's penalty on cells that go unattended.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.standardise import Standardise


class SoftAttention(Recurrent):
    inputs = ("grid",)

    def __init__(self, words: int, channels: int, width: int = 512, attention: int = 512, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Sequential(Standardise(channels), nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.first_state = nn.Linear(width, 2 * width)
        self.attention = AdditiveAttention(width, width, attention)
        self.beta = nn.Linear(width, 1)
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.from_word = nn.Linear(width, 4 * width)
        self.from_context_and_state = nn.Linear(2 * width, 4 * width, bias=False)
        self.deep_output = nn.Linear(3 * width, width)
        self.output = nn.Sequential(nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        return self.attention.remember(self.project(images["grid"]))

    def start(self, memory: Tensors) -> Tensors:
        h, c = self.first_state(memory["rows"].mean(1)).tanh().chunk(2, 1)
        return {"h": h, "c": c}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        word = self.embed(tokens.ids)
        return torch.cat([word, self.from_word(word)], 1)

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        word, gates = x.split([self.width, 4 * self.width], 1)
        z, alpha = self.attention(state["h"], memory, captions)
        z = self.beta(state["h"]).sigmoid() * z
        h, c = lstm(gates + self.from_context_and_state(torch.cat([z, state["h"]], 1)), state["c"])
        return self.deep_output(torch.cat([word, h, z], 1)), {"h": h, "c": c, "attention": alpha}
