import json

import pytest
from openpyxl import Workbook

from captionlab.data.custom.caption_files import read_captions
from captionlab.data.custom.columns import Wanted
from captionlab.data.custom.matching import match_predictions
from captionlab.errors import CaptionlabError

REFERENCES = {"a.jpg": ['A dog, "Rex", runs.', "كلب يجري"], "b.jpg": ["A cat | a kitten."]}
PAIRS = [(image, caption) for image, captions in REFERENCES.items() for caption in captions]
IDS = {"a.jpg": 7, "b.jpg": 9}
COCO = {
    "images": [{"id": number, "file_name": image} for image, number in IDS.items()],
    "annotations": [{"image_id": IDS[image], "caption": caption} for image, caption in PAIRS],
}
KARPATHY = {
    "images": [
        {"filename": image, "imgid": 0, "cocoid": IDS[image], "sentences": [{"raw": text} for text in texts]}
        for image, texts in REFERENCES.items()
    ]
}
FORMATS = {
    "mapping": json.dumps(REFERENCES, indent=1),
    "list": json.dumps([{"image": image, "caption": caption} for image, caption in PAIRS]),
    "karpathy": json.dumps(KARPATHY),
    "lines": "\n".join(json.dumps({"image_id": image, "caption": caption}) for image, caption in PAIRS),
    "token": "".join(f"{image}#{n}\t{caption}\n" for n, (image, caption) in enumerate(PAIRS)),
    "csv": 'image,caption\na.jpg,"A dog, ""Rex"", runs."\na.jpg,كلب يجري\nb.jpg,A cat | a kitten.\n',
    "unquoted": "Image,Caption\n" + "".join(f"{image},{caption}\n" for image, caption in PAIRS),
    "semicolons": "caption;image\n" + "".join(f"{caption};{image}\n" for image, caption in PAIRS) + ";\n",
    "bars": "image_name| comment_number| comment\n" + "".join(f"{image}| 0| {text}\n" for image, text in PAIRS),
    "title and sep": "sep=:\n[draft] My photos\n\nFile Name:Caption:\n" + "".join(f"{a}:{b}:\n\n" for a, b in PAIRS),
    "pasted together": "".join(f"Photo\tNotes\tDescription\n{image}\t\t{text}\n" for image, text in PAIRS),
    "padded": 'image, caption\na.jpg, "A dog, ""Rex"", runs."\na.jpg, كلب يجري\nb.jpg, A cat | a kitten.\n',
    "wide": ';image;caption1;Caption 2;caption_3\n0;a.jpg;A dog, "Rex", runs.;;كلب يجري\n1;b.jpg;A cat | a kitten.\n',
    "lists in cells": "image;captions\n" + "".join(f"{image};{texts}\n" for image, texts in REFERENCES.items()),
    "no header": "".join(f"{image}\t{caption}\n" for image, caption in PAIRS),
    "token re-saved": 'Set 1\na.jpg#0\t"A dog, ""Rex"", runs."\na.jpg#1\tكلب يجري\t\nb.jpg#0\tA cat | a kitten.\n',
    "token as csv": 'a.jpg#0,"A dog, ""Rex"", runs."\na.jpg#1,كلب يجري\nb.jpg#0,A cat | a kitten.\n',
}


def read_for_scoring(predictions, references):
    references = read_captions(references)
    return match_predictions(read_captions(predictions, Wanted(predictions=True)), references), references.captions()


def read_references(path):
    return read_captions(path).captions()


@pytest.fixture
def write(tmp_path):
    def write(content, name="captions.txt"):
        text = json.dumps(content) if isinstance(content, list | dict) else content
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_every_format_gives_the_same_references(write, name, start, newline):
    assert read_references(write(start + FORMATS[name].replace("\n", newline))) == REFERENCES


@pytest.mark.parametrize(
    "content", [{"7": ""}, {"7": [""]}, [{"image_id": 7, "caption": ""}], {"image": 7, "caption": ""}, "id,text\n7.0,"]
)
def test_predictions(write, content):
    assert read_captions(write(content), Wanted(predictions=True)).captions() == {"7": [""]}


