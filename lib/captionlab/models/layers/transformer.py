"""Transformer encoder and decoder stacks, with cached keys and values."""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups, Tokens


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """[..., width] Sines on the even channels and cosines on the odd ones."""
    angles = positions[..., None] * 10_000 ** -(torch.arange(0, width, 2, device=positions.device) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


class Attention(nn.Module):
    """Multi-head attention: softmax(Q K' / sqrt(d) + bias) V, with the heads joined and multiplied by W_O."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.out = nn.Linear(width, width)

    def project(self, x: Tensor, groups: Groups | None = None) -> tuple[Tensor, Tensor]:
        """Keys and values, [groups, heads, length, width / heads]."""
        return self._split(self.key(x), groups), self._split(self.value(x), groups)

    def forward(
        self,
        x: Tensor,
        keys: Tensor,
        values: Tensor,
        groups: Groups | None = None,
        bias: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """`x` is [groups, length, width], or [rows, width] with `groups` saying whose keys each row sees."""
        queries = self._split(self.query(x), groups)  # [groups, heads, length, width / heads]
        scores = queries @ keys.mT / math.sqrt(keys.shape[-1])  # [groups, heads, length, keys]
        weights = (scores if bias is None else scores + bias).softmax(-1)
        mixed = (weights @ values).transpose(1, 2).flatten(2)  # [groups, length, width]
        return self.out(mixed if groups is None else groups.collect(mixed)), weights

    def _split(self, x: Tensor, groups: Groups | None) -> Tensor:
        x = x if groups is None else groups.spread(x)
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()


class Residual(nn.Module):
    """x + f(LN x) as in ViT, or LN(x + f(x)) as in the original transformer."""

    def __init__(self, width: int, dropout: float, pre_norm: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(dropout)
        self.pre_norm = pre_norm

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.pre_norm else x

    def forward(self, x: Tensor, change: Tensor) -> Tensor:
        x = x + self.drop(change)
        return x if self.pre_norm else self.norm(x)


class FeedForward(nn.Module):
    def __init__(
        self, width: int, inner: int, dropout: float, pre_norm: bool, activation: Callable[[Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.widen = nn.Linear(width, inner)
        self.narrow = nn.Linear(inner, width)
        self.activation = activation
        self.residual = Residual(width, dropout, pre_norm)

    def forward(self, x: Tensor) -> Tensor:
        return self.residual(x, self.narrow(self.activation(self.widen(self.residual.enter(x)))))


class EncoderLayer(nn.Module):
    def __init__(
        self,
        width: int,
        heads: int,
        inner: int,
        dropout: float,
        pre_norm: bool = True,
        activation: Callable[[Tensor], Tensor] = F.relu,
    ) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.residual = Residual(width, dropout, pre_norm)
        self.feed_forward = FeedForward(width, inner, dropout, pre_norm, activation)

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        x = x.float()  # the residual stream stays in full precision
        y = self.residual.enter(x)
        keys, values = self.attention.project(y)
        attended, _ = self.attention(y, keys, values, bias=bias)
        return self.feed_forward(self.residual(x, attended))


class SelfAttentionBlock(nn.Module):
    """Each word attends to the words up to itself. `past` holds the keys and values of those already read."""

    def __init__(self, width: int, heads: int, dropout: float, pre_norm: bool) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.residual = Residual(width, dropout, pre_norm)

    def forward(self, x: Tensor, tokens: Tokens, past: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        y = self.residual.enter(x)
        keys, values = self.attention.project(y, tokens.by_caption)
        if past:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        new, known = len(tokens.sizes), keys.shape[2]
        causal_mask = keys.new_full((new, known), -torch.inf).triu(known - new + 1) if new > 1 else None
        attended, _ = self.attention(y, keys, values, tokens.by_caption, causal_mask)
        return self.residual(x, attended), keys, values


class CrossAttentionBlock(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float, pre_norm: bool) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.residual = Residual(width, dropout, pre_norm)

    def forward(self, x: Tensor, tokens: Tokens, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        attended, weights = self.attention(self.residual.enter(x), keys, values, tokens.by_image)
        return self.residual(x, attended), weights


class Decoder(nn.Module):
    """In each layer: causal self-attention, one cross-attention for each of `sources` encoders, feed-forward."""

    def __init__(
        self,
        words: int,
        width: int,
        heads: int,
        inner: int,
        layers: int,
        dropout: float,
        pre_norm: bool,
        sources: int,
    ) -> None:
        super().__init__()
        self.sources = sources
        self.embedding = nn.Embedding(words, width)
        self.drop = nn.Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        self.selves = nn.ModuleList(SelfAttentionBlock(width, heads, dropout, pre_norm) for _ in range(layers))
        self.crosses = nn.ModuleList(
            CrossAttentionBlock(width, heads, dropout, pre_norm) for _ in range(layers * sources)
        )
        self.feed_forwards = nn.ModuleList(FeedForward(width, inner, dropout, pre_norm, F.relu) for _ in range(layers))
        self.norm = nn.LayerNorm(width) if pre_norm else nn.Identity()

    def remember(self, sources: Sequence[Tensor]) -> Tensors:
        """Every cross-attention's keys and values, once an image."""
        memory = {}
        for index, cross in enumerate(self.crosses):
            assert isinstance(cross, CrossAttentionBlock)
            memory[f"keys{index}"], memory[f"values{index}"] = cross.attention.project(sources[index % self.sources])
        return memory

    def forward(
        self, tokens: Tokens, memory: Tensors, state: Tensors, words: Tensor | None = None
    ) -> tuple[Tensor, Tensors]:
        """The state holds each layer's keys and values for the words so far. It starts without them.

        `words` [tokens, width] is for a model that embeds its own, and builds this with no words.
        """
        width = self.embedding.embedding_dim
        past_length = state["keys0"].shape[2] if "keys0" in state else 0
        positions = sinusoids(past_length + torch.arange(len(tokens.sizes), device=tokens.ids.device), width)
        words = self.embedding(tokens.ids) * width**0.5 if words is None else words
        x = self.drop(words + positions[tokens.step])  # [tokens, width]

        next_state, longest = {}, tokens.sizes[-1]  # only the longest captions reach the last step
        for layer, feed_forward in enumerate(self.feed_forwards):
            past = [state[f"keys{layer}"], state[f"values{layer}"]] if past_length else []
            x, keys, values = self.selves[layer](x, tokens, past)
            next_state[f"keys{layer}"] = keys[:longest]
            next_state[f"values{layer}"] = values[:longest]
            for index in range(layer * self.sources, (layer + 1) * self.sources):
                x, weights = self.crosses[index](x, tokens, memory[f"keys{index}"], memory[f"values{index}"])
            x = feed_forward(x)
        next_state["attention"] = tokens.by_image.collect(weights.detach().mean(1))[-longest:]
        return self.norm(x), next_state
