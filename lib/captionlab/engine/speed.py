"""Every speed trick. `accelerate` applies them to a finished model, whose weights and results stay as they are.

A trick stays only while `benchmarks/run.py tricks` shows that it pays.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.models.captioner import Captioner
from captionlab.models.layers.attention import AdditiveAttention

_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# The operators that `torch.compile` uses. The public `to_mkldnn` cannot pack a weight, which slows a search by up to a
# fifth. They are not promised to stay, so without them the product is `F.linear`'s.
_PACKS = all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
_SMALL_MATRIX = 128 * 128  # below this many weights, a call to oneDNN costs more than it saves
TRICKS = ("linear", "dropout", "attention", "cross_entropy")


def accelerate[M: nn.Module](model: M, tricks: Collection[str] = TRICKS) -> M:
    """Give the model's plain layers the classes below, in place."""
    for layer in model.modules():
        if "linear" in tricks and type(layer) is nn.Linear and min(layer.weight.shape) > 1:
            layer.__class__ = FastLinear
        if "dropout" in tricks and type(layer) is nn.Dropout:
            layer.__class__ = FastDropout
        if "attention" in tricks and type(layer) is AdditiveAttention:
            layer.__class__ = FastAdditiveAttention
        if "cross_entropy" in tricks and getattr(layer, "cross_entropy", None) is Captioner.cross_entropy:
            vars(layer)["cross_entropy"] = fast_cross_entropy
    return model


class FastDropout(nn.Dropout):
    """On a CPU, drawing the mask is most of dropout's cost, so this cuts four decisions from each draw."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and x.is_cpu):
            return super().forward(x)
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: x.numel()].view(x.shape)
        threshold = round(self.p * 2**16) - 2**15
        return x * uniform.ge_(threshold).to(x.dtype).div_(1 - self.p)


class FastAdditiveAttention(AdditiveAttention):
    """tanh(x) = 2 sigmoid(2x) - 1, and sigmoid is much the cheaper. The softmax removes the constant."""

    def energy(self, keys: Tensor, h: Tensor) -> Tensor:
        return 2 * self.v(torch.add(2 * self.query(h)[:, None], keys, alpha=2).sigmoid_())[..., 0]


def fast_cross_entropy(logits: Tensor, targets: Tensor, label_smoothing: float) -> Tensor:
    return _CrossEntropy.apply(logits, targets, label_smoothing)


class _CrossEntropy(torch.autograd.Function):
    """`F.cross_entropy` for each token, with half the passes over the tokens x words table of logits."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        log_p = logits.log_softmax(1)
        ctx.save_for_backward(log_p, targets)
        ctx.smoothing = smoothing
        of_target = log_p.gather(1, targets[:, None])[:, 0].float()
        return -(of_target.lerp(log_p.sum(1).float() / log_p.shape[1], smoothing) if smoothing else of_target)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        log_p, targets = ctx.saved_tensors
        p = log_p.exp_()
        p[torch.arange(len(targets), device=targets.device), targets] -= 1 - ctx.smoothing
        return p.sub_(ctx.smoothing / p.shape[1]).mul_(gradient[:, None].to(p.dtype)), None, None


# Dense layers


@dataclass
class _Tape:
    """A layer's weights as they are multiplied, and what its uses have met."""

    weight: Tensor
    bias: Tensor | None
    inputs: list[Tensor] = field(default_factory=list)
    gradients: list[Tensor] = field(default_factory=list)


_tapes: ContextVar[dict[Any, tuple[Tensor, _Tape]] | None] = ContextVar("tapes", default=None)


@contextmanager
def fixed_weights() -> Iterator[None]:
    """Within this block no weight changes, so a dense layer prepares its own once for all its uses."""
    token = _tapes.set({})
    try:
        yield
    finally:
        _tapes.reset(token)


class FastLinear(nn.Linear):
    """Autograd makes a whole weight gradient at every step of a loop and adds them up, which costs more than the
    products themselves. This keeps each step's input and output gradient, and makes it in one large product."""

    def forward(self, x: Tensor) -> Tensor:
        tapes = _tapes.get()
        if tapes is None:
            return super().forward(x)
        device = x.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else self.weight.dtype
        use = self, dtype, torch.is_grad_enabled()
        if use not in tapes:
            tapes[use] = self._prepare(dtype)
        handle, tape = tapes[use]
        rows = x.to(dtype).reshape(-1, self.in_features)
        y = _Use.apply(rows, handle, tape) if torch.is_grad_enabled() else _product(rows, tape.weight, tape.bias)
        return y if x.ndim == 2 else y.view(*x.shape[:-1], self.out_features)

    def _prepare(self, dtype: torch.dtype) -> tuple[Tensor, _Tape]:
        tape = _Tape(self.weight.detach().to(dtype), None if self.bias is None else self.bias.detach().to(dtype))
        if not torch.is_grad_enabled() and _suits_onednn(tape.weight):
            tape.weight = torch.ops.mkldnn._reorder_linear_weight(tape.weight, batch_size=64)
        return _WeightGradient.apply(self.weight, self.bias, tape), tape


class _Use(torch.autograd.Function):
    """One use of a layer. It depends on `handle`, so `_WeightGradient.backward` runs after every use's."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, handle: Tensor, tape: _Tape) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(x)
        return _product(x, tape.weight, tape.bias).detach()  # not a view, so that it can be changed in place

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, None, None]:
        if ctx.needs_input_grad[1]:
            ctx.tape.inputs.append(ctx.saved_tensors[0])
            ctx.tape.gradients.append(gradient)
        return _product(gradient, ctx.tape.weight.T) if ctx.needs_input_grad[0] else None, None, None


class _WeightGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, tape: _Tape) -> Tensor:
        ctx.tape = tape
        return weight.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, Tensor | None, None]:
        tape = ctx.tape
        x, gradient = (torch.cat(uses) if len(uses) > 1 else uses[0] for uses in (tape.inputs, tape.gradients))
        tape.inputs, tape.gradients = [], []
        of_weight = _product(_rounded_up(gradient).T, _rounded_up(x).T)
        return of_weight, None if tape.bias is None else gradient.sum(0), None


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x W' + b."""
    if _suits_onednn(weight):
        return torch.ops.mkldnn._linear_pointwise(_rounded_up(x), weight, bias, "none", [], "")[: len(x)]
    if x.dtype == torch.bfloat16:  # which PyTorch sends to oneDNN by itself
        return F.linear(_rounded_up(x), weight, bias)[: len(x)]
    return F.linear(x, weight, bias)


def _suits_onednn(weight: Tensor) -> bool:
    """PyTorch sends float32 to MKL, which leaves an AMD chip's AVX-512 unused. oneDNN uses it."""
    return _ONEDNN and _PACKS and weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= _SMALL_MATRIX


def _rounded_up(rows: Tensor) -> Tensor:
    """Add a few rows of zeros. oneDNN compiles a kernel for each shape, and no two batches are the same length."""
    extra = -len(rows) % 2 ** max(3, len(rows).bit_length() - 4)
    return F.pad(rows, (0, 0, 0, extra)) if extra and _ONEDNN and rows.is_cpu else rows
