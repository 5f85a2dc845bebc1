"""The speed tricks against the plain layers that they stand for. The contract tests do the same for whole models."""

import copy

import pytest
import torch
from torch import nn

from captionlab.engine import speed
from captionlab.engine.speed import accelerate, fixed_weights


@pytest.fixture(params=[False, True], ids=["F.linear", "oneDNN"], autouse=True)
def _either_product(request, monkeypatch):
    """Both ways to multiply, whichever this chip would take."""
    if request.param and not torch.backends.mkl.is_available():
        pytest.skip("not an x86 build of PyTorch")
    monkeypatch.setattr(speed, "_ONEDNN", request.param)
    monkeypatch.setattr(speed, "_SMALL_MATRIX", 0)


def test_a_layer_in_a_loop_has_pytorchs_gradients_even_if_its_result_is_changed_in_place():
    plain, x = nn.Linear(6, 6), torch.randn(5, 2, 6, requires_grad=True)
    gradients = []
    for layer in (accelerate(copy.deepcopy(plain)), plain):
        hidden, total = x, 0
        with fixed_weights():
            for rows in (5, 3, 2):
                hidden = layer(hidden[:rows]).relu_()
                total = total + hidden.square().sum() + layer(hidden[0]).tanh_().sum()
        gradients.append(torch.autograd.grad(total, [x, layer.weight, layer.bias]))
    torch.testing.assert_close(*gradients)


def test_a_frozen_layer_still_passes_gradients_back():
    layer, x = accelerate(nn.Linear(4, 3)).requires_grad_(False), torch.randn(2, 4, requires_grad=True)
    with fixed_weights():
        layer(x).sum().backward()
    torch.testing.assert_close(x.grad, layer.weight.sum(0).expand(2, 4))


def test_a_use_without_gradients_does_not_rob_a_later_one():
    layer, x = accelerate(nn.Linear(4, 3)), torch.randn(2, 4)
    with fixed_weights():
        with torch.no_grad():
            layer(x)
        layer(x).sum().backward()
    torch.testing.assert_close(layer.weight.grad, x.sum(0).expand(3, 4))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.no_grad()
def test_a_slice_is_multiplied_as_pytorch_would(dtype):
    plain, x = nn.Linear(4, 4), torch.randn(7, 8).to(dtype)[:, :4]
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16), fixed_weights():
        torch.testing.assert_close(accelerate(copy.deepcopy(plain))(x), plain(x))


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_in_every_lane_and_keeps_the_mean(p):
    dropout = accelerate(nn.Dropout(p))
    y = dropout(torch.ones(100_000, 4))
    assert (y == 0).float().mean(0).tolist() == pytest.approx([p] * 4, abs=0.01)
    assert float(y.mean()) == pytest.approx(1, abs=0.01)
    assert dropout.eval()(torch.ones(3)).tolist() == [1, 1, 1]
