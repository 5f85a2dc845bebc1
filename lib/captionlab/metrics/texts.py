"""Captions and references, checked and tokenised once, in each form that a metric wants."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from captionlab.data.text.languages import check_language, choose_language, guess_language, unspaced
from captionlab.data.text.tokens import check_length, tokenize
from captionlab.errors import CaptionlabError
from captionlab.metrics.cider import Cider
from captionlab.metrics.ngrams import Corpus, Overlap

_LISTS = (list, Sequence, np.ndarray)  # the commonest first, since the test for a Sequence is slow


class References:
    """The references of the scored images. Every system that is scored on those images shares them."""

    def __init__(
        self, references: Mapping[Any, Sequence[str]], images: Sequence[Any], language: str | None, tokenized: bool
    ) -> None:
        for image in images:
            if image not in references:
                example = f" They name images like {next(iter(references))!r}." if references else ""
                raise CaptionlabError(f"Image {image!r} has a caption but is not in the references.{example}")
        self.raw = [checked(image, references[image]) for image in images]
        self.language = _language(language, [text for group in self.raw for text in group], tokenized)
        self.tokens = [[_tokens(text, self.language, tokenized) for text in group] for group in self.raw]
        for image, group in zip(images, self.tokens, strict=True):
            if not any(group):
                raise CaptionlabError(f"Image {image!r} has no reference with a word in it.")

    @cached_property
    def corpus(self) -> Corpus:
        id_of: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next number
        return Corpus(self.tokens, id_of.__getitem__)

    @cached_property
    def cider(self) -> Cider:
        return Cider(self.corpus)


class Captions:
    """One run's caption for each image, beside the references."""

    def __init__(self, raw: Sequence[str], references: References, tokenized: bool) -> None:
        self.references = references
        self.tokens = [_tokens(text, references.language, tokenized) for text in raw]

    @cached_property
    def overlap(self) -> Overlap:
        return self.references.corpus.overlap(self.tokens, range(len(self.tokens)))

    def check_english(self) -> None:
        if (language := self.references.language) != "en":
            raise CaptionlabError(
                f"This metric's word lists and parsers are for English only, and the language is {language!r}."
            )

    def english_lines(self) -> tuple[list[str], list[list[str]]]:
        self.check_english()
        return list(map(" ".join, self.tokens)), [list(map(" ".join, group)) for group in self.references.tokens]


def one_caption(image: Any, prediction: str | Sequence[str]) -> str:
    captions = checked(image, prediction)
    if len(captions) != 1:
        raise CaptionlabError(f"Image {image!r} has {len(captions)} predicted captions; give one.")
    return captions[0]


def tokenize_all(image: Any, texts: str | Sequence[str], language: str, tokenized: bool = False) -> list[list[str]]:
    """The tokens of one image's caption or captions."""
    return [_tokens(text, language, tokenized) for text in checked(image, texts)]


def _tokens(text: str, language: str, tokenized: bool) -> list[str]:
    return text.replace("|||", " ").split() if tokenized else tokenize(text, language)


def checked(image: Any, texts: str | Sequence[str]) -> Sequence[str]:
    if isinstance(texts, str):
        texts = [texts]
    for text in texts if isinstance(texts, _LISTS) else [texts]:
        if not isinstance(text, str):
            raise CaptionlabError(f"Image {image!r} has a caption that is not text: {texts!r:.60}.")
        check_length(image, text)
    return texts


def _language(language: str | None, references: list[str], tokenized: bool) -> str:
    if not tokenized:
        return choose_language(language, references)
    whole = [text for text in unspaced(references) if len(text.split()) == 1]
    if len(whole) > len(references) / 2:
        raise CaptionlabError(
            f"References such as {whole[0][:20]!r} have no spaces to split at. Score them as raw, not tokenized, text."
        )
    language = guess_language(references) if language is None else language
    check_language(language)
    return language
