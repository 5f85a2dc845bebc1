"""Lu, Xiong, Parikh and Socher, "Knowing When to Look: Adaptive Attention via a Visual Sentinel for Image
Captioning", CVPR 2017.

Beside the image's rows, attention may choose a sentinel drawn from the LSTM's memory. So for a word like "of"
the model need not look at the image at all.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention, weighted_rows
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm, zeros


class Adaptive(Recurrent):
    inputs = ("grid", "pooled")

    def __init__(self, words: int, channels: int, width: int = 512, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.project_rows = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.project_image = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.from_word = nn.Linear(width, 5 * width)  # the LSTM's four gates, and the sentinel's
        self.from_image = nn.Linear(width, 5 * width, bias=False)
        self.from_state = nn.Linear(width, 5 * width, bias=False)
        self.attention = AdditiveAttention(width, width, width)
        self.w_s = nn.Linear(width, width)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        memory = self.attention.remember(self.project_rows(images["grid"]), images.get("mask"))
        return {**memory, "image": self.from_image(self.project_image(images["pooled"]))}

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "h", "c")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids)) + tokens.of_image(memory["image"])

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        gates, g = (x + self.from_state(state["h"])).split([4 * self.width, self.width], 1)
        h, c = lstm(gates, state["c"])
        sentinel = g.sigmoid() * c.tanh()
        e_sentinel = self.attention.energy(self.w_s(sentinel)[:, None], h)  # [captions, 1]
        weights = torch.cat([self.attention.scores(h, memory, captions), e_sentinel], 1).softmax(1)
        alpha, beta = weights[:, :-1], weights[:, -1:]
        context = weighted_rows(alpha, memory["rows"], captions) + beta * sentinel
        return context + h, {"h": h, "c": c, "attention": alpha}
