"""What must hold for any text, any caption file and any set of captions. The examples are the same in every run."""

import csv
import io
import json
import math
import unicodedata

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from captionlab.data.custom.caption_files import read_captions
from captionlab.data.custom.splits import complete
from captionlab.data.formulas import as_text, from_text
from captionlab.data.text.languages import choose_language, guess_language
from captionlab.data.text.tokens import join_words, spelled_words, tokenize
from captionlab.errors import CaptionlabError
from captionlab.metrics import evaluate

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

AWKWARD = "alIİıdqué'’-.,:25 \n|(\u200c\u200d\u0301\ufe0f½™Σßमाि्்கสำิ่狗がｶﾞー개ىةَ😀"
texts = st.text(max_size=30) | st.text(AWKWARD, max_size=30)


@seeded
@given(texts, st.sampled_from(["en", "ar", "tr", "zh", "other"]))
def test_any_text_gives_whole_tokens_whatever_space_surrounds_it(text, language):
    tokens = tokenize(text, language)
    assert " ".join(tokens).split() == tokens == tokenize(f" {text}\r\n", language)


@settings(seeded, max_examples=250)
@given(texts, st.sampled_from(["tr", "zh", "other"]))
def test_general_words_survive_joining_in_any_order(text, language):
    words = spelled_words(text, language)
    assert spelled_words(join_words(words, language), language) == words
    assert spelled_words(join_words(words[::-1], language), language) == words[::-1]


@seeded
@given(texts, st.sampled_from(["en", "ar", "tr", "other"]))
def test_composed_and_decomposed_letters_give_the_same_tokens(text, language):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert tokenize(composed, language) == tokenize(decomposed, language)


@pytest.mark.filterwarnings("ignore:.*script without spaces")
@seeded
@given(st.lists(texts, max_size=5))
def test_a_guessed_language_is_accepted_and_ignores_order(captions):
    assert choose_language(guess_language(captions), captions) == guess_language(captions[::-1])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "captions"


cells = st.text("ab ,;|\t\"'\n=#é狗", max_size=12).map(str.strip)
rows = st.lists(st.tuples(st.sampled_from(["a.jpg", "b, c.png", "x\\7.JPG", "12"]), cells), min_size=1, max_size=6)


def read_back(file, content):
    file.write_bytes(content)
    return read_captions(file).captions()


def grouped(rows):
    return {image: [caption for name, caption in rows if name == image] for image, _ in rows}


@seeded
@given(
    rows,
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\ufeff", "My captions, May\r\n\r\n"]),
    st.sampled_from([1, -1]),
)
def test_any_csv_dialect_reads_back(file, rows, delimiter, quoting, start, order):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(
        (image, as_text(caption))[::order] for image, caption in [("Image", "CAPTION"), *rows]
    )
    assert read_back(file, (start + text.getvalue()).encode()) == grouped(rows)


@settings(seeded, max_examples=15)
@given(rows)
def test_json_and_workbooks_read_back(file, rows):
    objects = [{"image": image, "caption": caption} for image, caption in rows]
    book, saved = Workbook(), io.BytesIO()
    for row in [("image", "caption"), *rows]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).data_type = "s"
    book.save(saved)
    for content in (json.dumps(objects).encode(), "\n".join(map(json.dumps, objects)).encode(), saved.getvalue()):
        assert read_back(file, content) == grouped(rows)


@seeded
@given(
    st.lists(st.text("ab ,\"'\\\n[]é狗😀", max_size=40), min_size=2, max_size=5),
    st.sampled_from([str, json.dumps, lambda texts: str(tuple(texts)), lambda texts: str(np.array(texts, object))]),
)
def test_a_list_in_a_cell_reads_back(file, captions, write):
    text = io.StringIO()
    csv.writer(text).writerows([("image", "captions"), ("a.jpg", write(captions))])
    assert read_back(file, text.getvalue().encode()) == {"a.jpg": captions}


@seeded
@given(st.text("=+-@' a", max_size=5))
def test_a_guarded_cell_is_no_formula_and_reads_back(cell):
    assert not as_text(cell).lstrip().startswith(("=", "+", "-", "@"))
    assert from_text(as_text(cell)) == cell


KEYS = [
    "image",
    "images",
    "image_id",
    "id",
    "file_name",
    "filepath",
    "caption",
    "annotations",
    "raw",
    "data",
    "columns",
    "0",
    "",
]
PIECES = ["image", "caption", "split", "sep=", "a.jpg", "#0", "x", "['", "']", *',;|\t"\n\r {[']
documents = st.recursive(
    st.sampled_from([None, True, 7, math.inf, "", "a.jpg"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@pytest.mark.filterwarnings("ignore:.*continues the line above")
@settings(seeded, max_examples=250)
@given(
    documents.map(json.dumps)
    | st.builds(
        str.__add__,
        st.sampled_from(["", "sep=", "image,caption\n", "a.jpg#0\t"]),
        st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    )
)
def test_any_file_gives_captions_or_one_line_that_names_it(file, text):
    try:
        found = read_back(file, text.encode())
    except CaptionlabError as error:
        assert str(error).startswith(f"{file}: ") and "\n" not in str(error)
    else:
        assert all(image and all(isinstance(text, str) for text in captions) for image, captions in found.items())


@seeded
@given(st.integers(6, 200), st.sampled_from(["val", "test"]))
def test_a_split_ignores_order_and_holds_out_two_tenths(count, split):
    names = [f"{number}.jpg" for number in range(count)]
    splits = complete(dict.fromkeys(names, "train"))
    assert complete(dict.fromkeys(names[::-1], "train")) == splits == complete(splits)
    held_out = list(splits.values()).count(split)
    assert held_out >= 2 and abs(held_out - max(2, count / 10)) <= 0.5


sentences = st.lists(st.sampled_from("bcdef"), min_size=1, max_size=8).map(" ".join)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=4)), min_size=2, max_size=5)


def scores(corpus):
    captions, references = (dict(enumerate(column)) for column in zip(*corpus, strict=True))
    found = evaluate(captions, references)
    assume(not found.reasons)
    return found.scores


@seeded
@given(corpora)
def test_scores_stay_in_range_and_ignore_order_and_script(corpus):
    found = scores(corpus)
    assert all(0 <= value <= (1000 if key == "CIDEr-D" else 100) + 1e-6 for key, value in found.items())
    assert scores([(caption, group[::-1]) for caption, group in corpus[::-1]]) == pytest.approx(found)
    for table in (str.maketrans("bcdef", "бвгде"), str.maketrans("bcdef", "一只狗在跑", " ")):
        written = [(caption.translate(table), [text.translate(table) for text in group]) for caption, group in corpus]
        assert scores(written) == pytest.approx(found)


@seeded
@given(corpora)
def test_copying_a_reference_is_perfect(corpus):
    found = scores([(group[0], group) for _, group in corpus])
    assert [found["BLEU-1"], found["ROUGE-L"]] == pytest.approx([100, 100])
