"""`captionlab score` on files as people save them: the clean files' scores, or one line with the cause."""

import gzip
import io
import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from captionlab.cli import main
from captionlab.data.custom import tables
from captionlab.data.custom.caption_files import read_captions
from captionlab.metrics import score

DOG, BOATS = "a dog runs on the sand", "two boats are tied to a pier"
PREDICTIONS = {"a.jpg": DOG, "b.jpg": BOATS}
REFERENCES = {
    "a.jpg": ["A brown dog runs on the sand.", "A dog is running along a beach."],
    "b.jpg": ["Two boats float in a harbour.", "Small boats are tied to a pier."],
}
RIGHT = pytest.approx([79.94, 436.60], abs=0.005)  # BLEU-4 and CIDEr-D, as the COCO tool gives them

ROWS = pd.DataFrame(
    [(image, text) for image, texts in REFERENCES.items() for text in texts], columns=["image", "caption"]
)
LISTS = pd.DataFrame({"image": list(REFERENCES), "captions": list(REFERENCES.values())})
RESULTS = pd.DataFrame({"image": list(PREDICTIONS), "caption": [texts[0] for texts in REFERENCES.values()]})
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b.jpg"}],
    "annotations": [{"image_id": "ab".index(image[0]) + 1, "caption": text} for image, text in ROWS.values],
}


