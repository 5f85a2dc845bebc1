"""Make a frozen network's vector easier to learn from."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Take each channel's signed square root, then centre and scale by the training photos' statistics.

    Pooled CNN features and class probabilities are positive, mostly small and now and then large. Unlike a
    batch norm this uses running statistics in training too, so a photo's result never hangs on its batch alone.
    """

    seen: Tensor
    mean: Tensor
    square: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("seen", torch.zeros((), dtype=torch.long))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("square", torch.ones(channels))

    def forward(self, x: Tensor) -> Tensor:
        x = x.abs().sqrt().copysign(x)
        if self.training:
            self.seen += len(x)
            self.mean.lerp_(x.mean(0), len(x) / self.seen)
            self.square.lerp_(x.square().mean(0), len(x) / self.seen)
        return (x - self.mean) / (2 * ((self.square - self.mean**2).mean() + 1e-4).sqrt())
