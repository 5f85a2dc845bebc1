"""`captionlab new-paper`: copy `templates/paper/`, whose files call the paper `my_paper`."""

import argparse
import keyword
import re
import sys

from captionlab.discovery import PAPERS
from captionlab.errors import CaptionlabError
from captionlab.paths import INSTALLED, PROJECT

HELP = "write a model, its settings and a notebook to start a paper from"
TEMPLATES = PROJECT / "templates" / "paper"
_MAX_LENGTH = 30  # so that the written lines fit


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("name", metavar="NAME", help="its short name, such as show_and_spell")


def run(arguments: argparse.Namespace) -> int:
    if INSTALLED or not TEMPLATES.is_dir():
        raise CaptionlabError("new-paper writes into a checkout of captionlab, and this is an installed copy.")
    name = arguments.name
    _check_spelling(name)
    _check_free(name)
    numbers = [re.match(r"\d+", folder.name) for folder in (PROJECT / "notebooks").iterdir()]
    chapter = f"{max((int(number[0]) for number in numbers if number), default=0) + 1}_{name}"
    folders = {"model": PAPERS / name, "notebook": PROJECT / "notebooks" / chapter}
    words = {"0_my_paper": chapter, "my_paper": name, "MyPaper": _class_name(name)}
    for kind, folder in folders.items():
        folder.mkdir()
        for template in sorted((TEMPLATES / kind).glob("[!.]*.*")):
            text = re.sub("|".join(words), lambda word: words[word[0]], template.read_text(encoding="utf-8"))
            (folder / template.name).write_text(text, encoding="utf-8")
            print(folder / template.name)
    print(f"To run it: make reproduce PAPER={name} PROFILE=smoke", file=sys.stderr)
    return 0


def _class_name(name: str) -> str:
    return "".join(map(str.capitalize, name.split("_")))


def _check_spelling(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > _MAX_LENGTH:
        raise CaptionlabError(
            f"{name!r} cannot name a Python module here. Write up to {_MAX_LENGTH} small letters, digits and single "
            "underscores, with a letter first, as in show_and_spell."
        )
    if keyword.iskeyword(name) or keyword.iskeyword(_class_name(name)):
        raise CaptionlabError(f"{name!r} is a keyword of Python, as a module or as a class. Choose another name.")


def _check_free(name: str) -> None:
    from captionlab import models
    from captionlab.experiments.profiles import FILES

    settings = "\n".join(file.read_text(encoding="utf-8") for file in FILES)
    imports = [
        line for file in TEMPLATES.glob("*/[!.]*.*") for line in re.findall(r" import .*", file.read_text("utf-8"))
    ]
    chapters = [folder.name.partition("_")[2] for folder in (PROJECT / "notebooks").iterdir()]
    takers = {
        "a model": name in models.NAMES,
        "a paper": (PAPERS / name).exists() or name in chapters,
        "a paper's settings": re.search(rf"\bpapers\.{name}\b", settings),
        "a recorded system": any(PROJECT.glob(f"reports/recorded/runs/{name}.*")),
        "a class that the new files import": re.search(rf"\b{_class_name(name)}\b", "\n".join(imports)),
    }
    for taker, is_taken in takers.items():
        if is_taken:
            raise CaptionlabError(f"{name!r} is already the name of {taker}. Choose another; nothing was written.")
