import pytest
import torch

from captionlab.engine.muon import Muon


def three_steps(make, shape):
    torch.manual_seed(0)
    weight, unused = torch.randn(shape, requires_grad=True), torch.ones(2, 2, requires_grad=True)
    first, optimiser = weight.detach().clone(), make([weight, unused])
    for _ in range(3):
        weight.grad = torch.randn(shape)
        optimiser.step()
    return weight.detach() - first


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (24, 24)])
@pytest.mark.parametrize(("precision", "tolerance"), [("bfloat16", 0), ("float32", 0.05)])
def test_it_steps_as_pytorchs_does(shape, precision, tolerance, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_PRECISION", precision)
    ours = three_steps(lambda weights: Muon(weights, 0.02, 0.1), shape)
    theirs = three_steps(lambda weights: torch.optim.Muon(weights, 0.02, 0.1, adjust_lr_fn="match_rms_adamw"), shape)
    assert (ours - theirs).norm() <= tolerance * theirs.norm()
    assert torch.equal(ours, theirs) == (precision == "bfloat16")
