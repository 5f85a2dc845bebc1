"""Arabic captions of a scene, in ordinary spelling.

Adjectives follow their noun and agree with it in gender and in taking the article. No template puts
a noun in the accusative, where its spelling would change.
"""

from itertools import pairwise
from random import Random

from captionlab.data.records import Caption
from captionlab.data.scenes.layout import Scene, Shape, relate

NOUNS = {"circle": "دائرة", "square": "مربع", "triangle": "مثلث", "star": "نجمة", "heart": "قلب"}
FEMININE = {"circle", "star"}
AGREEING = {  # masculine, feminine
    "red": ("أحمر", "حمراء"),
    "orange": ("برتقالي", "برتقالية"),
    "yellow": ("أصفر", "صفراء"),
    "green": ("أخضر", "خضراء"),
    "blue": ("أزرق", "زرقاء"),
    "purple": ("بنفسجي", "بنفسجية"),
    "small": ("صغير", "صغيرة"),
    "large": ("كبير", "كبيرة"),
    "appears": ("يظهر", "تظهر"),
    "lies": ("يقع", "تقع"),
}
RELATIONS = {"left of": "على يسار", "right of": "على يمين", "above": "فوق", "below": "تحت"}
ARTICLE = "ال"
AND = " و"  # written as part of the next word


def arabic(scene: Scene, rng: Random) -> tuple[Caption, ...]:
    """Three captions: a list, a sentence with indefinite nouns, and one with definite nouns."""
    texts = [write(scene.objects[:: rng.choice((1, -1))], rng) for write in (_list, _indefinite, _definite)]
    return tuple(Caption(text + ".") for text in rng.sample(texts, 3))


def _list(objects: tuple[Shape, ...], rng: Random) -> str:
    """In the picture are A and B. Or: A and B on a pale background."""
    template = rng.choice(("في الصورة {}", "{} على خلفية فاتحة"))
    return template.format(AND.join(_name(shape, rng) for shape in objects))


def _indefinite(objects: tuple[Shape, ...], rng: Random) -> str:
    """There is an A above a B, and there is a C."""
    names = [_name(shape, rng) for shape in objects]
    text = "هناك " + names[0]
    if len(objects) > 1:
        text = " ".join([rng.choice((text, names[0])), _where(*objects[:2]), names[1]])
    if len(objects) > 2:
        text += "، وهناك " + names[2]
    return text


def _definite(objects: tuple[Shape, ...], rng: Random) -> str:
    """The A lies above the B, and the B is left of the C. Alone: the A appears in the picture."""
    first = _name(objects[0], rng, ARTICLE)
    if len(objects) == 1:
        return " ".join([_agree("appears", objects[0]), first, "في الصورة"])
    subjects = [_agree("lies", objects[0]) + " " + first, ARTICLE + NOUNS[objects[1].kind]]
    clauses = [
        " ".join([subject, _where(a, b), _name(b, rng, ARTICLE)])
        for subject, (a, b) in zip(subjects, pairwise(objects), strict=False)
    ]
    return ("،" + AND).join(clauses)


def _name(shape: Shape, rng: Random, article: str = "") -> str:
    adjectives = [shape.colour, shape.size] if rng.random() < 0.4 else [shape.colour]
    words = [NOUNS[shape.kind], *(_agree(adjective, shape) for adjective in adjectives)]
    return " ".join(article + word for word in words)


def _agree(word: str, shape: Shape) -> str:
    return AGREEING[word][shape.kind in FEMININE]


def _where(a: Shape, b: Shape) -> str:
    return RELATIONS[str(relate(a, b))]
