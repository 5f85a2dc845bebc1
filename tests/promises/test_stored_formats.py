"""What a release stored still opens. The release at 9b4267e wrote `format_1/`: never make it anew."""

import json
from pathlib import Path

import pytest

import captionlab
from captionlab.data.scenes import draw, scene
from captionlab.experiments.records import Record
from captionlab.metrics import interval
from captionlab.pretrained import NAMES

STORED = Path(__file__).with_name("format_1")
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
SCENES = [draw(scene(number)) for number in range(1000, 1006)]


def captions_by_voice(model):
    return {voice: model.in_voice(voice).caption(SCENES) for voice in model.voices}


@pytest.mark.parametrize("name", NAMES)
def test_a_model_folder_writes_what_it_wrote_and_so_does_its_copy(name, tmp_path):
    expected = dict(EXPECTED[name])
    attention = expected.pop("attention")
    model = captionlab.load(STORED / name)
    assert captions_by_voice(model) == expected
    if attention:
        assert model.explain(SCENES[0])[1][0] == pytest.approx(attention, abs=1e-3)
    model.save(tmp_path)
    assert captions_by_voice(captionlab.load(tmp_path)) == expected


def test_a_record_opens_whole():
    record = Record.read(STORED / "record")
    summary = json.loads((STORED / "record" / "run.json").read_text(encoding="utf-8"))
    del summary["format"]
    assert {name: getattr(record, name) for name in summary} == summary
    rows = json.loads((STORED / "record" / "predictions.json").read_text(encoding="utf-8"))
    assert record.predictions == {row["image_id"]: row["caption"] for row in rows}
    for metric in ("BLEU-4", "ROUGE-L", "CIDEr-D"):
        assert interval([record.statistics], metric)[0] == pytest.approx(summary["scores"][metric], rel=1e-5)
