"""The update rule, its schedule and the running mean of the weights."""

import math
from functools import partial

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel

from captionlab.engine.muon import Muon
from captionlab.engine.settings import Training
from captionlab.errors import CaptionlabError


class Optimiser:
    """AdamW or SGD, as in the papers; or Muon for the hidden dense layers and AdamW for the rest.

    A frozen CNN's features are so correlated that Adam needs many more epochs than Muon to make use of them.
    """

    def __init__(self, model: nn.Module, training: Training) -> None:
        self.clip = training.clip
        for name, weight in model.named_parameters():
            weight.requires_grad_((training.only or "") in name)
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        if not self.weights:
            raise CaptionlabError(f"No weight of {type(model).__name__} has {training.only!r} in its name.")

        for_muon = _hidden_matrices(model) if training.optimiser == "muon" else []
        taken = set(for_muon)
        rest = [weight for weight in self.weights if weight not in taken]
        groups = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": training.weight_decay},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        self.rules: list[torch.optim.Optimizer] = []
        if training.optimiser == "sgd":
            self.rules.append(torch.optim.SGD(groups, training.rate, momentum=0.9))
        else:
            self.rules.append(torch.optim.AdamW(groups, training.rate, betas=(0.9, 0.98), fused=True))
        if for_muon:
            self.rules.append(Muon(for_muon, training.rate, training.weight_decay))
        self.schedulers: list[LambdaLR] = []

    def schedule(self, training: Training, steps_done: int, steps: int) -> None:
        """From now on, the learning rate follows the schedule."""
        factor = partial(learning_rate_factor, training, steps)
        self.schedulers = [LambdaLR(rule, lambda step: factor(steps_done + step)) for rule in self.rules]

    def update(self, loss: Tensor) -> None:
        loss.backward()
        if self.clip:
            norm = nn.utils.get_total_norm([weight.grad for weight in self.weights if weight.grad is not None])
            if norm > self.clip:
                nn.utils.clip_grads_with_norm_(self.weights, self.clip, norm)
        for rule in self.rules:
            rule.step()
            rule.zero_grad()
        for scheduler in self.schedulers:
            scheduler.step()

    def state_dict(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, rule in enumerate(self.rules)
            for index, moments in rule.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        saved = [rule.state_dict() for rule in self.rules]
        for key, tensor in state.items():
            number, index, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = tensor
        for rule, restored in zip(self.rules, saved, strict=True):
            rule.load_state_dict(restored)
            for weight, moments in rule.state.items():  # fused Adam takes a moment to be laid out as its weight is
                for name in (name for name, moment in moments.items() if moment.shape == weight.shape):
                    moments[name] = torch.empty_like(weight).copy_(moments[name])


def _hidden_matrices(model: nn.Module) -> list[Tensor]:
    return [
        layer.weight
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear)
        and layer.weight.requires_grad
        and layer.out_features > 1
        and "output" not in name.split(".")
    ]


def learning_rate_factor(training: Training, steps: int, step: int) -> float:
    """The share of the peak learning rate at this step of `steps`."""
    warmup = (step + 1) / max(1.0, training.warmup * steps)
    epoch = step * training.epochs // steps
    decay = {
        "cosine": (1 + math.cos(math.pi * step / steps)) / 2,
        "constant": 1.0,
        "steps": 0.7 ** (epoch // 5),
        "root": min(1.0, warmup**-0.5),
    }[training.schedule]
    return min(1.0, warmup) * decay


def exponential_moving_average(model: nn.Module, forgetting: float) -> AveragedModel:
    """A copy of the model that keeps a running mean of its weights, from the first update on.

    At first it forgets faster, so that after any number of steps it is a mean over about the last tenth of them.
    A fixed rate would leave a short run's mean full of weights that had hardly been trained.
    """

    def update(means: list[Tensor], weights: list[Tensor], updates: Tensor | int) -> None:
        share = max(forgetting, 9 / (int(updates) + 9))
        for mean, weight in zip(means, weights, strict=True):
            mean.lerp_(weight, share)

    return AveragedModel(model, multi_avg_fn=update)  # type: ignore[arg-type]
