"""The one trainer. It asks a model for its loss, so it trains a detector as readily as a captioner."""

import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from captionlab import hardware
from captionlab.engine.checkpoint import Curve, load_checkpoint, save_checkpoint
from captionlab.engine.optimiser import Optimiser, exponential_moving_average
from captionlab.engine.prefetch import prefetch
from captionlab.engine.settings import Training
from captionlab.engine.speed import fixed_weights
from captionlab.errors import CaptionlabError
from captionlab.progress import announce, progress

VERSION = 2
"""Raise this when the same settings give other weights, so that cached runs are trained anew."""


class Task(Protocol):
    """What a model is trained on."""

    size: int
    """How many examples there are."""

    def read(self, examples: list[int]) -> Any:
        """These examples from the disk. See `prefetch` for what it must not do."""

    def batches(self, examples: list[int], loaded: Any) -> Iterable[Any]:
        """What `model.loss` is given for one step on these examples. The losses are added."""

    def validate(self, model: Any) -> dict[str, float]:
        """Measurements on the validation split. The epoch with the highest first one is kept."""


def step(model: Any, batches: Iterable[Any], optimiser: Optimiser) -> float:
    """One update. Returns the loss."""
    with hardware.minding_memory():
        with hardware.mixed_precision():  # a block of its own, whose weights are cast without gradients for sampling
            batches = list(batches)
        with hardware.mixed_precision(), fixed_weights():
            loss = torch.stack([model.loss(batch) for batch in batches]).sum()
        optimiser.update(loss)
    return loss.item()


def train(model: nn.Module, task: Task, training: Training, seed: int, checkpoint: Path, name: str) -> Curve:
    """Train `model`, leave it with its best epoch's weights, and return the learning curve.

    Everything needed to go on is saved after each epoch, and each epoch seeds its own randomness. So a run
    that is killed and started again ends, on a CPU, with the very weights of an unbroken one.
    """
    optimiser = Optimiser(model, training)
    ema = exponential_moving_average(model, training.average) if training.average else None
    validated = model if ema is None else ema.module
    stateful: dict[str, Any] = {"model": model, "optimiser": optimiser} | ({} if ema is None else {"ema": ema})

    curve, saved = load_checkpoint(checkpoint)
    best = saved.pop("best", {})
    for owner, state in saved.items():
        stateful[owner].load_state_dict(state)

    steps = math.ceil(task.size / training.batch)  # an epoch
    optimiser.schedule(training, len(curve) * steps, training.epochs * steps)
    announce(f"Training {name} on {hardware.describe()}")
    with progress(total=training.epochs * steps, initial=len(curve) * steps, desc=name, mininterval=1) as bar:
        for epoch in range(len(curve) + 1, training.epochs + 1):
            began, total_loss = time.perf_counter(), 0.0
            torch.manual_seed(1_000_003 * seed + epoch)
            model.train()
            order = [examples.tolist() for examples in torch.randperm(task.size).split(training.batch)]
            for examples, loaded in zip(order, prefetch(task.read, order), strict=True):
                total_loss += step(model, task.batches(examples, loaded), optimiser)
                if not math.isfinite(total_loss):
                    raise CaptionlabError(
                        f"Run {name}: the loss became {total_loss} in epoch {epoch}. Try a lower rate."
                    )
                if ema is not None:
                    ema.update_parameters(model)
                bar.update()

            measured = _validate(validated, task)
            goal = next(iter(measured))
            if training.keep == "last" or all(measured[goal] >= earlier[goal] for earlier in curve):
                best = {key: weight.clone() for key, weight in validated.state_dict().items()}
            seconds = time.perf_counter() - began
            curve.append({"epoch": epoch, **measured, "training loss": total_loss / steps, "seconds": seconds})
            bar.set_postfix(measured)
            states = {owner: holder.state_dict() for owner, holder in stateful.items()}
            save_checkpoint(checkpoint, curve, {**states, "best": best})
    model.load_state_dict(best)
    model.eval()
    return curve


def _validate(model: nn.Module, task: Task) -> dict[str, float]:
    with torch.no_grad(), hardware.minding_memory(), hardware.mixed_precision(), fixed_weights():
        return task.validate(model.eval())
