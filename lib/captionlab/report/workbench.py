"""What the first captioner's notebook writes on the page, kept for the foundations after it. All is on the CPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.records import Photo
from captionlab.data.text.tokens import spelled_words
from captionlab.data.text.vocabulary import END, START, Vocabulary
from captionlab.metrics import score
from captionlab.models.captioner import Batch, Captioner, Tensors
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.nic import Nic
from captionlab.progress import progress
from captionlab.vision.encoders import ENCODERS

PADDING = -100
"""The target that `F.cross_entropy` passes over."""

Caption = list[int]


@dataclass(frozen=True)
class Scenes:
    """One split of the drawn scenes."""

    paths: list[Path]
    grid: Tensor  # [photos, 16, 96]
    pooled: Tensor  # [photos, 96]
    references: list[list[str]]
    captions: list[list[Caption]]  # the references as ids


class Workbench:
    """The drawn scenes as tensors, a training loop, and a score. The smoke profile has a few scenes and one epoch."""

    def __init__(self, profile: str) -> None:
        self.smoke = profile.endswith("smoke")
        data = load_dataset("scenes", 40 if self.smoke else 1000)
        words = [spelled_words(text, "en") for photo in data.train for text in photo.references]
        self.vocabulary = Vocabulary.fit(words, min_count=1, max_words=1000)
        self.train, self.val = self._scenes(data.train), self._scenes(data.val)

    def _scenes(self, photos: Sequence[Photo]) -> Scenes:
        paths, references = [photo.path for photo in photos], [photo.references for photo in photos]
        features = {name: torch.from_numpy(array).float() for name, array in ENCODERS["histograms"](paths).items()}
        captions = [[self.vocabulary.encode(spelled_words(text, "en")) for text in texts] for texts in references]
        return Scenes(paths, features["grid"], features["pooled"], references, captions)

    def fit(
        self,
        model: nn.Module,
        loss: Callable[[Tensor, list[Caption]], Tensor],
        epochs: int,
        learning_rate: float = 5e-3,
    ) -> list[float]:
        """Train with Adam on `loss(photos, captions)`, where `photos` has each caption's number in `train`.

        Returns each epoch's mean loss.
        """
        epochs = 1 if self.smoke else epochs
        captions = [caption for references in self.train.captions for caption in references]
        photos = torch.tensor([photo for photo, references in enumerate(self.train.captions) for _ in references])
        optimiser = torch.optim.Adam(model.parameters(), lr=learning_rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
        curve = []
        model.train()
        for _ in progress(range(epochs), unit="epoch"):
            losses = []
            for batch in torch.randperm(len(captions)).split(64):
                batch_loss = loss(photos[batch], [captions[index] for index in batch.tolist()])
                optimiser.zero_grad()
                batch_loss.backward()
                optimiser.step()
                losses.append(batch_loss.item())
            schedule.step()
            curve.append(sum(losses) / len(losses))
        model.eval()
        return curve

    def trained_nic(self, epochs: int) -> Nic:
        """The library's form of the first captioner, trained with cross-entropy."""
        model = Nic(len(self.vocabulary), self.train.pooled.shape[1], width=64, dropout=0, standardise=False)

        def loss(photos: Tensor, captions: list[Caption]) -> Tensor:
            return model.loss(Batch({"pooled": self.train.pooled[photos]}, captions, torch.arange(len(photos))))

        self.fit(model, loss, epochs)
        return model

    def text(self, ids: Sequence[int]) -> str:
        return " ".join(self.vocabulary.decode(until_end(ids)))

    def cider(self, texts: Sequence[str]) -> float:
        """The CIDEr-D of one caption for each validation scene."""
        return score(dict(enumerate(texts)), dict(enumerate(self.val.references)), "en", ["cider"])["CIDEr-D"] or 0.0


def teacher_forcing(captions: Sequence[Caption]) -> tuple[Tensor, Tensor]:
    """The inputs and the targets, each [captions, longest + 1]."""
    inputs = [torch.tensor([START, *caption]) for caption in captions]
    targets = [torch.tensor([*caption, END]) for caption in captions]
    return pad_sequence(inputs, True, padding_value=END), pad_sequence(targets, True, padding_value=PADDING)


def until_end(ids: Sequence[int]) -> Caption:
    return list(ids[: ids.index(END)] if END in ids else ids)


class Writer:
    """A library model at work on one caption for each image. Call it with the last tokens to get the next logits."""

    def __init__(self, model: Captioner, images: Tensors) -> None:
        batch_size = len(next(iter(images.values())))
        self.model, self.memory = model, model.encode(images)
        self.state = model.start(self.memory)
        self.one_each = Groups.of(torch.arange(batch_size), batch_size)

    def __call__(self, ids: Tensor) -> Tensor:
        hidden, self.state = self.model(Tokens(ids, [len(ids)], self.one_each), self.memory, self.state)
        return self.model.output(hidden)  # [captions, words]