@pytest.fixture
def run(tmp_path, capsys):
    """The two scores, or None for a refusal, and standard error."""

    def write(name, content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        text = json.dumps(content) if isinstance(content, list | dict) else content
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return str(tmp_path / name)

    def run(predictions=PREDICTIONS, references=REFERENCES, *flags):
        status = main(["score", write("predictions", predictions), write("references", references), "--json", *flags])
        out, error = capsys.readouterr()
        return None if status else [json.loads(out)[key] for key in ("BLEU-4", "CIDEr-D")], error

    return run


def cells(write):
    return LISTS.assign(captions=[write(texts) for texts in REFERENCES.values()])


LAYOUTS = {
    "numpy array": cells(lambda texts: str(np.array(texts))),
    "wrapped array": cells(lambda texts: np.array2string(np.array(texts, dtype=object), max_line_width=30)),
    "array's repr": cells(lambda texts: repr(np.array(texts))),
    "numpy strings": cells(lambda texts: str(list(np.array(texts)))),
    "pandas array": cells(lambda texts: str(pd.Series(texts).unique())),
    "tuple": cells(lambda texts: str(tuple(texts))),
    "padded list": cells(lambda texts: str([*texts, None, np.nan])),
    "array in json": cells(lambda texts: str(np.array(texts))).to_json(orient="records"),
    "stock numbers": ROWS.assign(Reference=["SKU-1", "SKU-1", "SKU 2", "20417"]),
    "remarks": ROWS.rename(columns={"caption": "description"}).assign(comment=""),
    "ground truth": ROWS.rename(columns={"caption": "ground_truth"}).assign(caption=[DOG, DOG, BOATS, BOATS]),
    "parquet": ROWS.to_parquet(),
    "parquet lists": LISTS.to_parquet(),
    "parquet with photos": LISTS.assign(image=[{"bytes": b"\xff", "path": name} for name in REFERENCES]).to_parquet(),
    "csv.gz": gzip.compress(ROWS.to_csv().encode()),
    "jsonl.gz": gzip.compress(ROWS.to_json(orient="records", lines=True).encode()),
    **{orient: ROWS.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "indexed by image": LISTS.set_index("image").to_json(),
    "columns of lists": ROWS.to_dict("list"),
    "flickr30k": pd.DataFrame(
        {"raw": map(json.dumps, REFERENCES.values()), "sentids": ["[0, 1]", "[2, 3]"], "split": "test"}
    ).assign(filename=list(REFERENCES), img_id=[0, 1]),
    "textcaps": {
        "dataset_name": "textcaps",
        "data": [
            {"image_id": image[0], "caption_id": 7, "caption_str": text, "reference_strs": REFERENCES[image]}
            for image, text in ROWS.values
        ],
    },
    "a long cell in another column": ROWS.assign(base64="x" * 200_000),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_references_in_any_layout(run, layout):
    scores, error = run(PREDICTIONS, LAYOUTS[layout])
    assert scores == RIGHT
    assert "4 caption(s) of 2 image(s)" in error


@pytest.mark.parametrize(
    "predictions",
    [
        *(
            RESULTS.assign(**{name: [DOG, BOATS]})
            for name in ("generated_caption", "Predicted Caption", "model_output")
        ),
        [{"image": image, "generated_text": text} for image, text in PREDICTIONS.items()],
        {image: [{"generated_text": text}] for image, text in PREDICTIONS.items()},
        RESULTS.assign(caption=[str([{"generated_text": text}]) for text in (DOG, BOATS)]),
        RESULTS.assign(caption=[DOG, BOATS], prompt="a photo of the", notes=["check the sand", "a good one"]),
        [
            {"image": image, "caption": text, "confidence": 0.5, "candidates": [text]}
            for image, text in PREDICTIONS.items()
        ],
    ],
)
def test_the_models_column_is_scored(run, predictions):
    assert run(predictions)[0] == RIGHT


def test_what_was_chosen_is_printed(run):
    _, error = run(RESULTS.assign(generated_caption=[DOG, BOATS]), COCO)
    assert "predictions: 2 caption(s) of 2 image(s): images from 'image'; captions from 'generated_caption'." in error
    assert "images from 'image_id', 'file_name'; captions from 'caption'." in error
    assert "Language: en, in words (guessed" in error


@pytest.mark.parametrize("column", ["blip2", "caption_pred", "text"])
def test_two_columns_that_may_be_the_predictions_are_named(run, column):
    results = RESULTS.assign(**{column: [DOG, BOATS]})
    scores, error = run(results)
    assert scores is None
    assert all(name in error.splitlines()[-1] for name in ("'caption'", repr(column), "--prediction-column"))
    assert run(results, REFERENCES, "--prediction-column", column)[0] == RIGHT


def test_a_model_that_always_says_the_same_is_not_overlooked(run):
    assert "holds the references themselves" in run(RESULTS.assign(mine="a man in a hat"))[1]


@pytest.mark.parametrize(("column", "other"), [("reference", "caption"), ("comment", "description")])
def test_two_columns_that_may_be_the_references_are_named(run, column, other):
    table = ROWS.rename(columns={"caption": other}).assign(**{column: ["Getty Images", "own work"] * 2})
    assert f"column {column!r} or {other!r}. Name one with --caption-column." in run(PREDICTIONS, table)[1]
    assert run(PREDICTIONS, table, "--caption-column", other)[0] == RIGHT


@pytest.mark.parametrize("write", ["to_csv", "to_json", "to_parquet"])
def test_flags_name_the_columns_of_any_other_layout(run, write):
    references = getattr(ROWS.set_axis(["Bild", "Beschreibung"], axis=1), write)()
    predictions = getattr(pd.DataFrame({"foto": list(PREDICTIONS), "blip": [DOG, BOATS]}), write)()
    assert "--image-column and --caption-column" in run(PREDICTIONS, references)[1]
    assert "--prediction-image-column and --prediction-column" in run(predictions)[1]
    flags = "--image-column bild --caption-column Beschreibung --prediction-image-column foto --prediction-column blip"
    assert run(predictions, references, *flags.split())[0] == RIGHT


@pytest.mark.parametrize("field", ["file_name", "filepath"])
@pytest.mark.parametrize("file", ["photos/b.jpg", "c.jpg"])
def test_an_id_and_a_file_name_that_disagree(run, field, file):
    scores, error = run([{"image_id": "1", field: file, "caption": BOATS}], COCO)
    assert scores is None
    assert f"image '1' is also named {file!r}" in error


def test_a_flag_says_which_name_counts(run):
    swapped = [
        {"image_id": 2, "file_name": "a.jpg", "caption": DOG},
        {"image_id": 1, "file_name": "b.jpg", "caption": BOATS},
    ]
    assert run(swapped, COCO, "--prediction-image-column", "file_name")[0] == RIGHT


@pytest.mark.parametrize(
    ("ours", "theirs", "fits"),
    [
        ("{}", "val2014/COCO_val2014_00000000000{}.jpg", True),
        ("val2014/COCO_val2014_00000000000{}.jpg", "{}", True),
        ("00000000000{}.jpg", "COCO_val2014_00000000000{}.jpg", True),
        ("/content/val/{}.jpg", "D:\\coco\\val\\{}.jpg", True),
        ("dogs/{}.jpg", "cats/{}.jpg", False),
        ("2023/cats/{}.jpg", "2024/cats/{}.jpg", False),
        ("/home/dogs/{}.jpg", "cats/{}.jpg", False),
        ("{}", "dog_{}.jpg", False),
    ],
)
def test_names_may_be_shortened_but_not_differ(run, ours, theirs, fits):
    predictions = {ours.format(number): text for number, text in enumerate(PREDICTIONS.values(), 1)}
    references = {theirs.format(number): texts for number, texts in enumerate(REFERENCES.values(), 1)}
    assert run(predictions, references)[0] == (RIGHT if fits else None)


def test_a_file_name_is_not_taken_for_another_files_id(run):
    assert "'1.jpg' is not in" in run({"1.jpg": DOG, "2.jpg": BOATS}, COCO)[1]


@pytest.mark.parametrize("twin", ["A.JPG", "./a.jpg"])
def test_references_under_a_second_spelling_are_not_lost(run, twin):
    references = ROWS.assign(image=["a.jpg", twin, "b.jpg", "b.jpg"])
    assert f"names that may be one image: 'a.jpg' and {twin!r}" in run(PREDICTIONS, references)[1]


def test_vizwizs_precanned_and_rejected_captions_are_dropped_aloud(run):
    marked = [
        {"image_id": 1, "caption": "Quality issues are too severe.", "is_precanned": True, "is_rejected": False},
        {"image_id": 2, "caption": "spam", "is_precanned": False, "is_rejected": True},
        {"image_id": 3, "caption": "spam", "is_precanned": False, "is_rejected": True},
    ]
    scores, error = run({1: DOG, 2: BOATS, 3: "a blur"}, COCO | {"annotations": COCO["annotations"] + marked})
    assert scores == RIGHT
    assert "left out 3 caption(s) marked as precanned or rejected, and 1 image(s)" in error


def test_what_caption_prints_is_read_back(tmp_path):
    (tmp_path / "out.tsv").write_text(
        '"""a"".jpg"\ta dog\n\'=b.heif\t\'-5 degrees\n"c\td.jpg"\t"a ""cat""\nsits"\n\'\'e.jp2\t\n'
    )
    expected = {'"a".jpg': ["a dog"], "=b.heif": ["-5 degrees"], "c\td.jpg": ['a "cat"\nsits'], "'e.jp2": [""]}
    assert read_captions(tmp_path / "out.tsv").captions() == expected


@pytest.mark.parametrize("name", ["a.qoi", "a.jpg_large", "downloads/photo"])
def test_caption_may_print_a_file_with_any_suffix(tmp_path, name):
    (tmp_path / "out.tsv").write_text(f"{name}\ta dog, wet\n")
    assert read_captions(tmp_path / "out.tsv").captions() == {name: ["a dog, wet"]}


def test_a_folder_of_text_files(tmp_path, run):
    (tmp_path / "texts").mkdir()
    for image, texts in REFERENCES.items():
        (tmp_path / "texts" / f"{image[0]}.txt").write_text("\ufeff" + "\r\n".join(texts) + "\r\n", encoding="utf-8")
    assert read_captions(tmp_path / "texts").captions() == {image[0]: texts for image, texts in REFERENCES.items()}


@pytest.mark.parametrize(
    ("references", "cause"),
    [
        ("[" * 200_000 + "]" * 200_000, "nested too deeply"),
        ('{"a.jpg": ' + "[" * 2_000 + "]" * 2_000 + "}", "a caption that is not text"),
        (f'[{{"image_id": {"7" * 5000}, "caption": "a dog"}}]', "a number of thousands of digits"),
        (f"image,caption\n{'7' * 5000},a dog", "'a.jpg' is not in"),
        ('sep="\nimage"caption\na.jpg"a dog', "line 1 names a quotation mark as the separator"),
        (f"image,caption\na.jpg,{'x' * 140_000}", "140,000 characters, and the limit is 10,000"),
        ("image;caption\na.jpg;['a dog's bone', 'a cat']", "line 2: .* list of captions whose quotation marks"),
        (gzip.compress(b"image,caption\n" * 99)[:-9], "cannot be read: Compressed file ended"),
        (ROWS.to_parquet()[:-9], "not a whole Parquet file"),
    ],
    ids=range(9),
)
def test_the_true_cause_in_one_short_line(run, references, cause):
    scores, error = run(PREDICTIONS, references)
    assert scores is None
    [line] = error.splitlines()
    assert re.search(cause, line)
    assert len(line) < 500


def test_a_file_that_unpacks_past_the_limit(run, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    assert "which is the limit" in run(PREDICTIONS, gzip.compress(b" " * 2000))[1]


def test_formatting_in_a_sheets_last_column_costs_nothing(tmp_path):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["image", "caption"])
    for row in range(2, 502):
        for column, value in {1: f"{row}.jpg", 2: "a dog", 16_384: None}.items():
            book.active.cell(row, column, value).font = Font(bold=True)
    book.save(saved)
    (tmp_path / "wide.xlsx").write_bytes(saved.getvalue())
    tracemalloc.start()
    captions = read_captions(tmp_path / "wide.xlsx").captions()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert captions == {f"{row}.jpg": ["a dog"] for row in range(2, 502)}
    assert peak < 10**7  # the whole rows would take 65 MB


def test_markers_and_empty_predictions_are_counted(run):
    marked = {image: f"<start> {text} <end>" for image, text in PREDICTIONS.items()}
    assert "2 of 2 predictions hold a marker such as <start>" in run(marked)[1]
    with pytest.warns(UserWarning, match="1 of 2 predictions are empty, such as that of 'b.jpg'"):
        score(PREDICTIONS | {"b.jpg": " . "}, REFERENCES)
    assert "1 of 3 references are empty" in run(PREDICTIONS, REFERENCES | {"a.jpg": [DOG], "b.jpg": [BOATS, ""]})[1]
    with pytest.warns(UserWarning, match="1 of 3 references hold a marker such as startseq"):
        score(PREDICTIONS, REFERENCES | {"b.jpg": ["startseq two boats endseq"]})