@pytest.mark.parametrize("references", [COCO, KARPATHY])
@pytest.mark.parametrize("name", [7, "7", "a.jpg", "a", "photos/a.jpg", "C:\\photos\\a.jpg", "A.JPG", "007.jpg", 7.0])
def test_ids_and_file_names_meet(write, references, name):
    paths = write([{"image_id": name, "caption": "a dog"}], "predictions.json"), write(references)
    predictions, found = read_for_scoring(*paths)
    assert [found[image] for image in predictions] == [REFERENCES["a.jpg"]]


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ({"c.jpg": "x"}, COCO, "'c.jpg' is not in"),
        ({"7": "x", "a.jpg": "y"}, COCO, "'a.jpg' has a caption under another name"),
        ({"a.jpg": "x"}, {"one/a.jpg": "x", "two/a.jpg": "y"}, "'a.jpg' fits 2 images"),
        ({"one/a.jpg": "x"}, {"one/b.jpg": "x", "two/a.jpg": "y"}, "'one/a.jpg' is not in"),
        ({"a.png": "x"}, {"a.jpg": "x"}, "'a.png' is not in"),
        ([{"image": "a.jpg", "caption": "x"}] * 2, COCO, "'a.jpg' has 2 captions .entry 1 and entry 2"),
        ('{"a.jpg": "x", "a.jpg": "y"}', COCO, "'a.jpg' appears twice"),
    ],
)
def test_predictions_that_do_not_pair_up(write, predictions, references, message):
    with pytest.raises(CaptionlabError, match=f"predictions.json: .*{message}"):
        read_for_scoring(write(predictions, "predictions.json"), write(references))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ([], "no captions"),
        ("image,caption\na.jpg,café".encode("cp1252"), "line 2 is not UTF-8. Save it again"),
        ("image,caption".encode("utf-16-le"), "not UTF-8"),
        ('[\n{"image": "a",}]', "line 2 is not valid JSON"),
        ('{"image": "a", "caption": "x"}\n\n{"image"', "line 3 is not valid JSON"),
        ([{"image": "a.jpg"}], "its fields are 'image'. .*--caption-column"),
        ([{"image": None, "caption": "x"}], "entry 1 names no image"),
        ({"a.jpg": None}, "'a.jpg' has no caption"),
        ("a.jpg#0\tx\na.jpg#1 y", "line 2 is not of the form"),
        ("image,caption\na.jpg", "line 2 has 1 fields"),
        ('image,caption\na.jpg,"x\nb.jpg,y', "line 2 is not valid CSV"),
        ('image,caption\na.jpg,"x\nb.jpg,y"', "line 2: .* a quotation mark that takes in the rows below"),
        ("Title\n\nimage,caption\na.jpg,a dog,a cat", "line 4 has 3 fields, not 2"),
        ("image,caption1,caption2\na.jpg,a dog, wet,a cat", "line 2 has 4 fields, not 3"),
        ("image,caption,image\na.jpg,x,b.jpg", "two 'image' columns"),
        ("image,caption\na.jpg,x\n,y", "line 3 names no image"),
        ("image,caption\na.jpg,#NAME?", "line 2: .* took for a formula"),
        ("image,caption\na.jpg," + "x" * 10_001, "line 2: .* the limit is 10,000"),
        ('{"a.jpg": "\\ud83d"}', "not text"),
        ("image_id,file_name,caption\n1,a.jpg,x\n1,b.jpg,y", "line 3: image '1' is both"),
        ("a.jpg#0\tx\tchecked", "line 1 has a third column"),
        ("a.jpg#0 x\na.jpg#1\ty", "line 1 is 'a.jpg#0 x'"),
        (b"PK\3\4 and no more", "not a whole Excel workbook"),
        ("a dog runs", "no header .*line 1 is 'a dog runs'.*--image-column and --caption-column"),
    ],
)
def test_errors_name_the_file_and_the_place(write, content, message):
    with pytest.raises(CaptionlabError, match=f"captions.txt: .*{message}"):
        read_references(write(content))


def test_one_file_may_hold_both_predictions_and_references(write):
    path = write("image,caption,prediction\na.jpg,a dog,a cat\n")
    assert read_for_scoring(path, path) == ({"a.jpg": "a cat"}, {"a.jpg": ["a dog"]})
    path = write([{"image": "a.jpg", "caption": "a cat", "references": ["a dog"]}])
    assert read_for_scoring(path, path) == ({"a.jpg": "a cat"}, {"a.jpg": ["a dog"]})


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = Workbook()  # its first sheet stays empty
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "captions.xlsx")
        return tmp_path / "captions.xlsx"

    return workbook


def test_a_workbook_with_notes_a_title_numbers_and_gaps(workbook):
    rows = [["My photos"], [], [None, "Image ID", "Caption 1", "Caption 2"], [None, 7, "a dog", "=a smile"], []]
    path = workbook(Notes=[["taken in May"]], Data=[*rows, [None, 9.0, 42]])
    assert read_references(path) == {"7": ["a dog", "=a smile"], "9": ["42"]}


def test_sheets_are_splits_or_else_ambiguous(workbook):
    first, second = ([["image", "caption"], [image, "x"]] for image in ("a.jpg", "b.jpg"))
    images = read_captions(workbook(train=first, Test=second)).images
    assert [(name, *image.splits) for name, image in images.items()] == [("a.jpg", "train"), ("b.jpg", "Test")]
    with pytest.raises(CaptionlabError, match="sheets 'Old', 'New' all hold captions"):
        read_captions(workbook(Old=first, New=second))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["a.jpg", "a dog"]], "no sheet holds a table"),
        ([["image", "caption"], [], [None, "a dog"]], "row 3 of sheet 'Data' names no image"),
        ([["image", "caption"], ["a.jpg", "a dog", "a cat"]], "row 2 of sheet 'Data' has a cell under no heading"),
    ],
)
def test_workbook_errors(workbook, rows, message):
    with pytest.raises(CaptionlabError, match=message):
        read_captions(workbook(Data=rows))


def test_missing_file(tmp_path):
    with pytest.raises(CaptionlabError, match=r"absent\.json: it cannot be read"):
        read_references(tmp_path / "absent.json")


def test_a_broken_line_is_mended_with_a_warning(write):
    with pytest.warns(UserWarning, match="line 2"):
        assert read_references(write("a.jpg#0\ta do\ng runs\n")) == {"a.jpg": ["a dog runs"]}
    with pytest.warns(UserWarning, match="line 2"):
        assert read_references(write('a.jpg#0\t"a dog\nruns"\n')) == {"a.jpg": ['"a dog\nruns"']}


def test_real_files(real_data):
    assert sum(map(len, read_references(real_data / "flickr8k/Flickr8k.token.txt").values())) == 40460
    assert sum(map(len, read_references(real_data / "metric_reference/captions_val2017.json").values())) == 25014
    with pytest.warns(UserWarning, match="line 22183"):
        read_references(real_data / "flickr8k_arabic/Flickr8k.arabic.full.txt")
