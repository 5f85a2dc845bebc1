"""The decoder on a toy model whose every caption can be listed."""

from collections import Counter
from itertools import product

import pytest
import torch
from torch import nn

from captionlab.data.text.vocabulary import END, START, UNKNOWN
from captionlab.engine.decode import attention_behind, candidates, decode, whole_beams
from captionlab.engine.settings import Decoding
from captionlab.errors import CaptionlabError
from captionlab.models.captioner import Captioner
from captionlab.models.layers.two_way import TwoWay

WORDS, REAL = 6, [3, 4, 5]


class Trigram(Captioner):
    """Its input is a table of scores: [images, token before last, last token, next token]."""

    output = nn.Identity()

    def encode(self, images):
        return images

    def start(self, memory):
        return {"last": torch.full((len(memory["table"]),), START)}

    def forward(self, tokens, memory, state):
        after = {"last": tokens.ids, "attention": nn.functional.one_hot(tokens.ids, WORDS)}
        return memory["table"][tokens.image, state["last"], tokens.ids], after


class BothWays(TwoWay):
    def __init__(self):
        super().__init__()
        self.decoders = nn.ModuleList([Trigram(), Trigram()])

    def encode(self, images):
        return images


def tables(images=30):
    return torch.randn(images, WORDS, WORDS, WORDS).mul(2).log_softmax(3)


def log_probability(table, words):
    path = [START, START, *words, END]
    return sum(float(table[a, b, c]) for a, b, c in zip(path, path[1:], path[2:], strict=False))


@pytest.mark.parametrize("penalty", [0, 0.7, 1])
def test_a_wide_beam_finds_the_exhaustive_optimum(penalty):
    table = tables()
    every = [list(words) for length in range(1, 5) for words in product(REAL, repeat=length)]
    found = decode(Trigram(), {"table": table}, Decoding(beam=len(every), max_words=4, length_penalty=penalty))
    for own, one in zip(table, found, strict=True):
        assert one.words == max(every, key=lambda words: log_probability(own, words) / (len(words) + 1) ** penalty)


def textbook_beam(table, beam, max_words):
    live, done = [([], 0.0)], []
    for length in range(max_words + 1):
        allowed = [END] if length == max_words else [*REAL, END] if length else REAL
        offers = [
            ([*words, word], total + float(table[tuple([START, START, *words][-2:])][word]))
            for words, total in live
            for word in allowed
        ]
        kept = sorted(offers, key=lambda offer: -offer[1])[: beam - len(done)]
        done += [offer for offer in kept if offer[0][-1] == END]
        live = [offer for offer in kept if offer[0][-1] != END]
    return max(done, key=lambda offer: offer[1])[0][:-1]


@pytest.mark.parametrize("beam", [1, 2, 3])
def test_a_narrow_beam_is_the_textbooks_and_one_is_greedy(beam):
    table = tables(100)
    found = decode(Trigram(), {"table": table}, Decoding(beam=beam, max_words=7))
    expected = [log_probability(own, textbook_beam(own, beam, 7)) for own in table]  # two captions may tie
    assert [log_probability(own, one.words) for own, one in zip(table, found, strict=True)] == pytest.approx(expected)


@pytest.mark.parametrize("how", [Decoding(1, 9), Decoding(3, 9), Decoding(1, 9, temperature=1)])
def test_a_model_that_never_ends_and_loves_the_unknown_word_gives_a_full_clean_caption(how):
    table = tables(4)
    table[..., END], table[..., UNKNOWN] = -1e4, 5
    for one in decode(Trigram(), {"table": table}, how):
        assert len(one.words) == 9
        assert set(one.words) <= set(REAL)


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_sampling_follows_the_model_and_its_seed(temperature):
    table, how = tables(1) / 2, Decoding(beam=1, max_words=1, temperature=temperature)
    first, again = (
        candidates(Trigram(), {"table": table}, how, torch.Generator().manual_seed(3), 3000)[0] for _ in range(2)
    )
    counts = Counter(one.words[0] for one in first)
    expected = (table[0, START, START, REAL] / temperature).softmax(0).tolist()
    assert [counts[word] / 3000 for word in REAL] == pytest.approx(expected, abs=0.03)
    assert first == again


