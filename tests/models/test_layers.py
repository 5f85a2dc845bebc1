"""The fast layers against PyTorch's own, or against a loop written from the equation."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from captionlab.models.layers import linear
from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.linear import Linear, looping
from captionlab.models.layers.packing import Groups
from captionlab.models.layers.recurrent import gru, lstm
from captionlab.models.layers.regions import pool_regions
from captionlab.models.layers.standardise import Standardise
from captionlab.models.layers.transformer import EncoderLayer


@pytest.fixture(params=[False, True], ids=["F.linear", "oneDNN"])
def either_product(request, monkeypatch):
    """Both ways to multiply, whichever this chip would take."""
    if request.param and not torch.backends.mkl.is_available():
        pytest.skip("not an x86 build of PyTorch")
    monkeypatch.setattr(linear, "_AVX512", request.param)


def test_linear_in_a_loop_has_pytorchs_gradients(either_product):
    fast, plain, x = Linear(6, 6), nn.Linear(6, 6), torch.randn(5, 6, requires_grad=True)
    plain.load_state_dict(fast.state_dict())
    gradients = []
    for layer in (fast, plain):
        h, total = x, 0
        with looping():
            for rows in (5, 3, 2):
                h = layer(h[:rows]).tanh()
                total = total + h.square().sum()
        gradients.append(torch.autograd.grad(total, [x, layer.weight, layer.bias]))
    torch.testing.assert_close(*gradients)


def test_a_frozen_linear_still_passes_gradients_back():
    layer, x = Linear(4, 3).requires_grad_(False), torch.randn(2, 4, requires_grad=True)
    layer(x).sum().backward()
    torch.testing.assert_close(x.grad, layer.weight.sum(0).expand(2, 4))


def test_cells_are_pytorchs():
    x, h, c = torch.randn(3, 2, 4)
    cell = nn.LSTMCell(4, 4)
    gates = F.linear(x, cell.weight_ih, cell.bias_ih) + F.linear(h, cell.weight_hh, cell.bias_hh)
    torch.testing.assert_close(lstm(gates, c), cell(x, (h, c)))
    cell = nn.GRUCell(4, 4)
    ours = gru(F.linear(x, cell.weight_ih, cell.bias_ih), F.linear(h, cell.weight_hh, cell.bias_hh), h)
    torch.testing.assert_close(ours, cell(x, h))


def test_additive_attention_is_bahdanaus_and_ignores_padding():
    attention, rows, h = AdditiveAttention(5, 3, 4), torch.randn(2, 6, 5), torch.randn(3, 3)
    real, owner = torch.arange(6) < torch.tensor([[6], [4]]), torch.tensor([1, 0, 1])
    z, alpha = attention(h, attention.remember(rows, real), Groups.of(owner, 2))
    for caption, image in enumerate(owner):
        own = rows[image, real[image]]
        weights = torch.cat(
            [attention.v(torch.tanh(attention.key(a) + attention.query(h[caption]))) for a in own]
        ).softmax(0)
        torch.testing.assert_close(alpha[caption, : len(own)], weights)
        torch.testing.assert_close(z[caption], weights @ own)


@pytest.mark.parametrize("vit_style", [True, False])
def test_encoder_layer_is_pytorchs(vit_style):
    activation = F.gelu if vit_style else F.relu
    ours = EncoderLayer(8, 2, 12, 0.0, vit_style, activation)
    theirs = nn.TransformerEncoderLayer(8, 2, 12, 0.0, activation, batch_first=True, norm_first=vit_style)
    projections = ours.attention.query, ours.attention.key, ours.attention.value
    theirs.self_attn.in_proj_weight.data = torch.cat([layer.weight for layer in projections])
    theirs.self_attn.in_proj_bias.data = torch.cat([layer.bias for layer in projections])
    theirs.self_attn.out_proj.load_state_dict(ours.attention.out.state_dict())
    theirs.linear1.load_state_dict(ours.feed_forward.widen.state_dict())
    theirs.linear2.load_state_dict(ours.feed_forward.narrow.state_dict())
    x = torch.randn(3, 5, 8)
    torch.testing.assert_close(ours(x), theirs(x))


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_in_every_lane_and_keeps_the_mean(p):
    y = Dropout(p)(torch.ones(100_000, 4))
    assert (y == 0).float().mean(0).tolist() == pytest.approx([p] * 4, abs=0.01)
    assert float(y.mean()) == pytest.approx(1, abs=0.01)
    assert Dropout(p).eval()(torch.ones(3)).tolist() == [1, 1, 1]


def test_a_region_is_the_mean_of_the_pixels_under_its_box():
    grid = torch.randn(1, 16, 3)
    pixels = grid.view(4, 4, 3).repeat_interleave(10, 0).repeat_interleave(10, 1)
    regions = pool_regions(grid, torch.tensor([[[5, 12, 33, 18], [0, 0, 40, 40], [40, 0, 40, 0]]]) / 40)[0]
    torch.testing.assert_close(regions, torch.stack([pixels[12:18, 5:33].mean((0, 1)), grid[0].mean(0), grid[0, 3]]))


def test_standardise_uses_the_training_statistics():
    layer, x = Standardise(3), torch.rand(50, 3) * 9
    for part in x.split(20):
        layer(part)
    y = layer.eval()(x)
    assert y.mean(0).tolist() == pytest.approx([0, 0, 0], abs=1e-5)
    assert float(y.square().mean().sqrt()) == pytest.approx(0.5, abs=1e-3)


@torch.no_grad()
def test_a_packed_weight_takes_a_slice(either_product):
    layer, x = Linear(4, 4), torch.randn(8, 8)[:, :4]
    with looping():
        torch.testing.assert_close(layer(x), F.linear(x, layer.weight, layer.bias))
    x = torch.randn(8, 8).bfloat16()[:, :4]
    with torch.autocast("cpu", torch.bfloat16), looping():
        torch.testing.assert_close(layer(x), F.linear(x, layer.weight, layer.bias), atol=0.02, rtol=0.02)
