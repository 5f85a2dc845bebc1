"""METEOR and SPICE against scripts that stand in for Java, and METEOR against the real jar."""

import json
import shutil
import subprocess
import sys

import pytest
from waiting import HANG, has_ended

from captionlab.metrics import evaluate, java, meteor, spice

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

PREDICTIONS = {1: "a dog\r\nruns ||| fast", 2: "", 3: "a café"}
REFERENCES = {1: ["A dog runs\nfast."], 2: ["A cat.", "Cats ||| sit."], 3: ["A café."]}

# Scores an image by the words of its caption, with a decimal comma unless it is told to speak English.
WORKING = """
point = "." if "-Duser.language=en" in sys.argv else ","
for line in sys.stdin:
    command, *fields = line.rstrip("\\n").split(" ||| ")
    if command == "SCORE":
        print(f"{len(fields[-1].split())}{point}0", flush=True)
    else:
        for value in [float(field) / 100 for field in fields] + [0.5]:
            print(str(value).replace(".", point), flush=True)
"""
SPICE = """
items = json.load(open(sys.argv[sys.argv.index("-out") - 1]))
scores = [{"image_id": item["image_id"], "scores": {"All": {"f": len(item["test"].split()) / 10 or None}}}
          for item in reversed(items)]
json.dump(scores, open(sys.argv[sys.argv.index("-out") + 1], "w"))
"""


@pytest.fixture(autouse=True)
def _no_shared_process():
    meteor.stop_meteor()
    yield
    meteor.stop_meteor()


@pytest.fixture
def fake_java(tmp_path, monkeypatch):
    """Install Python code as `java`, behind a wrapper script. The result lists the ids of its processes."""
    folder = tmp_path / "a folder with spaces"
    folder.mkdir()
    monkeypatch.setattr(sys, "prefix", str(folder))
    monkeypatch.setenv("PATH", str(folder))

    def install(code, version="11.0.30"):
        log = folder / "started"
        log.touch()
        header = f"import json, os, sys, time\nprint(os.getpid(), file=open({str(log)!r}, 'a'), flush=True)\n"
        (folder / "fake.py").write_text(header + code)
        tell_version = f"""case "$*" in *-version) echo 'openjdk version "{version}" 2025-04-15' >&2; exit;; esac"""
        (folder / "java").write_text(
            f'#!/bin/sh\n{tell_version}\n"{sys.executable}" "{folder}/fake.py" "$@"\nexit $?\n'
        )
        (folder / "java").chmod(0o755)
        return lambda: list(map(int, log.read_text().split()))

    return install


@pytest.fixture
def parser_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(spice, "find_jar", lambda folder, name: tmp_path / name)
    (tmp_path / "lib").mkdir()
    for name in spice.PARSER_JARS:
        (tmp_path / "lib" / name).touch()
    return tmp_path / "lib"


def run(metric="meteor"):
    return evaluate(PREDICTIONS, REFERENCES, metrics=["rouge", metric])


def test_one_process_serves_every_call_and_no_caption_shifts(fake_java):
    started = fake_java(WORKING)
    for found in (run(), run()):
        assert found.scores["METEOR"] == 50
        assert found.statistics["sentence_meteor"] == pytest.approx([4, 0, 2])
    assert len(started()) == 1


def test_missing_java(fake_java):
    assert "Java was not found" in run().reasons["METEOR"]


def test_java_beside_the_interpreter_is_preferred(fake_java, tmp_path):
    fake_java("")
    (tmp_path / "a folder with spaces/bin").mkdir()
    own = shutil.copy(java.find_java(), tmp_path / "a folder with spaces/bin")
    assert java.find_java() == own


@pytest.mark.parametrize("metric", ["meteor", "spice"])
@pytest.mark.parametrize(
    ("code", "limit", "cause"),
    [
        ("sys.exit('Error: no heap for /home/a b/c.jar')", str(HANG), "status 1: Error: no heap for."),
        ("time.sleep(1e6)", "1", "no answer in 1 s"),
        ("while True: print('noise', file=sys.stderr)", "1", "no answer in 1 s"),
    ],
)
def test_failure_gives_its_cause_and_spares_the_rest(fake_java, parser_folder, monkeypatch, metric, code, limit, cause):
    monkeypatch.setenv(java.TIME_LIMIT_VARIABLE, limit)
    started = fake_java(code)
    found = run(metric)
    assert found.scores == {"ROUGE-L": pytest.approx(200 / 3), metric.upper(): None}
    assert cause in found.reasons[metric.upper()]
    assert "/" not in found.reasons[metric.upper()]
    assert all(map(has_ended, started()))


def test_a_full_pipe_does_not_block(fake_java, monkeypatch):
    monkeypatch.setenv(java.TIME_LIMIT_VARIABLE, "0.5")
    fake_java("time.sleep(1e6)")
    with pytest.raises(java.JavaError, match="no answer"):
        meteor.meteor(["word " * 100_000], [["word"]])


def test_a_decimal_comma_is_never_misread_and_the_next_call_starts_afresh(fake_java):
    started = fake_java(WORKING.replace('point = "."', 'point = ","'))
    assert "'4,0' instead of numbers" in run().reasons["METEOR"]
    assert all(map(has_ended, started()))
    fake_java(WORKING)
    assert run().scores["METEOR"] == 50


def test_no_child_outlives_python(fake_java):
    started = fake_java(WORKING + "time.sleep(1e6)")
    code = (
        f"import sys; sys.prefix = {sys.prefix!r}; from captionlab.metrics.meteor import meteor; meteor(['a'], [['a']])"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert [has_ended(process_id) for process_id in started()] == [True]


def test_spice_scores_follow_their_images(fake_java, parser_folder):
    fake_java(SPICE)
    assert run("spice").statistics["SPICE"] == pytest.approx([40, 0, 20])


@pytest.mark.parametrize(("version", "refused"), [("1.8.0_312", 0), ("14.0.2", 0), ("15", 15), ("25-ea", 25)])
def test_spice_names_the_java_that_it_needs(fake_java, parser_folder, version, refused):
    started = fake_java(SPICE, version)
    reasons = run("spice").reasons
    if refused:
        assert f"this is Java {refused}: install Java 11" in reasons["SPICE"] and started() == []
    else:
        assert reasons == {}


def test_spice_without_its_models_says_how_to_get_them(fake_java, parser_folder):
    started = fake_java(SPICE)
    (parser_folder / spice.PARSER_JARS[1]).unlink()
    assert "get_stanford_models" in run("spice").reasons["SPICE"]
    assert started() == []


@pytest.mark.slow
def test_real_meteor_in_a_german_locale(real_data, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    files = [json.loads((real_data / "metric_reference" / name).read_bytes()) for name in ("res.json", "gts.json")]
    found = evaluate(*files, metrics=["meteor"], tokenized=True)
    assert found.scores["METEOR"] == pytest.approx(19.52546718, abs=1e-6)
    assert run().statistics["sentence_meteor"] == pytest.approx([100, 0, 100])
