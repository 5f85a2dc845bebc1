"""Osman, Shalaby, Soliman and Elsayed, "Ar-CM-ViMETA: Arabic Image Captioning based on Concept Model and
Vision-based Multi-Encoder Transformer Architecture", Int. Arab J. Information Technology, 2024.

Training photos are clustered into concepts, and a photo is described by how near it is to each. That vector
and the photo's embedding each get a ViT-style encoder, and the decoder attends to each encoder in turn.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.errors import CaptionlabError, check_choice
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Tokens
from captionlab.models.layers.transformer import Decoder, EncoderLayer


def concept_vector(embeddings: Tensor, centres: Tensor, temperature: float) -> Tensor:
    """[images, concepts] c_k = softmax_k(cos(e, mu_k) / tau). The paper does not say how c is made."""
    with torch.autocast(embeddings.device.type, enabled=False):  # a small tau would magnify bfloat16's rounding
        cosines = F.normalize(embeddings.float()) @ F.normalize(centres).T  # [images, concepts]
        return (cosines / temperature).softmax(1)


class ConceptVector(nn.Module):
    """One token for the whole vector. `shuffled` turns each photo's vector by an arbitrary number of places.

    That control keeps the encoder and the vectors' shape, but no place means the same in two photos.
    """

    reads = "pooled"
    centres: Tensor

    def __init__(self, centres: Tensor, temperature: float, width: int, shuffled: bool = False) -> None:
        super().__init__()
        self.register_buffer("centres", centres, persistent=False)
        self.temperature = temperature
        self.shuffled = shuffled
        self.project = nn.Linear(len(centres), width)

    def vector(self, embeddings: Tensor) -> Tensor:
        c = concept_vector(embeddings, self.centres, self.temperature)
        if not self.shuffled:
            return c
        turn = embeddings.half().view(torch.int16).sum(1, keepdim=True)  # a checksum of the photo's embedding
        return c.gather(1, (torch.arange(c.shape[1], device=c.device) + turn) % c.shape[1])

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.project(self.vector(embeddings))[:, None]  # [images, 1, width]


class ConceptTokens(ConceptVector):
    """One token a concept: c_k times that concept's embedding, which is its column of the projection."""

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.vector(embeddings)[..., None] * self.project.weight.T + self.project.bias


class ImageTokens(nn.Module):
    """The photo's embedding as one token (`pooled`), or one token a cell (`grid`)."""

    def __init__(self, reads: str, channels: int, width: int) -> None:
        super().__init__()
        self.reads = reads
        self.project = nn.Linear(channels, width)

    def forward(self, features: Tensor) -> Tensor:
        return self.project(features if features.ndim == 3 else features[:, None])  # [images, tokens, width]


class Vimeta(Captioner):
    """`encoders` lists what each of the M encoders reads, in the order in which the decoder attends to them.

    The paper's are "concepts" and "embedding", one token each. "shuffled_concepts" is a control, and
    "concept_tokens" and "cells" give attention more than one token to choose from. Without `vit_style`, the
    encoders are the original transformer's: ReLU, and normalised after each block.
    """

    def __init__(
        self,
        words: int,
        channels: int,
        centres: Tensor | None = None,
        encoders: Sequence[str] = ("concepts", "embedding"),
        vit_style: bool = True,
        temperature: float = 0.05,
        width: int = 512,
        inner: int = 2048,
        layers: int = 3,
        heads: int = 8,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.reads: list[str] = []
        self.encoders = nn.ModuleList()
        for name in encoders:
            tokens = _tokens(name, channels, centres, temperature, width)
            activation = F.gelu if vit_style else F.relu
            stack = (EncoderLayer(width, heads, inner, dropout, vit_style, activation) for _ in range(layers))
            final_norm = nn.LayerNorm(width) if vit_style else nn.Identity()
            self.encoders.append(nn.Sequential(tokens, nn.Dropout(dropout), *stack, final_norm))
            self.reads.append(tokens.reads)
        self.inputs = tuple(dict.fromkeys(self.reads))
        self.decoder = Decoder(words, width, heads, inner, layers, dropout, pre_norm=False, sources=len(encoders))
        self.output = nn.Linear(width, words)

    def encode(self, images: Tensors) -> Tensors:
        encoded = [encoder(images[name]) for encoder, name in zip(self.encoders, self.reads, strict=True)]
        return self.decoder.remember(encoded)  # M_1 and M_2, each [images, tokens, width]

    def start(self, memory: Tensors) -> Tensors:
        return {}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        return self.decoder(tokens, memory, state)


def _tokens(
    name: str, channels: int, centres: Tensor | None, temperature: float, width: int
) -> ConceptVector | ImageTokens:
    check_choice("encoder input", name, ["concepts", "shuffled_concepts", "concept_tokens", "embedding", "cells"])
    if name in ("embedding", "cells"):
        return ImageTokens("pooled" if name == "embedding" else "grid", channels, width)
    if centres is None:
        raise CaptionlabError(f"An encoder of {name} needs a run that names `concepts`.")
    kind = ConceptTokens if name == "concept_tokens" else ConceptVector
    return kind(centres, temperature, width, shuffled=name == "shuffled_concepts")
