import numpy as np
import pytest
from scipy import stats

from captionlab.errors import CaptionlabError
from captionlab.metrics import compare, compare_with_figure, evaluate, interval, simulate

NOISE = np.random.default_rng(1).normal(0, 10, 400)
NOISE -= NOISE.mean()


def runs(*levels, noise=NOISE):
    return [{"score": level + noise} for level in levels]


def test_interval_is_near_the_normal_one():
    margin = 1.96 * stats.sem(NOISE)
    assert interval(runs(49, 51), "score") == pytest.approx((50, 50 - margin, 50 + margin), abs=0.08)


def test_bleu_is_resampled_as_a_corpus_score():
    predictions = {1: "a dog runs on grass", 2: "a cat", 3: "two birds sit on a wire"}
    references = {1: ["a dog runs on the sand"], 2: ["a cat naps"], 3: ["two birds sit on a wire"]}
    found = evaluate(predictions, references)
    mean, low, high = interval([found.statistics], "BLEU-4")
    assert mean == pytest.approx(found.scores["BLEU-4"])
    assert low < mean < high


def test_spread_between_seeds_gives_welchs_interval():
    a, b = (55, 56, 58), (50, 50.5, 51, 49)
    found = compare(runs(*a), runs(*b), "score")  # the images' noise is shared, so pairing cancels it
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    assert (found.seeds, found.verdict) == (3, "supported")
    assert compare(runs(*b), runs(*a), "score").verdict == "contradicted"


def test_a_published_figure_gives_the_one_sample_interval():
    found = compare_with_figure(runs(55, 56, 58), 40, "score")
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp([15, 16, 18], 0).confidence_interval())
    assert found.verdict == "supported"


def test_combined_interval_adds_the_variances():
    a, b = runs(*[50, 52] * 8), runs(*[50, 52] * 8, noise=np.zeros(400))
    margin = 1.97 * np.sqrt(stats.sem(NOISE) ** 2 + 2 * stats.sem([50, 52] * 8) ** 2)
    assert compare(a, b, "score").high == pytest.approx(margin, rel=0.04)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (runs(50.3, 50.3, 50.3), runs(50, 50, 50, noise=-NOISE)),  # the seeds agree, the images do not
        (runs(45, 55, 65), runs(50, 50, 50)),  # the images agree, the seeds do not
        (runs(90), runs(50, 50, 50)),
        (runs(50.1, 50.1, 50.1), runs(50.1, 50.1)),
    ],
)
def test_inconclusive(a, b):
    assert compare(a, b, "score").verdict == "inconclusive"


def test_relative_difference():
    found = compare(runs(55, 55, noise=1.1 * NOISE), runs(50, 50), "score", relative=True)
    assert (found.difference, found.low, found.high) == pytest.approx((10, 10, 10))


@pytest.mark.parametrize(
    ("b", "message"),
    [
        ([], "one entry for each seed"),
        (runs(1, noise=NOISE[:9]), "different numbers of images"),
        ([{"scores": NOISE}], "Did you mean 'scores'"),
        (runs(np.nan), "no value"),
        (runs(0), "too near zero"),
    ],
)
def test_mistakes(b, message):
    with pytest.raises(CaptionlabError, match=message):
        compare(runs(50), b, "score", relative=True)


@pytest.mark.parametrize("seed_spread", [0, 1.5])
@pytest.mark.parametrize("persistence", [0, 0.5])
def test_equal_systems_are_seldom_called_different(seed_spread, persistence):
    rates = simulate(0, seed_spread, persistence=persistence, images=200, trials=1000)
    assert rates.called_different <= 0.05


def test_a_large_effect_is_found():
    assert simulate(8, 1, trials=100).supported > 0.9
