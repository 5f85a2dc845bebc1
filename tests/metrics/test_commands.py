"""`captionlab score` and `captionlab compare`, as a user runs them."""

import csv
import json
from pathlib import Path

import pytest
from scipy import stats

from captionlab.errors import CaptionlabError
from captionlab.metrics import ScoreWarning, compare, compare_systems, evaluate, score

COMPARE = ["compare", "--references", "references.json"]


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(content))


def test_score_gives_intervals_and_leaves_its_json_as_it_was(files, command):
    scores = score(files["good"], files["references"])
    assert json.loads(command("score", "good.json", "references.json", "--json")[1]) == scores
    intervals = json.loads(command("score", "good.json", "references.json", "--json", "--intervals")[1])["intervals"]
    each = evaluate(files["good"], files["references"]).statistics["ROUGE-L"]
    expected = stats.bootstrap([each], lambda x, axis: x.mean(axis), method="percentile", rng=0).confidence_interval
    assert intervals["ROUGE-L"] == pytest.approx(expected, abs=2.6)  # one image is worth 2.5
    line = "ROUGE-L   {:.2f}  (95% interval {:.2f} to {:.2f})".format(scores["ROUGE-L"], *intervals["ROUGE-L"])
    assert line in command("score", "good.json", "references.json")[1].splitlines()


def test_one_image_has_scores_and_no_interval(files, command):
    write("one.json", {"0.jpg": files["good"]["0.jpg"]})
    status, output, _ = command("score", "one.json", "references.json")
    assert (status, output.splitlines()[0]) == (0, "BLEU-1   100.00")


def test_per_image_scores(files, command):
    write("mine.json", files["good"] | {"1.jpg": "=1+1"})
    for file in ("each.csv", "each.json"):
        assert command("score", "mine.json", "references.json", "--per-image", file)[0] == 0
    rows, objects = (
        list(csv.DictReader(Path("each.csv").read_text().splitlines())),
        json.loads(Path("each.json").read_text()),
    )
    assert (rows[1]["caption"], objects[1]["caption"]) == ("'=1+1", "=1+1")
    assert [float(rows[n]["BLEU-1"]) for n in (0, 29)] == pytest.approx([100, 50 * 2.718282 ** (1 - 5 / 2)], abs=1e-4)
    mean = sum(row["CIDEr-D"] for row in objects) / 30
    assert mean == pytest.approx(json.loads(command("score", "mine.json", "references.json", "--json")[1])["CIDEr-D"])


def test_one_file_a_system_is_a_paired_test_by_image(files, command):
    write("poor.json", dict(reversed(files["poor"].items())))
    status, output, errors = command(*COMPARE, "good.json", "poor.json", "--json", "--metrics", "cider")
    a, b = (evaluate(files[name], files["references"]).statistics["CIDEr-D"] for name in ("good", "poor"))
    expected = stats.ttest_rel(a, b)
    numbers = [a.mean() - b.mean(), *expected.confidence_interval(), expected.pvalue]
    row = dict(zip(["difference", "low", "high", "p"], map(pytest.approx, numbers), strict=True))
    assert json.loads(output) == {
        "systems": {"good": {"CIDEr-D": pytest.approx(a.mean())}, "poor": {"CIDEr-D": pytest.approx(b.mean())}},
        "comparisons": [{"a": "good", "b": "poor", "metric": "CIDEr-D", **row}],
    }
    assert (status, "Training luck is not covered" in errors) == (0, True)


def test_p_is_corrected_for_every_comparison(files):
    systems = {"good": files["good"], "poor": files["poor"], "copy": files["good"]}
    rows = compare_systems(systems, files["references"]).comparisons
    runs = {name: [evaluate(run, files["references"]).statistics] for name, run in systems.items()}
    alone = [compare(runs[row.a], runs[row.b], row.metric).p for row in rows]
    assert (len(rows), min(row.p for row in rows)) == (18, pytest.approx(18 * min(alone)))
    assert {(row.difference, row.p) for row in rows if (row.a, row.b) == ("good", "copy")} == {(0, 1)}


