"""The one decoder: greedy, beam search and sampling, in one or two directions, for any model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from captionlab import hardware
from captionlab.data.text.vocabulary import END, START
from captionlab.engine.guidance import Guided, is_styled
from captionlab.engine.search import Hypothesis, Search
from captionlab.engine.settings import Decoding
from captionlab.engine.speed import fixed_weights
from captionlab.errors import CaptionlabError
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Groups, Tokens

VERSION = 2
"""Raise this when the same weights give other captions, so that cached predictions are made anew."""


def decode(
    model: Captioner, images: Tensors, decoding: Decoding, generator: torch.Generator | None = None
) -> list[Hypothesis]:
    """One caption an image. Of two directions' captions the likelier is kept, and a tie goes backward."""

    def likelihood(caption: Hypothesis) -> float:
        if decoding.choice == "log":
            return caption.log_probability / (len(caption.words) + 1)
        return caption.mean_probability

    by_direction = candidates(model, images, decoding, generator)
    return [max(reversed(rivals), key=likelihood) for rivals in zip(*by_direction, strict=True)]


def candidates(
    model: Captioner,
    images: Tensors,
    decoding: Decoding,
    generator: torch.Generator | None = None,
    copies: int = 1,
    any_token: bool = False,
) -> list[list[Hypothesis]]:
    """Each direction's captions: `copies` for the first image, then as many for the second, and so on.

    `any_token` lifts the ban on the start and unknown tokens and on an empty caption.
    """
    by_direction = _search(model, images, decoding, generator, copies, any_token)
    return [[ranked[0] for ranked in searches] for searches in by_direction]


def whole_beams(model: Captioner, images: Tensors, decoding: Decoding) -> list[list[Hypothesis]]:
    """Each image's `decoding.beam` left-to-right captions, the best first."""
    return _search(model, images, decoding, prune=False)[0]


@torch.no_grad()
def _search(
    model: Captioner,
    images: Tensors,
    decoding: Decoding,
    generator: torch.Generator | None = None,
    copies: int = 1,
    any_token: bool = False,
    prune: bool = True,
) -> list[list[list[Hypothesis]]]:
    """By direction and by copy of an image, the finished captions, the best first."""
    if decoding.evidence and "voice" in model.controls and is_styled(images["voice"]).any():
        model = Guided(model, decoding.guidance or 0, decoding.evidence)
    some_input, groups = next(iter(images.values())), decoding.groups or 1
    image = torch.arange(len(some_input), device=some_input.device).repeat_interleave(copies * groups)
    controls = model.controls_for(images, image)
    by_direction = []
    with hardware.minding_memory(), fixed_weights():
        for backward, (decoder, memory) in enumerate(model.directions(images)):
            finished = Search(image, decoding, generator, any_token, prune).run(decoder, memory, controls)
            merged = (
                [caption for group in beams for caption in group] for beams in batched(finished, groups, strict=True)
            )
            by_direction.append([_ranked(captions, bool(backward)) for captions in merged])
    return by_direction


def _ranked(captions: list[Hypothesis], backward: bool) -> list[Hypothesis]:
    captions = sorted(captions, key=lambda caption: caption.score)[::-1]
    return (
        [replace(caption, words=caption.words[::-1], backward=True) for caption in captions] if backward else captions
    )


@torch.no_grad()
def attention_behind(model: Captioner, images: Tensors, captions: Sequence[Hypothesis]) -> list[Tensor]:
    """Replay one caption an image, and return the attention behind each of its words: [words, rows]."""
    device = next(iter(images.values())).device
    one_each = Groups.of(torch.arange(len(captions), device=device), len(captions))
    as_written = [torch.tensor([START, *(one.words[::-1] if one.backward else one.words)]) for one in captions]
    replays = []
    for decoder, memory in model.directions(images):
        state = decoder.begin(memory, one_each, model.controls_for(images, one_each.owner))
        steps = []
        for ids in pad_sequence(as_written, padding_value=END)[:-1].to(device):
            _, state = decoder(Tokens(ids, [len(ids)], one_each), memory, state)
            if "attention" not in state:
                raise CaptionlabError(f"{type(model).__name__} has no attention to show.")
            steps.append(state["attention"].float().cpu())
        replays.append(torch.stack(steps, 1))  # [images, words, rows]
    weights = [replays[one.backward][row, : len(one.words)] for row, one in enumerate(captions)]
    return [rows.flip(0) if one.backward else rows for rows, one in zip(weights, captions, strict=True)]
