"""Users and their search queries, in the format of the Sogou logs of the 2016 CCF contest."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from captionlab.errors import CaptionlabError

TRAITS = {"age": 6, "gender": 2, "education": 6}
"""How many classes each has. They count from 1, and 0 is unknown. Age rises with its number; education falls."""

_INTERESTS = [
    ["homework", "cartoon", "stickers", "recess"],
    ["exam", "game", "meme", "skateboard"],
    ["campus", "concert", "poem", "travel"],
    ["wedding", "roses", "apartment", "resume"],
    ["mortgage", "invoice", "contract", "school fees"],
    ["pension", "garden", "blood pressure", "opera"],
]


@dataclass(frozen=True)
class User:
    name: str
    traits: dict[str, int]
    queries: tuple[str, ...]


def read_sogou(path: Path) -> list[User]:
    """GB18030 text with tabs and no header: an id, age, gender and education, then any number of queries."""
    users = []
    try:
        lines = path.read_text(encoding="gb18030").split("\n")
    except UnicodeDecodeError:
        raise CaptionlabError(f"{path} is not GB18030 text, as the Sogou logs are. Save it in that encoding.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        name, *fields = line.split("\t")
        given = dict(zip(TRAITS, fields, strict=False))
        if len(fields) < 4 or not all(text.isdecimal() and int(text) <= TRAITS[trait] for trait, text in given.items()):
            raise CaptionlabError(f"{path}: line {number} needs an id, age 0-6, gender 0-2, education 0-6 and a query.")
        users.append(User(name, {trait: int(text) for trait, text in given.items()}, tuple(fields[3:])))
    return users


def generated_users(count: int) -> list[User]:
    """Made-up users whose queries hint at their traits by construction. They say nothing about real people."""
    rng, users = Random(0), []
    for number in range(count):
        traits = {trait: rng.randint(1, classes) for trait, classes in TRAITS.items()}
        queries = []
        for _ in range(30):
            hint = {
                trait: own if rng.random() < 0.4 else rng.randint(1, TRAITS[trait]) for trait, own in traits.items()
            }
            words = rng.choice(_INTERESTS[hint["age"] - 1]), f"shop{hint['gender']}", f"course{hint['education']}"
            queries.append(" ".join(rng.sample(words, 2)))
        users.append(User(f"user{number}", traits, tuple(queries)))
    return users
