"""Mao et al., "Deep Captioning with Multimodal Recurrent Neural Networks" (m-RNN), ICLR 2015.

A plain recurrent layer reads the words and never sees the image. A multimodal layer then adds the word, the
recurrent state and the image, and chooses the next word.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, zeros
from captionlab.models.layers.standardise import Standardise


class MRnn(Recurrent):
    inputs = ("pooled",)

    def __init__(self, words: int, channels: int, width: int = 256, dropout: float = 0.5) -> None:
        super().__init__()
        self.width = width
        self.embed = nn.Sequential(nn.Embedding(words, width // 2), nn.Linear(width // 2, width), nn.Dropout(dropout))
        self.u_r = nn.Linear(width, width)
        self.v_w = nn.Linear(width, 2 * width)
        self.v_r = nn.Linear(width, 2 * width, bias=False)
        self.v_i = nn.Sequential(Standardise(channels), nn.Dropout(dropout), nn.Linear(channels, 2 * width, bias=False))
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(2 * width, words))

    def encode(self, images: Tensors) -> Tensors:
        return {"image": self.v_i(images["pooled"])}

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "r")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        w = self.embed(tokens.ids)
        return torch.cat([w, self.v_w(w) + tokens.of_image(memory["image"])], 1)

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        w, word_and_image = x.split([self.width, 2 * self.width], 1)
        r = (self.u_r(state["r"]) + w).relu()
        return 1.7159 * (2 / 3 * (word_and_image + self.v_r(r))).tanh(), {"r": r}  # the paper's scaled tanh