def test_the_backward_caption_is_flipped_and_wins_a_tie():
    images, how = {"table": tables()}, Decoding(max_words=5)
    ahead, chosen = decode(Trigram(), images, how), decode(BothWays(), images, how)
    assert [one.words for one in chosen] == [one.words[::-1] for one in ahead]
    assert all(one.backward for one in chosen)


def test_attention_is_lined_up_with_the_words():
    images = {"table": tables()}
    for model in (Trigram(), BothWays()):
        found = decode(model, images, Decoding(max_words=5))
        for one, weights in zip(found, attention_behind(model, images, found), strict=True):
            read = [*one.words[1:], START] if one.backward else [START, *one.words[:-1]]
            assert weights.argmax(1).tolist() == read


@pytest.mark.parametrize(
    "settings",
    [
        {"beam": 0},
        {"temperature": 1},
        {"beam": 1, "temperature": 0},
        {"choice": "x"},
        {"top_p": 0.9},
        {"groups": 2},
        {"diversity": 1},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(CaptionlabError):
        Decoding(**settings)


def test_samples_for_self_critical_training_follow_the_whole_distribution():
    table, how = tables(1) / 2, Decoding(beam=1, max_words=3, temperature=1)
    [found] = candidates(Trigram(), {"table": table.log_softmax(3)}, how, copies=3000, any_token=True)
    counts = Counter([*one.words, END][0] for one in found)
    expected = table[0, START, START].softmax(0).tolist()
    assert [counts[token] / 3000 for token in range(WORDS)] == pytest.approx(expected, abs=0.03)


def test_nucleus_sampling_draws_in_proportion_from_the_smallest_set_that_is_likely_enough():
    table = torch.tensor([1e-9, 1e-9, 1e-9, 0.2, 0.5, 0.3]).log().expand(1, WORDS, WORDS, WORDS)
    for top_p, expected in {0.4: [0, 1, 0], 0.7: [0, 0.625, 0.375], 1: [0.2, 0.5, 0.3]}.items():
        [drawn] = candidates(Trigram(), {"table": table}, Decoding(1, 1, temperature=1, top_p=top_p), copies=3000)
        counts = Counter(one.words[0] for one in drawn)
        assert [counts[word] / 3000 for word in REAL] == pytest.approx(expected, abs=0.03)
        assert {word for word, share in zip(REAL, expected, strict=True) if share} == set(counts)


def textbook_diverse_greedy(table, groups, diversity, max_words):
    """Each group in turn takes its best word, less a penalty for each earlier group that took it at this step."""
    captions = [[START, START] for _ in range(groups)]
    for length in range(max_words + 1):
        allowed, taken = [END] if length == max_words else [*REAL, END] if length else REAL, []
        for caption in (caption for caption in captions if caption[-1] != END):
            scores = {word: table[caption[-2], caption[-1], word] - diversity * taken.count(word) for word in allowed}
            caption.append(max(scores, key=scores.get))
            taken.append(caption[-1])
    return sorted(caption[2:-1] for caption in captions)


@pytest.mark.parametrize("diversity", [0, 0.5, 3])
def test_diverse_beam_search_is_the_textbooks(diversity):
    table, decoding = tables(), Decoding(beam=3, max_words=5, groups=3, diversity=diversity)
    beams = whole_beams(Trigram(), {"table": table}, decoding)
    for scores, beam, best in zip(table, beams, decode(Trigram(), {"table": table}, decoding), strict=True):
        assert sorted(one.words for one in beam) == textbook_diverse_greedy(scores, 3, diversity, 5)
        assert best.log_probability == pytest.approx(max(log_probability(scores, one.words) for one in beam), abs=1e-4)


def test_groups_that_pay_nothing_are_plain_beams():
    images = {"table": tables()}
    grouped, plain = Decoding(4, 6, groups=2, diversity=0), Decoding(2, 6)
    assert decode(Trigram(), images, grouped) == decode(Trigram(), images, plain)


@pytest.mark.parametrize("decoding", [Decoding(3, 6, barred=[4]), Decoding(1, 6, temperature=2, barred=[4])])
def test_a_barred_word_is_never_written(decoding):
    table = tables()
    table[..., 4] = 50
    assert {word for one in decode(Trigram(), {"table": table}, decoding) for word in one.words} == {3, 5}
