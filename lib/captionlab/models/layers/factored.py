"""The input weights of StyleNet's factored LSTM (Gan, Gan, He, Gao and Deng, CVPR 2017)."""

import torch
from torch import Tensor, nn

from captionlab.data.voices import STYLES


class Factored(nn.Module):
    """U S V x for each of an LSTM's four gates. U and V are shared, and each style has its own S.

    With `factored` off it is one plain matrix, and the style makes no difference.
    """

    def __init__(self, inputs: int, width: int, factored: bool = True) -> None:
        super().__init__()
        self.v = nn.Linear(inputs, 4 * width)
        self.v.weight.data *= 3  # its inputs are small, and would at first be drowned by the state's
        identity = torch.eye(width).repeat(4, 1, 1)
        self.u = nn.Parameter(identity.clone()) if factored else None
        # S is kept as its difference from the factual S, so that a style starts from all that has been learned
        self.s = nn.Parameter(identity.clone()) if factored else None
        self.style_factors = nn.ParameterList(torch.zeros_like(identity) for _ in STYLES[1:] if factored)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        v_x = self.v(x)  # [rows, 4 x width]
        if self.u is None or self.s is None:
            return v_x
        v_x = v_x.unflatten(1, (4, -1)).transpose(0, 1)  # [gates, rows, width]
        s_v_x = v_x @ self.s
        for number, factor in enumerate(self.style_factors, 1):
            in_this_style = style == number
            if in_this_style.any():
                s_v_x = s_v_x + (v_x @ factor) * in_this_style[:, None]
        return (s_v_x @ self.u).transpose(0, 1).flatten(1)  # [rows, 4 x width]
