"""The one decoder: greedy, beam search and sampling, in one or two directions, for any model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from captionlab.data.text.vocabulary import END, START, UNKNOWN
from captionlab.engine.guidance import BARRED, Guided, is_styled
from captionlab.engine.settings import Decoding
from captionlab.errors import CaptionlabError
from captionlab.models.captioner import Captioner, Tensors, take
from captionlab.models.layers.linear import looping
from captionlab.models.layers.packing import Groups, Tokens

VERSION = 1
"""Raise this when the same weights give other captions, so that cached predictions are made anew."""


@dataclass(frozen=True)
class Hypothesis:
    words: list[int]  # in reading order, without start and end
    log_probability: float  # of the words and the end token
    mean_probability: float  # of the same tokens
    backward: bool = False


def decode(
    model: Captioner, images: Tensors, how: Decoding, generator: torch.Generator | None = None
) -> list[Hypothesis]:
    """One caption an image. Of two directions' captions the likelier is kept, and a tie goes backward."""

    def merit(found: Hypothesis) -> float:
        return found.log_probability / (len(found.words) + 1) if how.choice == "log" else found.mean_probability

    return [max(reversed(rivals), key=merit) for rivals in zip(*candidates(model, images, how, generator), strict=True)]


def candidates(
    model: Captioner,
    images: Tensors,
    how: Decoding,
    generator: torch.Generator | None = None,
    copies: int = 1,
    any_token: bool = False,
) -> list[list[Hypothesis]]:
    """Each direction's captions: `copies` for the first image, then as many for the second, and so on.

    `any_token` lifts the ban on the start and unknown tokens and on an empty caption.
    """
    directions = _searches(model, images, how, generator, copies, any_token)
    return [[ranked[0] for ranked in found] for found in directions]


def whole_beams(model: Captioner, images: Tensors, how: Decoding) -> list[list[Hypothesis]]:
    """Each image's `how.beam` left-to-right captions, the best first."""
    return _searches(model, images, how, prune=False)[0]


@torch.no_grad()
def _searches(
    model: Captioner,
    images: Tensors,
    how: Decoding,
    generator: torch.Generator | None = None,
    copies: int = 1,
    any_token: bool = False,
    prune: bool = True,
) -> list[list[list[Hypothesis]]]:
    """By direction and search, the finished captions."""
    some = next(iter(images.values()))
    if how.evidence and "voice" in model.controls and is_styled(images["voice"]).any():
        model = Guided(model, how.guidance or 0, how.evidence)
    image = torch.arange(len(some), device=some.device).repeat_interleave(copies)
    directions, controls = model.directions(images), model.asked(images, image)
    with looping():
        forward, *others = [
            _search(decoder, memory, controls, image, how, generator, any_token, prune)
            for decoder, memory in directions
        ]
    backward = (
        [[replace(one, words=one.words[::-1], backward=True) for one in own] for own in found] for found in others
    )
    return [forward, *backward]


