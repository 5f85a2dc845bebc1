"""Vaswani et al., "Attention Is All You Need", NeurIPS 2017, with an image's cells as the source sentence.

An encoder lets the cells attend to one another. A decoder attends to the words so far and to the cells.
Each block is normalised on its way in.
"""

from torch import Tensor, nn

from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Tokens
from captionlab.models.layers.transformer import Decoder, EncoderLayer


class Transformer(Captioner):
    inputs = ("grid",)

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 512,
        heads: int = 8,
        encoder_layers: int = 3,
        decoder_layers: int = 3,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(channels, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            *(EncoderLayer(width, heads, 4 * width, dropout) for _ in range(encoder_layers)),
            nn.LayerNorm(width),
        )
        self.decoder = Decoder(words, width, heads, 4 * width, decoder_layers, dropout, pre_norm=True, sources=1)
        self.output = nn.Linear(width, words)

    def encode(self, images: Tensors) -> Tensors:
        return self.decoder.remember([self.encoder(images["grid"])])

    def start(self, memory: Tensors) -> Tensors:
        return {}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        return self.decoder(tokens, memory, state)
