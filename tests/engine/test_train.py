import re
from dataclasses import replace

import pytest
import torch
from torch import nn

from captionlab.engine.optimiser import Optimiser, exponential_moving_average
from captionlab.engine.settings import Training
from captionlab.engine.train import train
from captionlab.errors import CaptionlabError


class Regressor(nn.Sequential):
    def __init__(self):
        torch.manual_seed(5)
        super().__init__(nn.Linear(3, 8), nn.Dropout(0.2), nn.Tanh(), nn.Linear(8, 1))

    def loss(self, x):
        return (self(x)[:, 0] - x.sum(1).sin()).square().mean()


class Task:
    size = 12

    def __init__(self, model, scores=(1, 2, 3, 4), die_at=None):
        self.model, self.scores, self.die_at = model, iter(scores), die_at
        self.x, self.steps, self.seen = torch.linspace(-1, 1, 36).view(12, 3), 0, []

    def read(self, examples):
        return self.x[examples]

    def batches(self, examples, loaded):
        self.steps += 1
        if self.steps == self.die_at:
            raise KeyboardInterrupt
        yield loaded

    def validate(self, model):
        self.seen.append({name: weight.clone() for name, weight in model.state_dict().items()})
        return {"score": next(self.scores)}


@pytest.mark.parametrize("changes", [{}, {"optimiser": "muon"}, {"optimiser": "sgd"}, {"average": 0.3, "only": "3."}])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, changes):
    training = Training(epochs=4, batch=4, rate=0.05, weight_decay=0.1, **changes)
    whole, killed, resumed = Regressor(), Regressor(), Regressor()
    train(whole, Task(whole), training, 0, tmp_path / "whole", "run")
    with pytest.raises(KeyboardInterrupt):
        train(killed, Task(killed, die_at=8), training, 0, tmp_path / "killed", "run")
    rest = Task(resumed, scores=(3, 4))
    curve = train(resumed, rest, training, 0, tmp_path / "killed", "run")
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
    training = Training(epochs=4, batch=12, rate=0.05, only="3.", keep="last")
    plain, averaged, expected = Regressor(), Regressor(), Regressor().state_dict()
    train(plain, task := Task(plain, scores=(4, 3, 2, 1)), training, 0, tmp_path / "plain", "run")
    train(averaged, Task(averaged, scores=(4, 3, 2, 1)), replace(training, average=0.8), 0, tmp_path / "mean", "run")
    assert torch.equal(plain[0].weight, expected["0.weight"]) and not torch.equal(plain[3].weight, expected["3.weight"])
    for share, step in zip([1, 9 / 10, 9 / 11, 0.8], task.seen, strict=True):
        expected = {name: (1 - share) * weight + share * step[name] for name, weight in expected.items()}
    torch.testing.assert_close(averaged.state_dict(), expected)


@pytest.mark.parametrize("steps", [1, 6, 60])
def test_a_short_runs_mean_holds_no_initial_weights_and_next_to_none_of_its_first_half(steps):
    layer = nn.Linear(1, 1).requires_grad_(False)
    layer.weight.fill_(1e6)
    ema = exponential_moving_average(layer, 0.01)
    for step in range(steps):
        layer.weight.fill_(step >= steps // 2)
        ema.update_parameters(layer)
    assert float(ema.module.weight) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("damage", [lambda old: old[: len(old) // 2], lambda old: old[:-4] + b"1234", lambda old: b""])
def test_a_damaged_checkpoint_starts_the_run_again(tmp_path, damage):
    whole, again, file = Regressor(), Regressor(), tmp_path / "checkpoint"
    train(whole, Task(whole), Training(epochs=2, batch=4), 0, file, "run")
    file.write_bytes(damage(file.read_bytes()))
    train(again, task := Task(again), Training(epochs=2, batch=4), 0, file, "run")
    assert task.steps == 6
    torch.testing.assert_close(again.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_channels_last_weights_resume_to_the_same_values(tmp_path):
    class Convolution(nn.Conv2d):
        def __init__(self):
            torch.manual_seed(0)
            super().__init__(4, 2, 3)
            self.to(memory_format=torch.channels_last)

        def loss(self, x):
            return self(x.flatten().repeat(3).view(1, 4, 3, 3)).sub(1).square().sum()

    training, whole, killed, resumed = Training(epochs=3, batch=4), Convolution(), Convolution(), Convolution()
    train(whole, Task(whole), training, 0, tmp_path / "whole", "run")
    with pytest.raises(KeyboardInterrupt):
        train(killed, Task(killed, die_at=5), training, 0, tmp_path / "killed", "run")
    train(resumed, Task(resumed, scores=(2, 3)), training, 0, tmp_path / "killed", "run")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_every_run_prints_its_device(tmp_path, capsys):
    train(model := Regressor(), Task(model), Training(epochs=1), 0, tmp_path / "checkpoint", "mine")
    assert re.search(r"Training mine on .*\(cpu\)", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("schedule", "warmup", "rates"), [("steps", 0, [1, 1, 0.7, 0.343]), ("root", 0.25, [0.2, 1, (5 / 6) ** 0.5, 0.5])]
)
def test_the_papers_schedules(schedule, warmup, rates):
    model, training = Regressor(), Training(epochs=20, rate=1, warmup=warmup, schedule=schedule)
    optimiser, seen = Optimiser(model, training), []
    optimiser.schedule(training, 0, 20)
    for _ in range(20):
        seen.append(optimiser.rules[0].param_groups[0]["lr"])
        optimiser.update(model.loss(torch.ones(1, 3)))
    assert [seen[step] for step in (0, 4, 5, 19)] == pytest.approx(rates)


def test_a_nan_loss_names_the_run(tmp_path):
    model = Regressor()
    task = Task(model)
    task.x[3] = torch.nan
    with pytest.raises(CaptionlabError, match="Run mine: the loss became nan in epoch 1"):
        train(model, task, Training(), 0, tmp_path / "checkpoint", "mine")
