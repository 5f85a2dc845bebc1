"""Zhao and Li, image semantic description from multiple features, Journal of Computer Applications 41(6), 2021.
doi 10.11772/j.issn.1001-9081.2020091439

An SSD's class scores are pooled into an attribute vector, which joins each word in a text LSTM. A multimodal
LSTM adds the ResNet's vector. One such stack writes forward and another backward; the likelier sentence wins.
"""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm, zeros
from captionlab.models.layers.standardise import Standardise
from captionlab.models.layers.two_way import TwoWay


class Direction(Recurrent):
    """A T-LSTM under an M-LSTM, with its own embedding and output layer."""

    def __init__(self, words: int, attributes: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.embed = nn.Sequential(nn.Embedding(words, width), nn.Dropout(dropout))
        self.f_v = nn.Linear(width + attributes, width)
        self.text_from_input = nn.Linear(width, 4 * width)
        self.text_from_state = nn.Linear(width, 4 * width, bias=False)
        self.multimodal_from_image = nn.Linear(width, 4 * width)
        self.multimodal_from_states = nn.Linear(2 * width, 4 * width, bias=False)
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Dropout(dropout), nn.Linear(width, words))
        # The norm and these two gains are ours. Without them a word's signal fades through the two LSTMs, and
        # the first epochs go on regaining it.
        self.text_from_input.weight.data *= 3
        self.multimodal_from_states.weight.data[:, :width] *= 6

    def encode(self, images: Tensors) -> Tensors:
        return {**images, "image": self.multimodal_from_image(images["image"])}

    def start(self, memory: Tensors) -> Tensors:
        return zeros(memory, self.width, "a", "a_cell", "m", "m_cell")

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        x = self.embed(tokens.ids)  # [tokens, width]
        v = self.f_v(torch.cat([x, tokens.of_image(memory["attributes"])], 1))  # V_t = f_v([x_t ; V_att])
        return torch.cat([self.text_from_input(v), tokens.of_image(memory["image"])], 1)  # [tokens, 2 x 4 x width]

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        from_word, from_image = x.chunk(2, 1)  # the image is supplied at every step
        text_gates = from_word + self.text_from_state(state["a"])
        a, a_cell = lstm(text_gates, state["a_cell"])  # a_t = T-LSTM(V_t, a_{t-1})
        multimodal_gates = from_image + self.multimodal_from_states(torch.cat([a, state["m"]], 1))
        m, m_cell = lstm(multimodal_gates, state["m_cell"])  # m_t = M-LSTM([a_t ; P V_img], m_{t-1})
        return m, {"a": a, "a_cell": a_cell, "m": m, "m_cell": m_cell}


class AttributeBilstm(TwoWay):
    """`attributes` is the length of V_att; 0 gives the paper's model without attributes. P is our reading."""

    def __init__(
        self,
        words: int,
        channels: int,
        attributes: int = 0,
        backward: bool = True,
        width: int = 512,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.inputs = ("pooled", "attributes") if attributes else ("pooled",)
        self.project = nn.Sequential(Standardise(channels), nn.Dropout(dropout), nn.Linear(channels, width))  # P
        self.attributes = nn.Sequential(Standardise(attributes), nn.Dropout(dropout))
        self.decoders = nn.ModuleList(Direction(words, attributes, width, dropout) for _ in range(2 if backward else 1))

    def encode(self, images: Tensors) -> Tensors:
        v_att = self.attributes(images["attributes"]) if "attributes" in self.inputs else images["pooled"][:, :0]
        return {"image": self.project(images["pooled"]), "attributes": v_att}
