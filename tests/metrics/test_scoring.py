import json
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge, my_lcs

from captionlab.errors import CaptionlabError
from captionlab.metrics import CiderReward, ScoreWarning, evaluate, score
from captionlab.metrics.rouge import common_lengths

REFERENCES = {"dog": ["A brown dog runs fast.", "The dog is out."], "cat": ["One cat sleeps on mats."]}
PREDICTIONS = {"dog": "a brown dog runs", "cat": "one cat sleeps on mats"}


def sentences(least):
    return st.lists(st.sampled_from("abcde"), min_size=least, max_size=9).map(" ".join)


@given(st.lists(st.tuples(sentences(0), st.lists(sentences(1), min_size=1, max_size=7)), min_size=2, max_size=6))
@settings(deadline=None, derandomize=True)
def test_scores_equal_the_coco_tool(images):
    predictions = {image: caption for image, (caption, _) in enumerate(images)}
    references = {image: group for image, (_, group) in enumerate(images)}
    found = evaluate(predictions, references)
    assume(not found.reasons)
    listed = {image: [caption] for image, caption in predictions.items()}
    bleus, _ = Bleu(4).compute_score(references, listed, verbose=0)
    assert [found.scores[f"BLEU-{n}"] / 100 for n in (1, 2, 3, 4)] == pytest.approx(bleus)
    for key, tool in {"ROUGE-L": Rouge(), "CIDEr-D": Cider()}.items():
        whole, each = tool.compute_score(references, listed)
        assert found.scores[key] / 100 == pytest.approx(whole)
        assert found.statistics[key] / 100 == pytest.approx(each)


def test_published_scores(real_data):
    files = [json.loads((real_data / "metric_reference" / name).read_bytes()) for name in ("res.json", "gts.json")]
    published = [57.93995755, 40.43912974, 27.85363857, 19.08290438, 39.62526936, 59.97905185]
    assert list(score(*files, tokenized=True).values()) == pytest.approx(published, abs=1e-6)
    # One reference still ends in a full stop, which a second tokenising removes.
    assert list(score(*files).values()) == pytest.approx(published, abs=0.05)


def test_hand_worked_values():
    found = evaluate(PREDICTIONS, REFERENCES)
    assert found.images == ["dog", "cat"]
    assert found.statistics["matches_2"].tolist() == [3, 4]
    assert found.statistics["reference_length"].tolist() == [4, 5]
    assert found.statistics["ROUGE-L"] == pytest.approx([100 * 2.44 * 0.8 / (0.8 + 1.44), 100])
    assert found.statistics["CIDEr-D"][1] == pytest.approx(1000)


def test_long_subsequences():
    first, second = (random.Random(seed).choices("abc", k=150) for seed in (1, 2))
    assert common_lengths(first, [second]) == [my_lcs(first, second)]


def test_order_and_separators_change_nothing():
    shuffled = {image: group[::-1] for image, group in reversed(REFERENCES.items())}
    untidy = {"cat": "One cat\r\nsleeps ||| on mats!", "dog": "a brown\rdog runs\n"}
    assert score(untidy, shuffled) == pytest.approx(score(PREDICTIONS, REFERENCES))


def test_one_image_has_no_cider():
    with pytest.warns(ScoreWarning, match="No CIDEr-D score.*need a corpus"):
        scores = score({1: "a dog runs fast"}, {1: ["a dog runs fast"]})
    assert scores.pop("CIDEr-D") is None
    assert list(scores.values()) == pytest.approx([100] * 5)


def test_empty_captions_score_zero():
    assert set(score({"dog": "", "cat": "..."}, REFERENCES).values()) == {0}


