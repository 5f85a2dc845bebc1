"""The shared layers against PyTorch's own, or against a loop written from the equation."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from captionlab.models.layers.attention import AdditiveAttention
from captionlab.models.layers.packing import Groups
from captionlab.models.layers.recurrent import gru, lstm
from captionlab.models.layers.regions import pool_regions
from captionlab.models.layers.standardise import Standardise
from captionlab.models.layers.transformer import EncoderLayer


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
    mask, owner = torch.arange(6) < torch.tensor([[6], [4]]), torch.tensor([1, 0, 1])
    z, alpha = attention(h, attention.remember(rows, mask), Groups.of(owner, 2))
    for caption, image in enumerate(owner):
        own = rows[image, mask[image]]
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
