from dataclasses import replace

import pytest
import torch
from torch import nn

from captionlab.engine.optimiser import Optimiser
from captionlab.engine.prefetch import ReadAhead
from captionlab.engine.settings import Training
from captionlab.engine.train import train
from captionlab.errors import CaptionlabError
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.linear import Linear


class Regressor(nn.Sequential):
    def __init__(self):
        torch.manual_seed(5)
        super().__init__(Linear(3, 8), Dropout(0.2), nn.Tanh(), Linear(8, 1))

    def loss(self, x):
        return (self(x)[:, 0] - x.sum(1).sin()).square().mean()


class Task:
    size = 12

    def __init__(self, model, scores=(1, 2, 3, 4), die_at=None):
        self.model, self.scores, self.die_at = model, iter(scores), die_at
        self.x, self.steps, self.seen = torch.linspace(-1, 1, 36).view(12, 3), 0, []
        self.read = ReadAhead(lambda examples: self.x[examples])

    def batches(self, examples):
        self.steps += 1
        if self.steps == self.die_at:
            raise KeyboardInterrupt
        yield self.read(examples)

    def validate(self):
        self.seen.append({name: weight.clone() for name, weight in self.model.state_dict().items()})
        return {"score": next(self.scores)}


@pytest.mark.parametrize("changes", [{}, {"optimiser": "muon"}, {"optimiser": "sgd"}, {"average": 0.3, "only": "3."}])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, changes):
    how = Training(epochs=4, batch=4, rate=0.05, weight_decay=0.1, **changes)
    whole, killed, resumed = Regressor(), Regressor(), Regressor()
    train(whole, Task(whole), how, 0, tmp_path / "whole", "run")
    with pytest.raises(KeyboardInterrupt):
        train(killed, Task(killed, die_at=8), how, 0, tmp_path / "killed", "run")
    rest = Task(resumed, scores=(3, 4))
    curve = train(resumed, rest, how, 0, tmp_path / "killed", "run")
    assert rest.steps == 6
    assert [epoch["epoch"] for epoch in curve] == [1, 2, 3, 4]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_the_best_epoch_is_kept(tmp_path):
    model = Regressor()
    task = Task(model, scores=(1, 5, 2, 3))
    train(model, task, Training(epochs=4, batch=4), 0, tmp_path / "checkpoint", "run")
    torch.testing.assert_close(model.state_dict(), task.seen[1], atol=0, rtol=0)
    assert not torch.equal(task.seen[1]["0.weight"], task.seen[3]["0.weight"])


def test_the_average_of_the_chosen_weights_is_kept_and_does_not_steer_training(tmp_path):
    how = Training(epochs=4, batch=12, rate=0.05, only="3.", keep="last")
    plain, averaged, expected = Regressor(), Regressor(), Regressor().state_dict()
    train(plain, task := Task(plain, scores=(4, 3, 2, 1)), how, 0, tmp_path / "plain", "run")
    train(averaged, Task(averaged, scores=(4, 3, 2, 1)), replace(how, average=0.25), 0, tmp_path / "mean", "run")
    assert torch.equal(plain[0].weight, expected["0.weight"]) and not torch.equal(plain[3].weight, expected["3.weight"])
    for step in task.seen:
        expected = {name: 0.75 * weight + 0.25 * step[name] for name, weight in expected.items()}
    torch.testing.assert_close(averaged.state_dict(), expected)


@pytest.mark.parametrize(
    ("schedule", "warmup", "rates"), [("steps", 0, [1, 1, 0.7, 0.343]), ("root", 0.25, [0.2, 1, (5 / 6) ** 0.5, 0.5])]
)
def test_the_papers_schedules(schedule, warmup, rates):
    optimiser = Optimiser(Regressor(), Training(epochs=20, rate=1, warmup=warmup, schedule=schedule))
    for step, rate in zip([0, 4, 5, 19], rates, strict=True):
        optimiser.schedule(step, 20)
        assert optimiser.parts[0].param_groups[0]["lr"] == pytest.approx(rate)


def test_a_nan_loss_names_the_run(tmp_path):
    model = Regressor()
    task = Task(model)
    task.x[3] = torch.nan
    with pytest.raises(CaptionlabError, match="Run mine: the loss became nan in epoch 1"):
        train(model, task, Training(), 0, tmp_path / "checkpoint", "mine")