def test_a_folder_is_one_systems_seeds(files, command):
    seeds = {name: [files[name] | {f"{n}.jpg": "a"} for n in (0, 1, 29)] for name in ("good", "poor")}
    for name, runs in seeds.items():
        for number, run in enumerate(runs):
            write(f"{name}/seed{number}.json", run)
    Path("good/.DS_Store").write_bytes(b"\0\1")
    _, output, errors = command(*COMPARE, "good", "poor/", "--json", "--intervals")
    a, b = ([evaluate(run, files["references"]).statistics for run in runs] for runs in seeds.values())
    expected, result = compare(a, b, "CIDEr-D"), json.loads(output)
    assert (result["comparisons"][-1]["low"], errors) == (pytest.approx(expected.low), "")
    low, high = result["intervals"]["good"]["CIDEr-D"]
    assert low < result["systems"]["good"]["CIDEr-D"] < high


def test_a_copied_seed_is_pointed_out(files):
    with pytest.warns(ScoreWarning, match="Two runs of a have the very same"):
        compare_systems({"a": [files["good"]] * 2, "b": files["poor"]}, files["references"])


def test_text_names_the_better_system(files, command):
    output = command(*COMPARE, "poor.json", "good.json")[1]
    [row] = [line.split() for line in output.splitlines() if line.startswith("poor  good  CIDEr-D")]
    assert (row[3][0], row[-1]) == ("-", "good")
    assert "Training luck" in " ".join(output.split())


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/out.json", "y/out.json"], ["x/out.json", "y/out.json"]),
        (["x/out.json", "x/out.txt"], ["out.json", "out.txt"]),
        (["x/out.json", "x/out.json"], ["out (1)", "out (2)"]),
    ],
)
def test_systems_keep_distinct_names(files, command, paths, names):
    for path in paths:
        write(path, files["good"])
    assert list(json.loads(command(*COMPARE, *paths, "--json")[1])["systems"]) == names


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*COMPARE, "good.json"], "two or more systems"),
        ([*COMPARE, "good.json", "fewer.json"], "good.json has 1 that fewer.json lacks, such as '0.jpg'"),
        ([*COMPARE, "fewer.json", "good.json"], "good.json has 1 that fewer.json lacks"),
        ([*COMPARE, "good.json", "empty"], "empty holds no caption files"),
        ([*COMPARE, "good.json", "absent.json"], "absent.json"),
        ([*COMPARE, "good.json", "poor.json", "--html", "poor.json"], "one of the inputs"),
        ([*COMPARE, "good.json", "poor.json", "--html", "page.html", "--images", "photos"], "'7.jpg'"),
        (["compare", "good.json", "poor.json"], "Give a references file"),
        (["score", "good.json"], "Give a references file"),
        (["score", "good.json", "references.json", "--per-image", "./references.json"], "one of the inputs"),
        (["score", "good.json", "references.json", "--per-image", "each.xlsx"], "ends in one of .csv"),
        (["score", "good.json", "references.json", "--metrics", "chair"], "--objects"),
        (["score", "good.json", "references.json", "--objects", "poor.json"], "not a COCO instances file"),
        (["score", "good.json", "--metrics", "clip"], "--images"),
        (["score", "good.json", "--metrics", "clip", "--images", "absent"], "absent is not a folder"),
        (["score", "good.json", "--metrics", "clip", "--images", "photos"], "'7.jpg'"),
    ],
)
def test_mistakes_get_one_line(files, command, words, message):
    write("fewer.json", dict(list(files["good"].items())[1:]))
    Path("empty").mkdir()
    Path("photos/7.jpg").unlink()
    status, output, errors = command(*words)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors


@pytest.mark.parametrize("systems", [{"a": {"0.jpg": "a"}}, {"a": "a dog", "b": "a cat"}, {"a": [], "b": []}, [{}, {}]])
def test_systems_of_the_wrong_shape(files, systems):
    with pytest.raises(CaptionlabError, match="two or more systems"):
        compare_systems(systems, files["references"])
