"""Captioning as the trainer sees it: batches for cross-entropy or self-critical training, and validation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import torch

from captionlab import hardware
from captionlab.data.records import Dataset, Photo
from captionlab.data.text import join_words, spelled_words
from captionlab.data.vocabulary import END, UNKNOWN, Vocabulary
from captionlab.engine.decode import Hypothesis, candidates, decode
from captionlab.engine.settings import Decoding, Training
from captionlab.metrics import CiderReward, score
from captionlab.models.captioner import Batch, Captioner, Tensors
from captionlab.vision.inputs import Inputs

CHUNK = 64
"""Images decoded or validated at once."""


_UNRESTRICTED = Decoding(beam=1, temperature=1, max_words=50)


def chunks(inputs: Inputs) -> Iterator[Tensors]:
    return (inputs[first : first + CHUNK] for first in range(0, len(inputs), CHUNK))


def decode_all(model: Captioner, inputs: Inputs, how: Decoding, seed: int = 0) -> list[Hypothesis]:
    generator = torch.Generator().manual_seed(seed)
    return [found for images in chunks(inputs) for found in decode(model, images, how, generator)]


class Captioning:
    def __init__(
        self,
        model: Captioner,
        data: Dataset,
        vocabulary: Vocabulary,
        inputs: dict[str, Inputs],
        how: Training,
    ) -> None:
        self.model, self.data, self.vocabulary, self.inputs, self.how = model, data, vocabulary, inputs, how
        self.size = len(data.train)
        self.captions = {"train": self._encode(data.train), "val": self._encode(data.val)}

    def _encode(self, photos: Sequence[Photo]) -> list[list[list[int]]]:
        return [
            [self.vocabulary.encode(spelled_words(text, self.data.language)) for text in photo.references]
            for photo in photos
        ]

    def _batch(self, split: str, examples: list[int]) -> Batch:
        captions = [self.captions[split][example] for example in examples]
        image = torch.repeat_interleave(torch.tensor([len(own) for own in captions])).to(hardware.device())
        return Batch(self.inputs[split][examples], [caption for own in captions for caption in own], image)

    def batches(self, examples: list[int]) -> Iterator[Batch]:
        if self.how.samples:
            yield from self._self_critical(self.inputs["train"][examples], examples)
        else:
            yield replace(self._batch("train", examples), smoothing=self.how.smoothing)

    @cached_property
    def reward(self) -> CiderReward:
        """CIDEr-D with the end token counted as a word, or a caption could gain by stopping in mid-phrase.

        The references' unknown words get a number that no model can write, so that writing one earns nothing.
        """
        unwritable = {UNKNOWN: len(self.vocabulary)}
        return CiderReward(
            [
                [[*(unwritable.get(word, word) for word in words), END] for words in own]
                for own in self.captions["train"]
            ]
        )

    def _self_critical(self, images: Tensors, examples: list[int]) -> Iterator[Batch]:
        """Rennie et al. (CVPR 2017): weight each sampled caption's loss by how far it beats a baseline.

        The baseline is the mean reward of the image's other samples (Luo, 2020), which needs no greedy pass.
        Samples must come from the very distribution that the loss scores. Were a token banned, the model could
        make bad samples ever less likely by moving its probability there, and training would diverge.
        """
        self.model.eval()  # no dropout, so that the captions come from the distribution that is updated
        count, device = self.how.samples, hardware.device()
        image = torch.arange(len(examples), device=device).repeat_interleave(count)
        photos = [example for example in examples for _ in range(count)]
        drawn = candidates(self.model, images, _UNRESTRICTED, copies=count, any_token=True)
        for direction, found in enumerate(drawn):
            captions = [one.words for one in found]
            rewards = self.reward([[*words, END] for words in captions], photos).reshape(-1, count) / 100
            advantage = (rewards - rewards.mean(1, keepdims=True)) * count / (count - 1)
            weights = torch.tensor(advantage.ravel(), dtype=torch.float32, device=device)
            yield Batch(images, captions, image, weights=weights, direction=direction)

    def validate(self) -> dict[str, float]:
        found = decode_all(self.model, self.inputs["val"], Decoding(beam=1))
        captions = {row: join_words(self.vocabulary.decode(one.words)) for row, one in enumerate(found)}
        references = {row: photo.references for row, photo in enumerate(self.data.val)}
        cider = score(captions, references, self.data.language, ["cider"])["CIDEr-D"]

        loss, tokens = 0.0, 0
        for examples in torch.arange(len(self.data.val)).split(CHUNK):
            batch = self._batch("val", examples.tolist())
            count = sum(len(caption) + 1 for caption in batch.captions)
            loss, tokens = loss + float(self.model.loss(batch)) * count, tokens + count
        return {"validation CIDEr-D": cider or 0.0, "validation loss": loss / tokens}
