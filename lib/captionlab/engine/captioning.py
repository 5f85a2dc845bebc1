"""Captioning as the trainer sees it: batches for cross-entropy or self-critical training, and validation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched

import numpy as np
import torch

from captionlab import hardware
from captionlab.data.records import Dataset, Photo
from captionlab.data.text.tokens import join_words, spelled_words
from captionlab.data.text.vocabulary import END, UNKNOWN, Vocabulary
from captionlab.data.voices import VOICES, language_of
from captionlab.engine.decode import candidates, decode
from captionlab.engine.parts import Part
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError
from captionlab.metrics import CiderReward, score
from captionlab.models.captioner import Batch, Captioner, Tensors
from captionlab.vision.extractor import CHUNK
from captionlab.vision.inputs import Inputs


class Split:
    """A split's captions as numbers, with their controls. `rows[voice][photo]` says which captions are whose."""

    def __init__(self, photos: Sequence[Photo], language: str, vocabulary: Vocabulary, parts: Sequence[Part]) -> None:
        captions = [caption for photo in photos for caption in photo.captions]
        self.words = [
            vocabulary.encode(spelled_words(caption.text, language_of(caption.voice, language))) for caption in captions
        ]
        self.controls = {"voice": np.array([VOICES.index(caption.voice) for caption in captions])}
        for part in parts:
            self.controls |= part.for_captions(captions, language)
        self.rows: dict[str, list[list[int]]] = {voice: [[] for _ in photos] for voice in VOICES}
        photo_numbers = (number for number, photo in enumerate(photos) for _ in photo.captions)
        for row, (number, caption) in enumerate(zip(photo_numbers, captions, strict=True)):
            self.rows[caption.voice][number].append(row)

    def batch(
        self, images: Tensors, examples: Sequence[int], voices: Collection[str], controls: Sequence[str]
    ) -> Batch:
        """Every caption that these photos have in these voices."""
        pairs = [
            (place, row) for place, photo in enumerate(examples) for voice in voices for row in self.rows[voice][photo]
        ]
        image, rows = np.transpose(pairs)
        return Batch(
            images,
            [self.words[row] for row in rows],
            hardware.to_device(image).long(),
            controls={name: hardware.to_device(self.controls[name][rows]) for name in controls},
        )


class Captioning:
    def __init__(
        self,
        model: Captioner,
        data: Dataset,
        vocabulary: Vocabulary,
        inputs: dict[str, Inputs],
        training: Training,
        parts: Sequence[Part] = (),
    ) -> None:
        self.model = model
        self.data = data
        self.vocabulary = vocabulary
        self.inputs = inputs
        self.training = training
        self.size = len(data.train)
        self.voices = training.voices or data.voices
        if lacking := [voice for voice in self.voices if voice not in data.voices]:
            raise CaptionlabError(f"{data.name} has no {lacking[0]} captions to train on.")
        self.rewarded = (training.rewarded or self.voices) if training.samples else ()
        self.train = Split(data.train, data.language, vocabulary, parts)
        self.val = Split(data.val, data.language, vocabulary, parts)

    def read(self, examples: list[int]) -> Tensors:
        return self.inputs["train"].read(examples)

    def batches(self, examples: list[int], loaded: Tensors) -> Iterator[Batch]:
        images = {name: hardware.to_device(rows) for name, rows in loaded.items()}
        for voice in self.rewarded:
            yield from self.self_critical(_in_voice(images, voice), examples, self.rewards[voice])
        if teacher_forced := [voice for voice in self.voices if voice not in self.rewarded]:
            batch = self.train.batch(images, examples, teacher_forced, self.model.controls)
            yield replace(batch, smoothing=self.training.smoothing)

    @cached_property
    def rewards(self) -> dict[str, CiderReward]:
        """CIDEr-D with the end token counted as a word, or a caption could gain by stopping in mid-phrase.

        The references' unknown words get a number that no model can write, so that writing one earns nothing.
        """
        unwritable = {UNKNOWN: len(self.vocabulary)}
        references = [[*(unwritable.get(word, word) for word in caption), END] for caption in self.train.words]
        return {
            voice: CiderReward([[references[row] for row in rows] for rows in self.train.rows[voice]])
            for voice in self.rewarded
        }

    def self_critical(self, images: Tensors, examples: list[int], reward: CiderReward) -> Iterator[Batch]:
        """Rennie et al. (CVPR 2017): weight each sampled caption's loss by how far it beats a baseline.

        The baseline is the mean reward of the image's other samples (Luo, 2020), which needs no greedy pass.
        Samples must come from the very distribution that the loss scores. Were a token banned, the model could
        make bad samples ever less likely by moving its probability there, and training would diverge.
        """
        self.model.eval()  # no dropout, so that the captions come from the distribution that is updated
        samples = self.training.samples
        image = torch.arange(len(examples), device=hardware.device()).repeat_interleave(samples)
        photos = [example for example in examples for _ in range(samples)]
        sampling = Decoding(beam=1, temperature=1, max_words=50)
        for direction, sampled in enumerate(candidates(self.model, images, sampling, copies=samples, any_token=True)):
            captions = [hypothesis.words for hypothesis in sampled]
            rewards = reward([[*words, END] for words in captions], photos).reshape(-1, samples) / 100
            baseline = (rewards.sum(1, keepdims=True) - rewards) / (samples - 1)
            advantage = hardware.to_device((rewards - baseline).ravel().astype(np.float32))
            yield Batch(images, captions, image, weights=advantage, direction=direction)

    def validate(self, model: Captioner) -> dict[str, float]:
        """Greedy CIDEr-D, averaged over the voices, and the loss a token."""
        total_loss, total_tokens = 0.0, 0
        captions: dict[str, list[list[int]]] = {voice: [] for voice in self.voices}
        for examples in batched(range(len(self.data.val)), CHUNK, strict=False):
            images = self.inputs["val"][examples]
            batch = self.val.batch(images, examples, self.voices, model.controls)
            tokens = sum(len(caption) + 1 for caption in batch.captions)
            total_loss += float(model.loss(batch)) * tokens
            total_tokens += tokens
            for voice, written in captions.items():
                written += [best.words for best in decode(model, _in_voice(images, voice), Decoding(beam=1))]
        return {
            "validation CIDEr-D": float(np.mean([self._cider(written, voice) for voice, written in captions.items()])),
            "validation loss": total_loss / total_tokens,
        }

    def _cider(self, captions: list[list[int]], voice: str) -> float:
        language = language_of(voice, self.data.language)
        predictions = {row: join_words(self.vocabulary.decode(words), language) for row, words in enumerate(captions)}
        references = {
            row: [caption.text for caption in photo.captions if caption.voice == voice]
            for row, photo in enumerate(self.data.val)
        }
        return score(predictions, references, language, ["cider"])["CIDEr-D"] or 0.0


def _in_voice(images: Tensors, voice: str) -> Tensors:
    return {**images, "voice": torch.full_like(images["voice"], VOICES.index(voice))} if "voice" in images else images
