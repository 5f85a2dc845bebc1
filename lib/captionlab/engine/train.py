"""The one trainer. It asks a model for its loss, so it trains a detector as readily as a captioner."""

import json
import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from tqdm import tqdm

from captionlab import hardware
from captionlab.engine.optimiser import Optimiser
from captionlab.engine.prefetch import ReadAhead
from captionlab.engine.settings import Training
from captionlab.errors import CaptionlabError
from captionlab.storage import write_tensors

VERSION = 1
"""Raise this when the same settings give other weights, so that cached runs are trained anew."""

Curve = list[dict[str, float]]


class Task(Protocol):
    """What a model is trained on."""

    size: int
    """How many examples there are."""

    read: ReadAhead[Any]
    """What `batches` gets its examples from."""

    def batches(self, examples: list[int]) -> Iterable[Any]:
        """What `model.loss` is given for one step on these examples. The losses are added."""

    def validate(self) -> dict[str, float]:
        """Measurements on the validation split. The epoch with the highest first one is kept."""


def step(model: Any, batches: Iterable[Any], optimiser: Optimiser) -> float:
    """One update. Returns the loss."""
    with hardware.mixed_precision():
        loss = torch.stack([model.loss(batch) for batch in batches]).sum()
    optimiser.update(loss)
    return loss.item()


def train(model: nn.Module, task: Task, how: Training, seed: int, checkpoint: Path, name: str) -> Curve:
    """Train `model`, leave it with its best epoch's weights, and return the learning curve.

    Everything needed to go on is saved after each epoch, and each epoch seeds its own randomness. So a run
    that is killed and started again ends, on a CPU, with the very weights of an unbroken one.
    """
    optimiser = Optimiser(model, how)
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
            order = [examples.tolist() for examples in torch.randperm(task.size).split(how.batch)]
            for index, examples in enumerate(order):
                if index + 1 < steps:
                    task.read.expect(order[index + 1])
                optimiser.schedule(epoch * steps + index, how.epochs * steps)
                losses.append(step(model, task.batches(examples), optimiser))
                if not math.isfinite(losses[-1]):
                    raise CaptionlabError(
                        f"Run {name}: the loss became {losses[-1]} in epoch {epoch + 1}. Try a lower rate."
                    )
                progress.update()
            model.eval()
            with torch.no_grad(), optimiser.averaged(), hardware.mixed_precision():
                measured = task.validate()
                goal = next(iter(measured))
                if how.keep == "last" or all(measured[goal] >= earlier[goal] for earlier in curve):
                    best = {key: weight.clone() for key, weight in model.state_dict().items()}
            seconds = time.perf_counter() - began
            curve.append({"epoch": epoch + 1, **measured, "training loss": sum(losses) / steps, "seconds": seconds})
            progress.set_postfix(measured)
            _save(checkpoint, model, optimiser, curve, best)
    model.load_state_dict(best)
    model.eval()
    return curve


def _save(path: Path, model: nn.Module, optimiser: Optimiser, curve: Curve, best: dict[str, Tensor]) -> None:
    parts = {"model": model.state_dict(), "best": best, "optimiser": optimiser.state(), "means": optimiser.means}
    tensors = {f"{part}:{key}": tensor for part, held in parts.items() for key, tensor in held.items()}
    write_tensors(path, tensors, {"curve": json.dumps(curve)})


def _restore(path: Path, model: nn.Module, optimiser: Optimiser) -> tuple[Curve, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in load_file(path).items():
        part, key = name.split(":")
        parts.setdefault(part, {})[key] = tensor.clone()
    model.load_state_dict(parts["model"])
    optimiser.restore(parts["optimiser"])
    for name, mean in optimiser.means.items():
        mean.copy_(parts["means"][name])
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["curve"]), parts["best"]
