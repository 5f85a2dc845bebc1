import json

import pytest

from captionlab.data.caption_files import read_for_scoring, read_predictions, read_references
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
}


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
    "content", [{"7": ""}, {"7": [""]}, [{"image_id": 7, "caption": ""}], {"image": 7, "caption": ""}]
)
def test_predictions(write, content):
    assert read_predictions(write(content)) == {"7": ""}


@pytest.mark.parametrize("references", [COCO, KARPATHY])
@pytest.mark.parametrize("name", [7, "7", "a.jpg", "a", "photos/a.jpg", "C:\\photos\\a.jpg"])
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
        ([{"image": "a.jpg", "caption": "x"}] * 2, COCO, "'a.jpg' has 2 captions"),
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
        ([{"image": "a.jpg"}], "entry 1 needs"),
        ([{"image": None, "caption": "x"}], "entry 1 names no image"),
        ({"a.jpg": None}, "'a.jpg' has a caption that is not text"),
        ("a.jpg#0\tx\na.jpg#1 y", "line 2 is not of the form"),
        ("image,caption\na.jpg", "line 2 has 1 fields"),
        ('image,caption\na.jpg,"x\nb.jpg,y', "not valid CSV"),
        ("a dog runs", "not JSON, a Flickr token file or a CSV"),
    ],
)
def test_errors_name_the_file_and_the_place(write, content, message):
    with pytest.raises(CaptionlabError, match=f"captions.txt: .*{message}"):
        read_references(write(content))


def test_missing_file(tmp_path):
    with pytest.raises(CaptionlabError, match=r"absent\.json: it cannot be read"):
        read_references(tmp_path / "absent.json")


def test_a_broken_line_is_mended_with_a_warning(write):
    with pytest.warns(UserWarning, match="line 2"):
        assert read_references(write("a.jpg#0\ta do\ng runs\n")) == {"a.jpg": ["a dog runs"]}


def test_real_files(real_data):
    assert sum(map(len, read_references(real_data / "flickr8k/Flickr8k.token.txt").values())) == 40460
    assert sum(map(len, read_references(real_data / "metric_reference/captions_val2017.json").values())) == 25014
    with pytest.warns(UserWarning, match="line 22183"):
        read_references(real_data / "flickr8k_arabic/Flickr8k.arabic.full.txt")
