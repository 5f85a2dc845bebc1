"""Dropout with cheap masks."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU, drawing the mask is most of dropout's cost, so this cuts four decisions from each draw."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: x.numel()].view(x.shape)
        threshold = round(self.p * 2**16) - 2**15
        return x * uniform.ge_(threshold).to(x.dtype).div_(1 - self.p)
