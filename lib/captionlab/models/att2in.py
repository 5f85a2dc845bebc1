"""Rennie et al., "Self-critical Sequence Training for Image Captioning", CVPR 2017: its Att2in model.

An LSTM attends to the image before each word, and what it takes enters only the cell's candidate, never its
gates. The paper's "SCST" is this model after self-critical training, which `engine/captioning.py` does for any model.
"""

import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm, zeros


class Att2in(Recurrent):
    """The candidate is a tanh, where the paper's is a maxout."""

    inputs = ("grid",)

    def __init__(self, words: int, channels: int, width: int = 512, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.attention = AdditiveAttention(width, width, width)
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.from_word = nn.Linear(width, 4 * width)
        self.from_state = nn.Linear(width, 4 * width, bias=False)
        self.from_context = nn.Linear(width, width, bias=False)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        return self.attention.remember(self.project(images["grid"]), images.get("mask"))

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "h", "c")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids))

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        z, alpha = self.attention(state["h"], memory, captions)
        candidate_only = F.pad(self.from_context(z), (2 * self.width, self.width))  # the gates are i, f, g, o
        h, c = lstm(x + self.from_state(state["h"]) + candidate_only, state["c"])
        return h, {"h": h, "c": c, "attention": alpha}
