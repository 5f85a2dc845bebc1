import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

from captionlab.data.text.languages import by_character, choose_language, guess_language
from captionlab.data.text.tokens import join_words, spelled_words, tokenize
from captionlab.errors import CaptionlabError
from captionlab.metrics.java import find_jar, find_java

WORDS = "a dog can ca do n't 's 're -lrb- -rrb- $ # % 5 st. gon na & /"
AWKWARD = {
    "A man's dog doesn't run.": "a man 's dog does n't run",
    "They cannot, won't; gonna?": "they can not wo n't gon na",
    'The dogs\' "bowls" (red) [2]': "the dogs bowls -lrb- red -rrb- -lsb- 2 -rsb-",
    "It’s “curly” — isn’t it…": "it 's curly is n't it",
    "Mr. O'Neil's U.S. flag on Elm St. at 3:30 p.m.": "mr. o'neil 's u.s. flag on elm st. at 3:30 p.m.",
    "A 3.5-inch t-shirt, $5.50 or 10% of 1,000": "a 3.5-inch t-shirt $ 5.50 or 10 % of 1,000",
    "B&W, b&w &amp; black/white": "b&w b & w & black/white",
    "rock'n'roll in the '90s": "rock 'n' roll in the '90s",
    "a dog.The cat,the end...or -- not?!": "a dog.the cat the end or not ?!",
    "Bus no. 5 says no. Plan B. The end": "bus no. 5 says no plan b the end",
    "A café 😀 with ½ a cake :)": "a café with 1/2 a cake :-rrb-",
    "CO₂, H₂O and 10⁻¹² m²": "co ₂ h ₂ o and 10 ⁻¹² m ²",
    "₹120 or ₩5, ₽3 or ¥7 for Ⅳ ①": "120 or 5 3 or ¥ 7 for ①",
    "a dog., a cat": "a dog. a cat",
    "#1 fan @home on www.example.com": "# 1 fan @home on www.example.com",
}


def java_tokens(captions):
    """The COCO tool's tokens. A line between captions keeps Java from reading ahead into the next one."""
    jar = find_jar("tokenizer", "stanford-corenlp-3.4.1.jar")
    command = [
        find_java(),
        "-cp",
        jar,
        "edu.stanford.nlp.process.PTBTokenizer",
        "-preserveLines",
        "-lowerCase",
    ]
    text = "\nthe\n".join(" ".join(caption.split()) for caption in captions)
    output = subprocess.run(command, input=text, capture_output=True, encoding="utf-8").stdout
    return [[word for word in line.split() if word not in PUNCTUATIONS] for line in output.split("\n")[::2]]


@pytest.fixture(scope="module")
def real_captions(real_data):
    flickr = (real_data / "flickr8k/Flickr8k.token.txt").read_text(encoding="utf-8").splitlines()
    coco = json.loads((real_data / "metric_reference/captions_val2017.json").read_bytes())["annotations"]
    return [line.split("\t")[1] for line in flickr] + [entry["caption"] for entry in coco]


@pytest.mark.parametrize(("text", "tokens"), AWKWARD.items())
def test_awkward_english(text, tokens):
    assert tokenize(text) == spelled_words(text) == tokens.split()


@pytest.mark.slow
def test_the_awkward_cases_are_what_java_gives():
    assert java_tokens(AWKWARD) == [tokens.split() for tokens in AWKWARD.values()]


@pytest.mark.slow
def test_real_captions_equal_java(real_captions):
    assert [tokenize(caption) for caption in real_captions] == java_tokens(real_captions)


@pytest.mark.parametrize("separator", ["\n", "\r", "\r\n", "\t", "\u2028", "\u00a0", "|||", " ||| "])
@pytest.mark.parametrize("language", ["en", "ar", "other"])
def test_separators_are_spaces(separator, language):
    assert tokenize(f"a dog{separator}runs", language) == ["a", "dog", "runs"]


@pytest.mark.parametrize(
    "text", ["a man's dog doesn't run", "it can't (or won't) cost $5 or 10%", "we're gonna win", "", "'s a"]
)
def test_joined_words_read_as_written(text):
    assert join_words(tokenize(text)) == text


@given(st.lists(st.sampled_from(WORDS.split())))
@settings(deadline=None, derandomize=True)
def test_any_order_of_words_survives_joining(words):
    assert tokenize(join_words(words)) == words


def test_real_captions_survive_joining(real_captions):
    assert [text for text in real_captions if tokenize(join_words(tokenize(text))) != tokenize(text)] == []


