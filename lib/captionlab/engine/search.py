"""Beam search, for many images side by side. Greedy decoding and sampling are beams of one."""

from dataclasses import dataclass

import torch
from torch import Tensor

from captionlab.data.text.vocabulary import END, START, UNKNOWN
from captionlab.engine.guidance import BARRED
from captionlab.engine.settings import Decoding
from captionlab.models.captioner import Captioner, Tensors, take
from captionlab.models.layers.packing import Groups, Tokens


@dataclass(frozen=True)
class Hypothesis:
    words: list[int]  # in reading order, without start and end
    log_probability: float  # of the words and the end token
    mean_probability: float  # of the same tokens
    score: float  # what a search ranks by: the log-probability after the length penalty
    backward: bool = False


class Search:
    """One beam for each entry of `image`.

    Each live hypothesis is a row. A finished one gives up its row and narrows its beam by one. With `prune`, a row
    that can no longer beat its beam's best finished caption is dropped, so no work is spent on either.
    """

    def __init__(
        self, image: Tensor, decoding: Decoding, generator: torch.Generator | None, any_token: bool, prune: bool
    ) -> None:
        self.image = image
        self.decoding = decoding
        self.generator = generator
        self.any_token = any_token
        self.prune = prune
        self.groups = decoding.groups or 1  # of diverse beam search: each is a beam of its own here
        self.width = decoding.beam // self.groups

        beams, device = len(image), image.device
        self.beam = torch.arange(beams, device=device)  # [rows] the beam that each row is in
        self.words = torch.full((beams, 1), START, device=device)  # [rows, length]
        self.log_probability = torch.zeros(beams, device=device)  # [rows] the sum over its words
        self.probability = torch.zeros(beams, device=device)  # [rows] likewise
        self.room = torch.full((beams, 1), self.width, device=device)  # how many rows each beam may still have
        self.best_score = torch.full((beams,), -torch.inf, device=device)  # of each beam's finished captions
        self.finished: list[list[Hypothesis]] = [[] for _ in range(beams)]
        self.banned = torch.tensor([START, UNKNOWN, *(decoding.barred or ())], device=device)
        self.tidy = None if decoding.small_words is None else Tidy(decoding, device)

    def run(self, decoder: Captioner, memory: Tensors, controls: Tensors) -> list[list[Hypothesis]]:
        """Each beam's finished captions."""
        images = int(self.image[-1]) + 1
        state = decoder.begin(memory, Groups.of(self.image, images), controls)
        while len(self.beam):
            captions = Groups.of(self.image[self.beam], images)
            hidden, state = decoder(Tokens(self.words[:, -1], [len(self.beam)], captions), memory, state)
            log_p = self.allowed(decoder.log_probabilities(hidden))  # [rows, words]
            beams = captions if len(self.image) == images else Groups.of(self.beam, len(self.image))
            parent, word = self.choose(log_p, beams) if self.groups == 1 else self.choose_diversely(log_p, beams)
            parent = self.extend(parent, word, log_p[parent, word])
            state = take(state, parent)
        return self.finished

    def allowed(self, log_p: Tensor) -> Tensor:
        """Rule out the tokens that may not come next."""
        if self.tidy:
            self.tidy.penalise(log_p, self.words)
        if not self.any_token:
            log_p.index_fill_(1, self.banned, -torch.inf)
            if self.words.shape[1] == 1:
                log_p[:, END] = -torch.inf
        return log_p

    def choose(self, log_p: Tensor, beams: Groups) -> tuple[Tensor, Tensor]:
        """The best continuations of each beam: the row that each continues, and its next word."""
        proposed_log_p, proposed = self.propose(log_p)  # [rows, proposals]
        totals = beams.spread(self.log_probability[:, None] + proposed_log_p, -torch.inf)
        totals = totals.flatten(1)  # [beams, rows x proposals]
        best, place = totals.topk(min(self.width, totals.shape[1]))
        kept = (best > -torch.inf) & (torch.arange(best.shape[1], device=best.device) < self.room)
        row_numbers = beams.spread(torch.arange(len(log_p), device=log_p.device))
        parent = row_numbers.gather(1, place // proposed.shape[1])[kept]
        return parent, proposed[parent, (place % proposed.shape[1])[kept]]

    def choose_diversely(self, log_p: Tensor, beams: Groups) -> tuple[Tensor, Tensor]:
        """Vijayakumar et al. (AAAI 2018): the groups choose in turn, and pay for a word that earlier ones just took."""
        family, group = self.beam // self.groups, self.beam % self.groups
        times_taken = log_p.new_zeros(len(self.image) // self.groups, log_p.shape[1])
        diversity = 0.5 if self.decoding.diversity is None else self.decoding.diversity
        parents, words = [], []
        for turn in range(self.groups):
            penalised = log_p - diversity * times_taken[family]
            parent, word = self.choose(penalised.masked_fill_((group != turn)[:, None], -torch.inf), beams)
            times_taken.index_put_((family[parent], word), log_p.new_ones(()), accumulate=True)
            parents.append(parent)
            words.append(word)
        return torch.cat(parents), torch.cat(words)

    def propose(self, log_p: Tensor) -> tuple[Tensor, Tensor]:
        """[rows, proposals] The log-probabilities and numbers of the tokens that may follow each row."""
        if self.words.shape[1] > self.decoding.max_words:
            word = torch.full((len(log_p), 1), END, device=log_p.device)
        elif self.decoding.temperature is not None:
            word = sample(log_p, self.decoding.temperature, self.decoding.top_p, self.generator)
        elif self.width == 1:
            return log_p.max(1, keepdim=True)
        else:
            return log_p.topk(min(self.width, log_p.shape[1]))
        return log_p.gather(1, word), word

    def extend(self, parent: Tensor, word: Tensor, log_p: Tensor) -> Tensor:
        """Add each word to its parent, and file the captions that end. Returns the parents of those that go on."""
        beam, length = self.beam[parent], self.words.shape[1]
        log_probability = self.log_probability[parent] + log_p
        probability = self.probability[parent] + log_p.exp()

        ended = word == END
        if ended.any():
            score = log_probability / length**self.decoding.length_penalty
            self.room -= torch.bincount(beam[ended], minlength=len(self.room))[:, None]
            if self.prune:
                self.best_score.scatter_reduce_(0, beam[ended], score[ended], "amax")
            columns = beam, self.words[parent, 1:], log_probability, probability / length, score
            for number, *fields in zip(*(column[ended].tolist() for column in columns), strict=True):
                self.finished[number].append(Hypothesis(*fields))

        best_possible = log_probability / (self.decoding.max_words + 1) ** self.decoding.length_penalty
        live = (~ended & (best_possible > self.best_score[beam])).nonzero()[:, 0]
        self.beam = beam[live]
        self.words = torch.cat([self.words[parent[live]], word[live, None]], 1)
        self.log_probability = log_probability[live]
        self.probability = probability[live]
        return parent[live]


def sample(log_p: Tensor, temperature: float, top_p: float | None, generator: torch.Generator | None) -> Tensor:
    """[rows, 1] A word for each row. With `top_p` it comes from the nucleus (Holtzman et al., ICLR 2020)."""
    p = (log_p / temperature).softmax(1)
    if top_p is not None:
        descending, order = p.sort(1, descending=True)
        outside_nucleus = descending.cumsum(1) - descending >= top_p  # the likelier words already hold `top_p`
        p = p.scatter(1, order, descending.masked_fill(outside_nucleus, 0))
    cumulative = p.cumsum(1)
    uniform = 1 - torch.rand(len(p), 1, generator=generator)
    return torch.searchsorted(cumulative, uniform.to(p.device) * cumulative[:, -1:])


class Tidy:
    """No caption ends on a small word, doubles a word, or has a pair of words twice unless both are small.

    Each fault is a pair: a small word and the end, a word and itself, or the repeated pair. The pairs in
    `decoding.taught` are faults of the training captions too, and so are none.
    """

    def __init__(self, decoding: Decoding, device: torch.device) -> None:
        self.small_words = torch.tensor(decoding.small_words, dtype=torch.long, device=device)
        taught = torch.tensor(decoding.taught or [], dtype=torch.long, device=device).view(-1, 2)
        self.taught = taught[:, 0] << 32 | taught[:, 1]

    def penalise(self, log_p: Tensor, words: Tensor) -> None:
        last = words[:, -1:]
        small = torch.isin(words, self.small_words)
        repeats_a_pair = (words[:, :-1] == last) & ~(small[:, -1:] & small[:, 1:])
        next_word = torch.cat([words[:, 1:], last, torch.full_like(last, END)], 1)
        untidy = torch.cat([repeats_a_pair, torch.ones_like(small[:, -1:]), small[:, -1:]], 1)
        if len(self.taught):
            untidy &= ~torch.isin(last << 32 | next_word, self.taught)
        log_p.scatter_add_(1, next_word, -BARRED * untidy)
