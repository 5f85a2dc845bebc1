"""A dense layer that gives `nn.Linear`'s results and gradients, and is quicker inside a loop over words.

Autograd makes a whole weight gradient at every step of a loop and adds them up, which costs more than the
products themselves. Inside `with looping():` this layer keeps each step's input and output gradient, and
makes the weight gradient once, in one large product. It also casts or packs its weight once for the loop.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _onednn(tensor: Tensor) -> bool:
    """Whether to call oneDNN directly. `F.linear` sends float32 to MKL, which leaves an AMD chip's AVX-512 unused.

    Without AVX-512, MKL is as fast on large products, and several times faster on small ones.
    """
    if not (_AVX512 and tensor.is_cpu):
        return False
    if tensor.dtype == torch.bfloat16:
        return tensor.is_contiguous() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return tensor.dtype == torch.float32


def _rounded_up(rows: Tensor) -> Tensor:
    """Add a few rows of zeros. oneDNN compiles a kernel for each shape, and no two batches are the same length."""
    extra = -len(rows) % 2 ** max(3, len(rows).bit_length() - 4)
    return torch.cat([rows, rows.new_zeros(extra, rows.shape[1])]) if extra and _AVX512 and rows.is_cpu else rows


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.is_mkldnn or _onednn(x):
        return torch.ops.mkldnn._linear_pointwise(_rounded_up(x), weight, bias, "none", [], "")[: len(x)]
    return F.linear(x, weight, bias)


@dataclass
class _Tape:
    weight: Tensor
    bias: Tensor | None
    inputs: list[Tensor] = field(default_factory=list)
    gradients: list[Tensor] = field(default_factory=list)


class _Step(torch.autograd.Function):
    """One use of the layer. It depends on `handle`, so `_Weights.backward` runs after every step's."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, handle: Tensor, tape: _Tape) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(x)
        return _product(x, tape.weight, tape.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, None, None]:
        if ctx.needs_input_grad[1]:
            ctx.tape.inputs.append(ctx.saved_tensors[0])
            ctx.tape.gradients.append(gradient)
        return _product(gradient, ctx.tape.weight.T) if ctx.needs_input_grad[0] else None, None, None


class _Weights(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, tape: _Tape) -> Tensor:
        ctx.tape = tape
        return weight.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, Tensor | None, None]:
        tape = ctx.tape
        x, gradient = (torch.cat(steps) if len(steps) > 1 else steps[0] for steps in (tape.inputs, tape.gradients))
        tape.inputs, tape.gradients = [], []
        of_weight = _product(_rounded_up(gradient).T, _rounded_up(x).T)
        return of_weight, None if tape.bias is None else gradient.sum(0), None


_loop: ContextVar[dict[Linear, tuple[Tensor, _Tape]] | None] = ContextVar("loop", default=None)


@contextmanager
def looping() -> Iterator[None]:
    """Within this block, dense layers are called many times and their weights stay as they are."""
    outer = _loop.get()
    token = _loop.set({} if outer is None else outer)
    try:
        yield
    finally:
        _loop.reset(token)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        loop = _loop.get()
        if loop is not None and self not in loop:
            loop[self] = self._prepare(reused=True)
        handle, tape = self._prepare(reused=False) if loop is None else loop[self]
        rows = x.to(tape.weight.dtype).reshape(-1, self.in_features)
        y = _Step.apply(rows, handle, tape) if torch.is_grad_enabled() else _product(rows, tape.weight, tape.bias)
        return y if x.ndim == 2 else y.view(*x.shape[:-1], -1)

    def _prepare(self, reused: bool) -> tuple[Tensor, _Tape]:
        device = self.weight.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else self.weight.dtype
        tape = _Tape(self.weight.detach().to(dtype), None if self.bias is None else self.bias.detach().to(dtype))
        if reused and not torch.is_grad_enabled() and _onednn(tape.weight):
            tape.weight = torch.ops.mkldnn._reorder_linear_weight(tape.weight, 64)
        return _Weights.apply(self.weight, self.bias, tape), tape
