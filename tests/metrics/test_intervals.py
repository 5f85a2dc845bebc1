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
    assert found.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    assert (found.seeds, found.verdict) == (3, "supported")
    assert compare(runs(*b), runs(*a), "score").verdict == "contradicted"


def test_a_published_figure_gives_the_one_sample_interval():
    found = compare_with_figure(runs(55, 56, 58, noise=np.zeros(9)), 40, "score")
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


def test_one_seed_gives_the_paired_t_test():
    a, b = np.random.default_rng(2).gamma(2, 30, (2, 40))
    gain, expected = compare([{"score": a}], [{"score": b}], "score"), stats.ttest_rel(a, b)
    assert (gain.low, gain.high, gain.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_bleus_interval_is_near_the_paired_bootstraps():
    generator = np.random.default_rng(3)

    def run(rate):
        lengths = generator.integers(6, 12, 300)
        matches = generator.binomial(lengths, rate)
        return {"length": lengths, "reference_length": np.full(300, 10), "ngrams_1": lengths, "matches_1": matches}

    def bleu_1(run, rows):
        length = run["length"][rows].sum(-1)
        return 100 * np.exp(1 - 3000 / length) * run["matches_1"][rows].sum(-1) / length

    a, b, rows = run(0.6), run(0.5), generator.integers(300, size=(4000, 300))
    gain, percent = compare([a], [b], "BLEU-1"), compare([a], [b], "BLEU-1", relative=True)
    assert gain.difference == pytest.approx(bleu_1(a, slice(None)) - bleu_1(b, slice(None)))
    differences = bleu_1(a, rows) - bleu_1(b, rows)
    assert (gain.low, gain.high) == pytest.approx(np.quantile(differences, [0.025, 0.975]), abs=0.15)
    percentages = 100 * differences / bleu_1(b, rows)
    assert percent.high - percent.low == pytest.approx(np.ptp(np.quantile(percentages, [0.025, 0.975])), rel=0.04)


@pytest.mark.parametrize(
    ("levels", "metric", "options", "verdict"),
    [
        ((49.5, 50, 50.5), "CIDEr-D", {}, "smaller than claimed"),  # 0 ± 1.24
        ((49.5, 50, 50.5), "BLEU", {}, "inconclusive"),  # no size of interest
        ((49.5, 50, 50.5), "CIDEr-D", {"claimed": 1.2}, "inconclusive"),
        ((49, 50, 51), "CIDEr-D", {}, "inconclusive"),  # 0 ± 2.48
        ((49, 50, 51), "CIDEr-D", {"claimed": 2.5}, "smaller than claimed"),
        ((49, 50, 51), "CIDEr-D", {"claimed": 4.9, "relative": True}, "inconclusive"),  # 0% ± 4.97%
        ((49.5, 50, 50.5), "CIDEr-D", {"relative": True}, "smaller than claimed"),  # 2 points are 4%
        ((50.9, 51, 51.1), "CIDEr-D", {"claimed": 5}, "supported"),
        ((49.5, 50, 50.5), "CIDEr-D", {"margin": 1.3}, "supported"),
        ((49.5, 50, 50.5), "CIDEr-D", {"margin": 1.2}, "inconclusive"),
        ((46.5, 47, 47.5), "CIDEr-D", {"margin": 1.3}, "contradicted"),
        ((50,), "CIDEr-D", {}, "inconclusive"),
    ],
)
def test_verdicts(levels, metric, options, verdict):
    a, b = ([{metric: level + NOISE} for level in seeds] for seeds in (levels, (50, 50, 50)))
    assert compare(a, b, metric, **options).verdict == verdict


@pytest.mark.parametrize(("persistence", "seed_spread", "seeds"), [(0, 3, 3), (0, 2, 10), (0.5, 0, 3), (0.5, 3, 5)])
def test_the_interval_covers_95_percent(persistence, seed_spread, seeds):
    rates = simulate(3, seed_spread, persistence=persistence, seeds=seeds, images=200, trials=1000)
    assert 0.935 <= rates.covered <= 0.98


def test_noise_that_is_new_in_every_run_counts_once():
    rates = simulate(0, 0, persistence=0, seeds=10, images=200, trials=200)
    exact = 1.96 * 40 / np.sqrt(10 * 200)
    assert exact < rates.half_width < 1.2 * exact  # twice would give 1.41


def test_a_large_effect_is_found():
    assert simulate(8, 1, trials=100).supported > 0.9