def test_arabic_is_normalised_for_scores_and_spelled_for_people():
    text = '\u200fوَقِطَّةٌ،أمـــام  "مبنى" \ufefb آخر؟'
    assert tokenize(text, "ar") == ["وقطه", "امام", "مبني", "لا", "اخر"]
    assert spelled_words(text, "ar") == ["وقطة", "أمام", "مبنى", "لا", "آخر"]
    assert tokenize(join_words(spelled_words(text, "ar")), "ar") == tokenize(text, "ar")


@pytest.mark.parametrize(
    ("language", "guess", "text", "tokens", "joined"),
    [
        ("hi", "other", "एक कुत्ता दौड़ता है।", "एक कुत्ता दौड़ता है", None),
        ("ta", "other", "ஒரு நாய் ஓடுகிறது.", "ஒரு நாய் ஓடுகிறது", None),
        ("tr", "tr", "IŞIK İzmir'de yanıyor", "ışık izmir'de yanıyor", None),
        ("uk", "other", "«М’яч» — на Траві!", "м'яч на траві", None),
        ("el", "other", "ΈΝΑΣ σκύλος;", "ένας σκύλος", None),
        ("de", "other", "Ein „großes“ T-Shirt, 2,5 m.", "ein großes t-shirt 2,5 m", None),
        ("fr", "other", "L’e\u0301té d'aujourd'hui\u202f!", "l' été d' aujourd'hui", "l'été d'aujourd'hui"),
        ("fa", "other", "\u200fسگ می\u200cدود، آرام", "سگ می\u200cدود آرام", None),
        ("ko", "other", "개가 공원에서 달린다.", "개가 공원에서 달린다", None),
        ("zh", "zh", "１２只狗，穿T恤。", "12 只 狗 穿 t 恤", "12只狗穿t恤"),
        ("ja", "ja", "犬がﾎﾞｰﾙを追う", "犬 が ボ ー ル を 追 う", "犬がボールを追う"),
        ("th", "th", "หมาดำ\u200bวิ่ง", "ห ม า ด ำ วิ่ ง", "หมาดำวิ่ง"),
        ("lo", "lo", "ແມວກິນ", "ແ ມ ວ ກິ ນ", "ແມວກິນ"),
        ("km", "km", "ឆ្កែរត់។", "ឆ្ កែ រ ត់", "ឆ្កែរត់"),
        ("my", "my", "ခွေးပြေး။", "ခွေး ပြေး", "ခွေးပြေး"),
    ],
)
def test_other_languages(language, guess, text, tokens, joined):
    assert guess_language([text]) == guess
    assert tokenize(text, language) == spelled_words(text, guess) == tokens.split()
    assert join_words(tokens.split(), language) == (joined or tokens)
    assert by_character(language) == (language in ("zh", "ja", "th", "lo", "km", "my"))


def test_characters_close_up_even_if_no_language_is_named():
    assert join_words(["一", "只", "狗"]) == "一只狗"


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([], "en"),
        (["A man’s dog 😀"], "en"),
        (["A man sits in a café."], "en"),
        (["Two dogs run together"] * 50 + ["jalapeño"], "en"),
        (["A dog.", "a cat"], "en"),
        (["Red cotton T-shirt", "Ceramic mug 350 ml", "Leather wallet"], "en"),
        (
            ["Samsung Galaxy S24 Ultra 256GB Titanium", "Canon EOS R5 camera", "IKEA Malm dresser", "Lego Ninjago set"],
            "en",
        ),
        (["Een man is in de tuin.", "De hond is in het water."], "other"),
        (["Seekor anjing berlari di pantai."], "other"),
        (["Un cane corre sulla spiaggia.", "Una donna a Roma."], "other"),
        (["Mbwa anakimbia ufukweni."], "other"),
        (["A menina corre na praia."], "other"),
        (["كلب يجري في الحديقة"], "ar"),
        (["a dog runs in the park"] * 9 + ["狗"], "other"),
    ],
)
def test_guessing(texts, language):
    assert guess_language(iter(texts)) == language


def test_captions_that_fit_two_languages_are_refused():
    texts = [
        "Rode leren handtas",
        "Blauwe katoenen trui",
        "Zwarte wollen sjaal",
        "Red leather handbag",
        "Blue cotton jumper",
    ]
    with pytest.raises(CaptionlabError, match=r"may be in 'en' or in 'nl'\. Name their language with --language"):
        choose_language(None, texts)
    assert choose_language("nl", texts) == "nl"


@pytest.mark.parametrize("name", ["eng", "English", "EN", "en-US"])
def test_english_under_another_name_never_gets_the_general_tokenizer(name):
    with pytest.raises(CaptionlabError, match="Did you mean 'en'"):
        tokenize("a dog", name)
