"""Lu, Xiong, Parikh and Socher, "Knowing When to Look: Adaptive Attention via a Visual Sentinel for Image
Captioning", CVPR 2017.

Beside the image's rows, attention may choose a sentinel drawn from the LSTM's memory. So for a word like "of"
the model need not look at the image at all.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention, weighted_rows
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.linear import Linear
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm, zeros


class Adaptive(Recurrent):
    inputs = ("grid", "pooled")

    def __init__(self, words: int, channels: int, width: int = 512, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.project_rows = nn.Sequential(Linear(channels, width), nn.ReLU(), Dropout(dropout))
        self.project_image = nn.Sequential(Linear(channels, width), nn.ReLU(), Dropout(dropout))
        self.embed = nn.Sequential(nn.Embedding(words, width), Dropout(dropout))
        self.from_word = Linear(width, 5 * width)  # the LSTM's four gates, and the sentinel's
        self.from_image, self.from_state = (Linear(width, 5 * width, bias=False) for _ in range(2))
        self.attention, self.w_s = AdditiveAttention(width, width, width), Linear(width, width)
        self.output = nn.Sequential(Dropout(dropout), Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        memory = self.attention.remember(self.project_rows(images["grid"]), images.get("real"))
        return {**memory, "image": self.from_image(self.project_image(images["pooled"]))}

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "h", "c")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids)) + memory["image"].index_select(0, tokens.image)

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        gates, g = (x + self.from_state(state["h"])).split([4 * self.width, self.width], 1)
        h, c = lstm(gates, state["c"])
        sentinel = g.float().sigmoid() * c.tanh()
        own_row = Groups.of(torch.arange(len(h), device=h.device), len(h))
        e_sentinel = self.attention.scores(h, {"keys": 2 * self.w_s(sentinel)[:, None]}, own_row)
        weights = torch.cat([self.attention.scores(h, memory, captions), e_sentinel], 1).softmax(1)
        alpha, beta = weights[:, :-1], weights[:, -1:]
        context = weighted_rows(alpha, memory["rows"], captions) + beta * sentinel
        return context + h, {"h": h, "c": c, "attention": alpha}
