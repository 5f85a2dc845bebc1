"""Anderson et al., "Bottom-Up and Top-Down Attention for Image Captioning and Visual Question Answering",
CVPR 2018.

One LSTM decides where to look, from the last word and the whole image. A second reads what was attended to
and chooses the next word.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm, zeros


class UpDown(Recurrent):
    """It attends over `grid`: an encoder's cells, or any rows that another model hands it with their mask."""

    inputs: tuple[str, ...] = ("grid", "pooled")

    def __init__(self, words: int, channels: int, width: int = 512, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.project_rows = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.project_image = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.ReLU(), nn.Dropout(dropout))
        self.from_word = nn.Linear(width, 4 * width)
        self.from_image = nn.Linear(width, 4 * width, bias=False)
        self.from_states = nn.Linear(2 * width, 4 * width, bias=False)
        self.attention = AdditiveAttention(width, width, width)
        self.language_gates = nn.Linear(3 * width, 4 * width)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def encode(self, images: Tensors) -> Tensors:
        memory = self.attention.remember(self.project_rows(images["grid"]), images.get("mask"))
        return {**memory, "image": self.from_image(self.project_image(images["pooled"]))}

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "h1", "c1", "h2", "c2")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.embed(tokens.ids)) + tokens.of_image(memory["image"])

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        h1, c1 = lstm(x + self.from_states(torch.cat([state["h2"], state["h1"]], 1)), state["c1"])  # the attention LSTM
        z, alpha = self.attention(h1, memory, captions)
        h2, c2 = lstm(self.language_gates(torch.cat([z, h1, state["h2"]], 1)), state["c2"])
        return h2, {"h1": h1, "c1": c1, "h2": h2, "c2": c2, "attention": alpha}
