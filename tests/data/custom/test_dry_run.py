"""`captionlab train --dry-run`."""

import pytest
from PIL import Image

from captionlab.cli import main
from captionlab.experiments import own


@pytest.fixture
def train(tmp_path, empty_cache, monkeypatch, capsys):
    """The exit status, standard output and standard error, for ten photos with a text file each."""
    monkeypatch.setattr(own, "train_into", lambda *_: pytest.fail("it trained"))
    (tmp_path / "photos").mkdir()
    for number in range(10):
        Image.new("RGB", (16, 16), (20 * number, 0, 0)).save(tmp_path / f"photos/{number}.png")
        (tmp_path / f"photos/{number}.txt").write_text("A dog runs on the sand.")
    return lambda *flags: (main(["train", "--images", str(tmp_path / "photos"), *flags]), *capsys.readouterr())


def test_it_says_what_was_chosen_and_the_cost_and_writes_nothing(train, tmp_path):
    status, out, error = train("--dry-run", "--model", "geometric", "--epochs", "7", "--out", str(tmp_path / "model"))
    assert status == 0
    assert "geometric" in out and "7 epoch" in out
    for choice in ("10 caption(s) of 10 image(s)", "Language: en", "Photos: 6 train, 2 val, 2 test"):
        assert choice in error
    assert not (tmp_path / "model").exists()


def test_it_refuses_what_training_would(train, tmp_path):
    status, _, error = train("--dry-run", "--out", str(tmp_path / "photos"))
    assert status == 1 and "already holds other work" in error
    (tmp_path / "photos/3.png").write_bytes(b"")
    status, _, error = train("--dry-run")
    assert status == 1 and "3.png" in error


def test_only_a_dry_run_needs_no_folder_for_the_model(train):
    assert train("--dry-run")[0] == 0
    status, _, error = train()
    assert status == 1 and "--out DIR" in error