def _search(
    decoder: Captioner,
    memory: Tensors,
    controls: Tensors,
    image: Tensor,
    how: Decoding,
    generator: torch.Generator | None,
    any_token: bool,
    prune: bool,
) -> list[list[Hypothesis]]:
    """Run one search for each entry of `image`, side by side. Greedy and sampling are beams of one.

    Each live hypothesis is a row. A finished one gives up its row and narrows its beam by one, and a row
    that can no longer beat its search's best finished caption is dropped, so no work is spent on either.
    """
    searches, images, device = len(image), int(image[-1]) + 1, image.device
    search = torch.arange(searches, device=device)  # [rows] the search that each row belongs to
    words = torch.full((searches, 1), START, device=device)
    total, mass = torch.zeros(2, searches, device=device)  # [rows] sums of log p and of p
    state = decoder.begin(memory, Groups.of(image, images), controls)
    room = torch.full((searches, 1), how.beam, device=device)
    best_score = torch.full((searches,), -torch.inf, device=device)
    finished: list[list[tuple[float, Hypothesis]]] = [[] for _ in range(searches)]

    for length in range(1, how.max_words + 2):
        captions = Groups.of(image[search], images)
        vectors, state = decoder(Tokens(words[:, -1], [len(search)], captions), memory, state)
        log_p = vectors if isinstance(decoder, Guided) else decoder.output(vectors).float().log_softmax(1)
        if how.small_words is not None:
            _bar_untidy(log_p, words, how.small_words)
        if not any_token:
            log_p[:, [START, UNKNOWN, END] if length == 1 else [START, UNKNOWN]] = -torch.inf
        log_p, word = _propose(log_p, length, how, generator)

        beams = captions if searches == images else Groups.of(search, searches)
        offers = beams.spread(total[:, None] + log_p, -torch.inf).flatten(1)  # [searches, rows x proposals]
        top, offer = offers.topk(min(how.beam, offers.shape[1]))
        taken = (top > -torch.inf) & (torch.arange(top.shape[1], device=device) < room)
        parent = beams.spread(torch.arange(len(search), device=device)).gather(1, offer // word.shape[1])[taken]
        proposal = (offer % word.shape[1])[taken]
        search, total, word = search[parent], top[taken], word[parent, proposal]
        mass = mass[parent] + log_p[parent, proposal].exp()

        ended = word == END
        if ended.any():
            room -= torch.bincount(search[ended], minlength=searches)[:, None]
            score = total / length**how.length_penalty
            if prune:
                best_score.scatter_reduce_(0, search[ended], score[ended], "amax")
            parts = (part[ended].tolist() for part in (search, score, words[parent, 1:], total, mass / length))
            for index, merit, *found in zip(*parts, strict=True):
                finished[index].append((merit, Hypothesis(*found)))
        going = ~ended & (total / (how.max_words + 1) ** how.length_penalty > best_score[search])
        if not going.any():
            break
        search, total, mass, parent = search[going], total[going], mass[going], parent[going]
        words, state = torch.cat([words[parent], word[going, None]], 1), take(state, parent)
    return [[one for _, one in sorted(own, key=lambda pair: pair[0])[::-1]] for own in finished]


def _bar_untidy(log_p: Tensor, words: Tensor, small_words: Sequence[int]) -> None:
    """No caption ends on a small word, doubles a word, or has a pair of words twice unless both are small."""
    small = torch.isin(words, words.new_tensor(small_words))
    again = (words[:, :-1] == words[:, -1:]) & ~(small[:, -1:] & small[:, 1:])
    log_p.scatter_add_(1, words[:, 1:], -BARRED * again)
    log_p[torch.arange(len(words), device=words.device), words[:, -1]] -= BARRED
    log_p[:, END] -= BARRED * small[:, -1]


def _propose(log_p: Tensor, length: int, how: Decoding, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
    """[rows, proposals] The log-probabilities and numbers of the tokens that may follow each row."""
    if length > how.max_words:
        return log_p[:, END, None], torch.full((len(log_p), 1), END, device=log_p.device)
    if how.temperature is None:
        return log_p.max(1, keepdim=True) if how.beam == 1 else log_p.topk(min(how.beam, log_p.shape[1]))
    cumulative = (log_p / how.temperature).softmax(1).cumsum(1)
    draw = (1 - torch.rand(len(log_p), 1, generator=generator)).to(log_p.device) * cumulative[:, -1:]
    word = torch.searchsorted(cumulative, draw)
    return log_p.gather(1, word), word


@torch.no_grad()
def attention_behind(model: Captioner, images: Tensors, captions: Sequence[Hypothesis]) -> list[Tensor]:
    """Replay one caption an image, and return the attention behind each of its words: [words, rows]."""
    device = next(iter(images.values())).device
    own = Groups.of(torch.arange(len(captions), device=device), len(captions))
    written = [torch.tensor([START, *(one.words[::-1] if one.backward else one.words)]) for one in captions]
    replays = []
    for decoder, memory in model.directions(images):
        state, steps = decoder.begin(memory, own, model.asked(images, own.owner)), []
        for ids in pad_sequence(written, padding_value=END)[:-1].to(device):
            _, state = decoder(Tokens(ids, [len(ids)], own), memory, state)
            if "attention" not in state:
                raise CaptionlabError(f"{type(model).__name__} has no attention to show.")
            steps.append(state["attention"].float().cpu())
        replays.append(torch.stack(steps, 1))  # [images, words, rows]
    weights = [replays[one.backward][row, : len(one.words)] for row, one in enumerate(captions)]
    return [rows.flip(0) if one.backward else rows for rows, one in zip(weights, captions, strict=True)]
