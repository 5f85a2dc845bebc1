"""The rules that can join a search, and whole beams, on toy models."""

from itertools import pairwise, product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from captionlab.data.text.small_words import untidy_pairs
from captionlab.data.text.vocabulary import END, START
from captionlab.engine.decode import decode, whole_beams
from captionlab.engine.search import Tidy
from captionlab.engine.settings import Decoding
from captionlab.metrics.fluency import fault_rates
from captionlab.models.captioner import Captioner

WORDS, SMALL = 6, 3


class Bigram(Captioner):
    """Its input is a table of scores: [images, voice, last token, next token]."""

    output, inputs, controls = nn.Identity(), ("table", "voice"), ("voice",)

    def encode(self, images):
        return images

    def begin(self, memory, captions, controls):
        return controls

    def forward(self, tokens, memory, state):
        return memory["table"][tokens.image, state["voice"].long(), tokens.ids], state


def log_probability(table, words):
    path = [START, *words, END]
    return sum(float(table[pair]) for pair in pairwise(path))


def random_images(seed):
    table = torch.randn(1, 3, WORDS, WORDS, generator=torch.Generator().manual_seed(seed)).mul(2).log_softmax(3)
    return {"table": table, "voice": torch.zeros(1)}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(seed=st.integers(0, 10**6), beam=st.integers(1, 5), penalty=st.floats(0, 2), longest=st.integers(1, 8))
def test_pruning_never_changes_the_best_of_a_whole_beam(seed, beam, penalty, longest):
    images, how = random_images(seed), Decoding(beam, longest, penalty)
    [ranked], [best] = whole_beams(Bigram(), images, how), decode(Bigram(), images, how)
    merits = [log_probability(images["table"][0, 0], one.words) / (len(one.words) + 1) ** penalty for one in ranked]
    assert merits == pytest.approx(sorted(merits, reverse=True), abs=1e-5)
    assert len({tuple(one.words) for one in ranked}) == len(ranked) == min(beam, 3 if longest == 1 else 9)
    assert best.log_probability == pytest.approx(ranked[0].log_probability)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_a_tidy_search_finds_the_best_tidy_caption(seed):
    def tidy(words):
        text = " ".join({SMALL: "with", 4: "dog", 5: "ball"}[word] for word in words)
        return not any(fault_rates([text], "en").values())

    images, every = random_images(seed), [list(words) for n in range(1, 5) for words in product([3, 4, 5], repeat=n)]
    [found] = decode(Bigram(), images, Decoding(len(every), 4, 2.0, small_words=[SMALL]))
    merits = {tuple(words): log_probability(images["table"][0, 0], words) / (len(words) + 1) ** 2 for words in every}
    assert merits[tuple(found.words)] == pytest.approx(max(merits[tuple(words)] for words in filter(tidy, every)))
    assert tidy(found.words)


def test_faults_are_counted():
    captions = ["a dog with a", "a red hat and a red hat", "a man in a hat in a park", "a dog runs"]
    assert fault_rates(captions, "en") == {"dangling, %": 25, "repeating, %": 25}
    assert fault_rates(["كلب يجري إلى"], "ar")["dangling, %"] == 100


def test_a_styled_caption_goes_on_until_it_has_shown_its_style():
    """Every voice would stop after word 3. Word 4 is the romantic voice's own, and word 5 the humorous one's."""
    table = torch.full((3, WORDS, WORDS), 1e-3)
    table[:, START, 3], table[:, 3:, END], table[:, 3, 3] = 1, 1, 0.5
    table[1, 3, 4] = table[2, 3, 5] = 0.2
    images = {"table": table.log().expand(3, -1, -1, -1), "voice": torch.arange(3.0)}
    assert [one.words for one in decode(Bigram(), images, Decoding())] == [[3], [3], [3]]
    assert [one.words for one in decode(Bigram(), images, Decoding(evidence=2, guidance=0.5))] == [[3], [3, 4], [3, 5]]


def test_a_tidy_search_bars_nothing_that_the_training_captions_do():
    """The caption doubles 4, has the pair 4 5 twice, and ends on a small word."""
    caption = [4, 4, 5, 4, 5, SMALL]
    taught = untidy_pairs([caption], [SMALL])
    assert taught == [(SMALL, END), (4, 4), (4, 5)]
    for pairs, penalised in ((taught, 0), ([], 3)):
        tidy, count = Tidy(Decoding(small_words=[SMALL], taught=pairs), torch.device("cpu")), 0
        for length, word in enumerate([*caption, END]):
            tidy.penalise(log_p := torch.zeros(1, WORDS), torch.tensor([[START, *caption[:length]]]))
            count += bool(log_p[0, word])
        assert count == penalised
