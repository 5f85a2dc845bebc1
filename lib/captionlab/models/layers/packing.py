"""Captions of different lengths, laid out so that nothing is computed for padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from captionlab.data.text.vocabulary import END, START


@dataclass(frozen=True)
class Groups:
    """Says which group each row is in: which image a caption describes, or which caption a token is in.

    Attention runs group by group, so that an image's features are never copied for its captions.
    """

    owner: Tensor  # [rows] each row's group
    seat: Tensor  # [rows] each row's place in the grid of groups x seats, flattened
    shape: tuple[int, int]  # groups, and rows in the largest one

    @classmethod
    def of(cls, owner: Tensor, groups: int) -> Groups:
        rank = F.one_hot(owner, groups).cumsum(0).gather(1, owner[:, None])[:, 0] - 1
        seats = int(rank.max()) + 1
        return cls(owner, owner * seats + rank, (groups, seats))

    def first(self, rows: int) -> Groups:
        return Groups(self.owner[:rows], self.seat[:rows], self.shape)

    def of_owner(self, groups: Tensor) -> Tensor:
        """From [groups, ...] to [rows, ...]: each row gets a copy of its group's."""
        return groups.index_select(0, self.owner)

    def spread(self, rows: Tensor, fill: float = 0) -> Tensor:
        """From [rows, ...] to [groups, seats, ...], with `fill` in the empty seats."""
        grid = rows.new_full((self.shape[0] * self.shape[1], *rows.shape[1:]), fill)
        return grid.index_put_((self.seat,), rows).unflatten(0, self.shape)

    def collect(self, grid: Tensor) -> Tensor:
        """From [groups, seats, ...] back to [rows, ...]."""
        return grid.flatten(0, 1).index_select(0, self.seat)


@dataclass(frozen=True)
class Tokens:
    """Every caption's first token, then every second token, and so on. Captions are longest first."""

    ids: Tensor  # [tokens]
    sizes: list[int]  # how many captions reach each step
    captions: Groups  # the image of each caption

    @cached_property
    def caption(self) -> Tensor:
        """[tokens] The caption that each token is in."""
        return torch.cat([torch.arange(size) for size in self.sizes]).to(self.ids.device)

    @cached_property
    def step(self) -> Tensor:
        """[tokens] Each token's place in its caption."""
        return torch.repeat_interleave(torch.tensor(self.sizes)).to(self.ids.device)

    @cached_property
    def image(self) -> Tensor:
        """[tokens] The image that each token describes."""
        return self.captions.owner[self.caption]

    def of_image(self, rows: Tensor) -> Tensor:
        """From [images, ...] to [tokens, ...]: each token gets its image's row."""
        return rows.index_select(0, self.image)

    @cached_property
    def by_caption(self) -> Groups:
        return Groups(self.caption, self.caption * len(self.sizes) + self.step, (self.sizes[0], len(self.sizes)))

    @cached_property
    def by_image(self) -> Groups:
        return self.captions if len(self.sizes) == 1 else Groups.of(self.image, self.captions.shape[0])


def pack(captions: Sequence[Sequence[int]], image: Tensor, images: int) -> tuple[Tokens, Tensor, Tensor]:
    """Lay out captions for teacher forcing: the input tokens, the target after each, and each one's caption."""
    lengths = np.array([len(caption) + 1 for caption in captions])
    order = np.argsort(-lengths, kind="stable")
    padded = np.zeros((lengths.max() + 1, len(captions)), np.int64)  # [steps + 1, captions]
    for column, index in enumerate(order):
        padded[: lengths[index] + 1, column] = [START, *captions[index], END]
    mask = np.arange(lengths.max())[:, None] < lengths[order]  # [steps, captions]
    inputs = torch.from_numpy(padded[:-1][mask]).to(image.device)
    targets = torch.from_numpy(padded[1:][mask]).to(image.device)
    longest_first = torch.from_numpy(order).to(image.device)
    tokens = Tokens(inputs, mask.sum(1).tolist(), Groups.of(image[longest_first], images))
    return tokens, targets, longest_first[tokens.caption]
