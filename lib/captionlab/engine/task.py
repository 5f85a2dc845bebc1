"""Captioning as the trainer sees it: batches for cross-entropy or self-critical training, and validation."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from captionlab import hardware
from captionlab.data.records import Dataset
from captionlab.data.text.tokens import join_words, spelled_words
from captionlab.data.text.vocabulary import END, UNKNOWN, Vocabulary
from captionlab.data.voices import VOICES, language_of
from captionlab.engine.decode import Hypothesis, candidates, decode
from captionlab.engine.given import caption_controls
from captionlab.engine.prefetch import ReadAhead
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError
from captionlab.metrics import CiderReward, score
from captionlab.models.captioner import Batch, Captioner, Tensors
from captionlab.vision.inputs import Inputs, to_tensor

CHUNK = 64
"""Images decoded or validated at once."""


def chunks(inputs: Inputs) -> Iterator[Tensors]:
    return (inputs[first : first + CHUNK] for first in range(0, len(inputs), CHUNK))


def decode_all(model: Captioner, inputs: Inputs, how: Decoding, seed: int = 0) -> list[Hypothesis]:
    generator = torch.Generator().manual_seed(seed)
    return [found for images in chunks(inputs) for found in decode(model, images, how, generator)]


class _Captions:
    """A split's captions as numbers, with their controls. `rows[voice][photo]` says which are whose."""

    def __init__(self, data: Dataset, split: str, vocabulary: Vocabulary, controls: tuple[str, ...]) -> None:
        photos = data.splits[split]
        flat = [(number, caption) for number, photo in enumerate(photos) for caption in photo.captions]
        self.words = [
            vocabulary.encode(spelled_words(one.text, language_of(one.voice, data.language))) for _, one in flat
        ]
        self.controls = caption_controls([one for _, one in flat], controls, data.language)
        self.rows: dict[str, list[list[int]]] = {voice: [[] for _ in photos] for voice in data.voices}
        for row, (number, one) in enumerate(flat):
            self.rows[one.voice][number].append(row)

    def batch(self, images: Tensors, examples: list[int], voices: Collection[str]) -> Batch:
        pairs = [(at, row) for at, one in enumerate(examples) for voice in voices for row in self.rows[voice][one]]
        image, rows = np.transpose(pairs)
        controls = {name: to_tensor(array[rows]) for name, array in self.controls.items()}
        return Batch(images, [self.words[row] for row in rows], to_tensor(image).long(), controls=controls)


class Captioning:
    def __init__(
        self, model: Captioner, data: Dataset, vocabulary: Vocabulary, inputs: dict[str, Inputs], how: Training
    ) -> None:
        self.model, self.data, self.vocabulary, self.inputs, self.how = model, data, vocabulary, inputs, how
        self.size, self.voices = len(data.train), how.voices or data.voices
        if lacking := [voice for voice in self.voices if voice not in data.voices]:
            raise CaptionlabError(f"{data.name} has no {lacking[0]} captions to train on.")
        self.read = ReadAhead(inputs["train"].read)
        self.rewarded = (how.rewarded or self.voices) if how.samples else ()
        self.captions = {split: _Captions(data, split, vocabulary, model.controls) for split in ("train", "val")}

    def batches(self, examples: list[int]) -> Iterator[Batch]:
        images = {name: to_tensor(rows) for name, rows in self.read(examples).items()}
        for voice in self.rewarded:
            yield from self._self_critical(_asking(images, voice), examples, self.rewards[voice])
        if copied := [voice for voice in self.voices if voice not in self.rewarded]:
            yield replace(self.captions["train"].batch(images, examples, copied), smoothing=self.how.smoothing)

    @cached_property
    def rewards(self) -> dict[str, CiderReward]:
        """CIDEr-D with the end token counted as a word, or a caption could gain by stopping in mid-phrase.

        The references' unknown words get a number that no model can write, so that writing one earns nothing.
        """
        train, unwritable = self.captions["train"], {UNKNOWN: len(self.vocabulary)}
        words = [[*(unwritable.get(word, word) for word in caption), END] for caption in train.words]
        return {
            voice: CiderReward([[words[row] for row in own] for own in train.rows[voice]]) for voice in self.rewarded
        }

    def _self_critical(self, images: Tensors, examples: list[int], reward: CiderReward) -> Iterator[Batch]:
        """Rennie et al. (CVPR 2017): weight each sampled caption's loss by how far it beats a baseline.

        The baseline is the mean reward of the image's other samples (Luo, 2020), which needs no greedy pass.
        Samples must come from the very distribution that the loss scores. Were a token banned, the model could
        make bad samples ever less likely by moving its probability there, and training would diverge.
        """
        self.model.eval()  # no dropout, so that the captions come from the distribution that is updated
        count, device = self.how.samples, hardware.device()
        image = torch.arange(len(examples), device=device).repeat_interleave(count)
        photos = [example for example in examples for _ in range(count)]
        drawn = candidates(self.model, images, Decoding(beam=1, temperature=1, max_words=50), None, count, True)
        for direction, found in enumerate(drawn):
            captions = [one.words for one in found]
            rewards = reward([[*words, END] for words in captions], photos).reshape(-1, count) / 100
            advantage = (rewards - rewards.mean(1, keepdims=True)) * count / (count - 1)
            weights = torch.tensor(advantage.ravel(), dtype=torch.float32, device=device)
            yield Batch(images, captions, image, weights=weights, direction=direction)

    def validate(self) -> dict[str, float]:
        """Greedy CIDEr-D, averaged over the voices, and the loss a token."""
        loss, tokens = 0.0, 0
        for examples in torch.arange(len(self.data.val)).split(CHUNK):
            batch = self.captions["val"].batch(self.inputs["val"][examples.tolist()], examples.tolist(), self.voices)
            count = sum(len(caption) + 1 for caption in batch.captions)
            loss, tokens = loss + float(self.model.loss(batch)) * count, tokens + count
        return {
            "validation CIDEr-D": float(np.mean(list(map(self._cider, self.voices)))),
            "validation loss": loss / tokens,
        }

    def _cider(self, voice: str) -> float:
        language = language_of(voice, self.data.language)
        asked = (_asking(images, voice) for images in chunks(self.inputs["val"]))
        found = [one for images in asked for one in decode(self.model, images, Decoding(beam=1))]
        captions = {row: join_words(self.vocabulary.decode(one.words), language) for row, one in enumerate(found)}
        references = {
            row: [one.text for one in photo.captions if one.voice == voice] for row, photo in enumerate(self.data.val)
        }
        return score(captions, references, language, ["cider"])["CIDEr-D"] or 0.0


def _asking(images: Tensors, voice: str) -> Tensors:
    return {**images, "voice": torch.full_like(images["voice"], VOICES.index(voice))} if "voice" in images else images
