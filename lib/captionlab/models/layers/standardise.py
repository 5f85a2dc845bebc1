"""Make a frozen network's features easier to learn from."""

import torch
from torch import Tensor, nn

_PHOTOS = 2000


class Standardise(nn.Module):
    """Take each channel's signed square root, then centre and scale by the training photos' statistics.

    CNN features and class probabilities are positive, mostly small and now and then large. The statistics
    are those of the first photos that training meets, and then stay fixed. No gradient passes through.
    """

    seen: Tensor
    mean: Tensor
    square: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("seen", torch.zeros((), dtype=torch.long))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("square", torch.ones(channels))

    @torch.no_grad()
    def forward(self, x: Tensor) -> Tensor:
        x = x.abs().sqrt_().copysign_(x)
        if self.training and self.seen < _PHOTOS:
            self.seen += len(x)
            self.mean.lerp_(x.flatten(0, -2).mean(0), len(x) / self.seen)
            self.square.lerp_(x.flatten(0, -2).square().mean(0), len(x) / self.seen)
        variance = (self.square - self.mean**2).mean()
        return x.sub_(self.mean).div_(2 * (variance + 1e-4).sqrt())