def test_references_without_a_prediction_are_left_out_aloud():
    with pytest.warns(ScoreWarning, match="2 of the references' 3 images.*'cow'"):
        assert score(PREDICTIONS, {**REFERENCES, "cow": ["a brown cow"]}) == score(PREDICTIONS, REFERENCES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"cow": "a cow"}, REFERENCES), "'cow' has a caption but is not in the references"),
        (({"dog": ["one", "two"]}, REFERENCES), "'dog' has 2 predicted captions"),
        (({"dog": None}, REFERENCES), "'dog' has a caption that is not text"),
        (({"dog": "a dog"}, {"dog": []}), "'dog' has no reference"),
        (({}, REFERENCES), "no predictions"),
        ((["a dog"], REFERENCES), "dictionaries"),
        ((PREDICTIONS, REFERENCES, "French"), "Unknown language"),
        (({"dog": "a " * 5001}, REFERENCES), "'dog' has a caption of 10,002 characters"),
        (({"dog": "a"}, {"dog": ["a " * 5001]}), "'dog' has a caption of 10,002 characters"),
        (({1: "狗"}, {1: ["一只狗在跑"]}, "en"), "Set the language to 'zh'"),
        (({1: "狗"}, {1: ["一只狗在跑"]}, "ar"), "Set the language to 'zh'"),
        (({1: "狗"}, {1: ["一只狗在跑", "a dog runs in the park"]}, "en"), "Set the language to 'other'"),
        ((PREDICTIONS, REFERENCES, "en", ["blue"]), "Did you mean 'bleu'"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(CaptionlabError, match=message):
        score(*arguments)


def test_arabic():
    predictions, references = {1: "قِطَّة، وكلب"}, {1: ["قطه كلب"]}
    found = evaluate(predictions, references, "ar", ["bleu", "meteor", "spice"])
    assert found.scores["BLEU-1"] == pytest.approx(50)  # the conjunction makes another word
    assert all(found.scores[key] is None and "English only" in found.reasons[key] for key in ("METEOR", "SPICE"))
    with pytest.warns(ScoreWarning, match="look Arabic"):
        evaluate(predictions, references, "en")
    assert evaluate(predictions, references, metrics=["bleu"]).scores["BLEU-1"] == pytest.approx(50)


@pytest.mark.parametrize("language", [None, "zh", "other"])
def test_chinese_is_scored_by_character(language):
    found = evaluate({1: "一只猫在跑"}, {1: ["一只狗在跑。"]}, language, ["bleu", "meteor"])
    assert [found.scores["BLEU-1"], found.scores["BLEU-2"]] == pytest.approx([80, 100 * (4 / 5 * 2 / 4) ** 0.5])
    assert "English only" in found.reasons["METEOR"]


def test_tokenized_chinese_keeps_its_words_but_must_have_some():
    assert score({1: "一只 猫"}, {1: ["一只 狗"]}, metrics=["bleu"], tokenized=True)["BLEU-1"] == pytest.approx(50)
    with pytest.raises(CaptionlabError, match="no spaces to split at"):
        score({1: "一只猫"}, {1: ["一只狗"]}, tokenized=True)


def test_a_stray_chinese_reference_is_pointed_out():
    with pytest.warns(UserWarning, match="1 of 31 captions"):
        assert score({1: "a dog"}, {1: ["a dog"] * 30 + ["一只狗"]}, "en", ["rouge"]) == {"ROUGE-L": 100}


def test_separators_are_spaces_in_tokenized_text_too():
    assert score({1: "a ||| dog\r\nruns"}, {1: ["a dog runs"]}, metrics=["rouge"], tokenized=True) == {"ROUGE-L": 100}


def test_reward_equals_the_coco_tool_in_any_batch():
    generator = np.random.default_rng(0)

    def sentence(words):
        return generator.integers(words, size=generator.integers(1, 9)).tolist()

    def text(ids):
        return " ".join(map(str, ids))

    references = [[sentence(6) for _ in range(1 + image % 4)] for image in range(20)]
    captions = [sentence(9) for _ in references]  # with words that no reference has
    _, expected = Cider().compute_score(
        {image: list(map(text, group)) for image, group in enumerate(references)},
        {image: [text(caption)] for image, caption in enumerate(captions)},
    )
    reward = CiderReward(references)
    for batch in ([*range(20)], [7, 3, 7], []):
        assert reward([captions[image] for image in batch], batch) == pytest.approx(100 * expected[batch])
    assert reward([[]], [0]).tolist() == [0]
    with pytest.raises(CaptionlabError, match="from 0 to 19"):
        reward([[1]], [20])


def test_importing_stays_light():
    code = "import sys, captionlab.metrics; assert not {'torch', 'scipy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_reward_does_not_depend_on_how_large_the_word_ids_are():
    sentences = np.random.default_rng(0).integers(400, size=(30_000, 6))  # so many that large ids cannot be packed
    small, large = (
        CiderReward(ids[:, None].tolist())(ids[:9, :5].tolist(), range(9)) for ids in (sentences, sentences << 22)
    )
    assert small.min() > 0
    assert large == pytest.approx(small)
