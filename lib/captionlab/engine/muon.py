"""Muon (Jordan et al., 2024): momentum, with the singular values of each update evened out.

`torch.optim.Muon` gives the same steps, but always multiplies in bfloat16, which takes twenty times as long as
float32 on a CPU without instructions for it. This one multiplies in `hardware.precision()`.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from captionlab.hardware import precision

_MOMENTUM = 0.95


def _evened_out(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps. Each maps a singular value s to 3.4445 s - 4.775 s^3 + 2.0315 s^5, toward 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _evened_out(matrix.T).T
    x = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        square = x @ x.T  # [rows, rows]
        x = x.addmm(square.addmm(square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """For matrices only. A step is scaled to the size of AdamW's, so that the two share one rate."""

    def __init__(self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            if not self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight.grad)
            mean = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _evened_out(weight.grad.lerp(mean, _MOMENTUM).to(precision()))  # Nesterov's look ahead
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction, alpha=group["lr"] * (0.2 * math.sqrt(max(weight.shape))))
