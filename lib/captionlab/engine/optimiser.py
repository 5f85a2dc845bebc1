"""The update rule and its schedule."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from captionlab.engine.muon import Muon
from captionlab.engine.settings import Training
from captionlab.errors import CaptionlabError


class Optimiser:
    """AdamW or SGD, as in the papers; or Muon for the hidden dense layers and AdamW for the rest.

    A frozen CNN's features are so correlated that Adam needs many more epochs than Muon to make use of them.
    """

    def __init__(self, model: nn.Module, how: Training) -> None:
        self.how = how
        self.weights = {name: weight for name, weight in model.named_parameters() if (how.only or "") in name}
        if not self.weights:
            raise CaptionlabError(f"No weight of {type(model).__name__} has {how.only!r} in its name.")
        for name, weight in model.named_parameters():
            weight.requires_grad_(name in self.weights)
        self.means = {name: weight.detach().clone() for name, weight in self.weights.items() if how.average}
        hidden = {
            f"{name}.weight"
            for name, layer in model.named_modules()
            if isinstance(layer, nn.Linear) and layer.out_features > 1 and "output" not in name.split(".")
        }
        hidden = hidden & set(self.weights) if how.optimiser == "muon" else set()
        rest = [weight for name, weight in self.weights.items() if name not in hidden]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": how.weight_decay},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.SGD(groups, how.rate, momentum=0.9)
            if how.optimiser == "sgd"
            else torch.optim.AdamW(groups, how.rate, (0.9, 0.98), fused=True)
        ]
        if hidden:
            matrices = [weight for name, weight in self.weights.items() if name in hidden]
            self.parts.append(Muon(matrices, how.rate, how.weight_decay))

    def schedule(self, step: int, steps: int) -> None:
        warmed = (step + 1) / max(1.0, self.how.warmup * steps)
        fall = {
            "cosine": (1 + math.cos(math.pi * step / steps)) / 2,
            "constant": 1.0,
            "steps": 0.7 ** (step * self.how.epochs // steps // 5),
            "root": min(1.0, warmed**-0.5),
        }[self.how.schedule]
        for group in (group for part in self.parts for group in part.param_groups):
            group["lr"] = self.how.rate * min(1.0, warmed) * fall

    def update(self, loss: Tensor) -> None:
        loss.backward()
        if self.how.clip:
            gradients = [weight.grad for weight in self.weights.values() if weight.grad is not None]
            length = torch.stack([flat @ flat for flat in map(torch.ravel, gradients)]).sum().sqrt()
            if length > self.how.clip:
                torch._foreach_mul_(gradients, self.how.clip / length)
        for part in self.parts:
            part.step()
            part.zero_grad()
        for name, mean in self.means.items():
            mean.lerp_(self.weights[name].detach(), self.how.average or 0)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within this block the model has the running means as its weights, if any are kept."""
        self._swap()
        yield
        self._swap()

    def _swap(self) -> None:
        for name, mean in self.means.items():
            self.means[name], self.weights[name].data = self.weights[name].data, mean

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, part in enumerate(self.parts)
            for index, held in part.state_dict()["state"].items()
            for name, tensor in held.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        saved = [part.state_dict() for part in self.parts]
        for key, tensor in state.items():
            number, index, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = tensor
        for part, own in zip(self.parts, saved, strict=True):
            part.load_state_dict(own)
