"""The one trainer. It asks a model for its loss, so it trains a detector as readily as a captioner."""

import json
import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from captionlab import hardware
from captionlab.engine.settings import Training
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing

VERSION = 1
"""Raise this when the same settings give other weights, so that cached runs are trained anew."""

Curve = list[dict[str, float]]


class Task(Protocol):
    """What a model is trained on."""

    size: int
    """How many examples there are."""

    def batches(self, examples: list[int]) -> Iterable[Any]:
        """What `model.loss` is given for one step on these examples. The losses are added."""

    def validate(self) -> dict[str, float]:
        """Measurements on the validation split. The epoch with the highest first one is kept."""


def make_optimiser(model: nn.Module, how: Training) -> torch.optim.Optimizer:
    matrices = [weight for weight in model.parameters() if weight.ndim > 1]
    others = [weight for weight in model.parameters() if weight.ndim <= 1]
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, how.rate, weight_decay=how.weight_decay, fused=True)


def step(
    loss_of: Callable[[Any], Tensor],
    batches: Iterable[Any],
    optimiser: torch.optim.Optimizer,
    clip: float | None,
) -> Tensor:
    """One update. Returns the loss."""
    optimiser.zero_grad()
    with hardware.mixed_precision():
        loss = torch.stack([loss_of(batch) for batch in batches]).sum()
    loss.backward()
    if clip:
        gradients = [
            w.grad for group in optimiser.param_groups for w in group["params"] if w.grad is not None
        ]
        length = torch.stack([gradient.ravel() @ gradient.ravel() for gradient in gradients]).sum().sqrt()
        if length > clip:
            torch._foreach_mul_(gradients, clip / length)
    optimiser.step()
    return loss.detach()


def train(model: nn.Module, task: Task, how: Training, seed: int, checkpoint: Path, name: str) -> Curve:
    """Train `model`, leave it with its best epoch's weights, and return the learning curve.

    Everything needed to go on is saved after each epoch, and each epoch seeds its own randomness. So a run
    that is killed and started again ends, on a CPU, with the very weights of an unbroken one.
    """
    loss_of: Any = model.loss
    optimiser = make_optimiser(model, how)
    curve, best = _restore(checkpoint, model, optimiser) if checkpoint.exists() else ([], {})
    steps = math.ceil(task.size / how.batch)
    with tqdm(
        total=how.epochs * steps,
        initial=len(curve) * steps,
        desc=name,
        unit="step",
        leave=False,
        mininterval=1,
    ) as progress:
        for epoch in range(len(curve), how.epochs):
            began, losses = time.perf_counter(), []
            torch.manual_seed(1_000_003 * seed + epoch + 1)
            model.train()
            for index, examples in enumerate(torch.randperm(task.size).split(how.batch)):
                for group in optimiser.param_groups:
                    group["lr"] = rate_at(epoch * steps + index, how.epochs * steps, how)
                losses.append(float(step(loss_of, task.batches(examples.tolist()), optimiser, how.clip)))
                if not math.isfinite(losses[-1]):
                    raise CaptionlabError(
                        f"Run {name}: the loss became {losses[-1]} in epoch {epoch + 1}. Try a lower rate than {how.rate}."
                    )
                progress.update()
            model.eval()
            with torch.no_grad(), hardware.mixed_precision():
                measured = task.validate()
            goal = next(iter(measured))
            if all(measured[goal] >= earlier[goal] for earlier in curve):
                best = {key: weight.clone() for key, weight in model.state_dict().items()}
            seconds = time.perf_counter() - began
            curve.append(
                {"epoch": epoch + 1, **measured, "training loss": sum(losses) / steps, "seconds": seconds}
            )
            progress.set_postfix(measured)
            _save(checkpoint, model, optimiser, curve, best)
    model.load_state_dict(best)
    model.eval()
    return curve


def rate_at(step: int, steps: int, how: Training) -> float:
    climb = min(1.0, (step + 1) / max(1.0, how.warmup * steps))
    fall = (1 + math.cos(math.pi * step / steps)) / 2 if how.schedule == "cosine" else 1.0
    return how.rate * climb * fall


def _save(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, curve: Curve, best: dict[str, Tensor]
) -> None:
    parts = {"model": model.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {
        f"{part}/{key}": tensor.contiguous() for part, held in parts.items() for key, tensor in held.items()
    }
    with replacing(path) as temporary:
        save_file(tensors, temporary, {"curve": json.dumps(curve)})


def _restore(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[Curve, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in load_file(path).items():
        part, key = name.split("/")
        parts.setdefault(part, {})[key] = tensor.clone()
    model.load_state_dict(parts.pop("model"))
    best = parts.pop("best")
    optimiser.load_state_dict(
        {**optimiser.state_dict(), "state": {int(index): held for index, held in parts.items()}}
    )
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["curve"]), best
