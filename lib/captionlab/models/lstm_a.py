"""Yao, Pan, Li, Qiu and Mei, "Boosting Image Captioning with Attributes" (LSTM-A), ICCV 2017: its A5 form.

Show and Tell's LSTM reads the image once at the start, and a vector of attributes beside every word.
"""

from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Tokens
from captionlab.models.layers.standardise import Standardise
from captionlab.models.nic import Nic


class LstmA(Nic):
    inputs = ("pooled", "attributes")

    def __init__(
        self,
        words: int,
        channels: int,
        attributes: int,
        width: int = 512,
        dropout: float = 0.5,
        standardise: bool = True,
    ) -> None:
        super().__init__(words, channels, width, dropout, standardise=standardise)
        self.project_attributes = nn.Sequential(
            Standardise(attributes) if standardise else nn.Identity(),
            nn.Linear(attributes, width),
            nn.Dropout(dropout),
        )

    def encode(self, images: Tensors) -> Tensors:
        return {**super().encode(images), "attributes": self.project_attributes(images["attributes"])}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_input(self.embed(tokens.ids) + tokens.of_image(memory["attributes"]))
