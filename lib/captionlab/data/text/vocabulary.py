"""Words and their numbers."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

START, END, UNKNOWN = 0, 1, 2
_MARKS = ["<start>", "<end>", "<unknown>"]
_STRUCK = "<struck>"  # holds the place of a word that a model has learned and may not write


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._spellings = [*_MARKS, *words]
        self._numbers = {word: number for number, word in enumerate(words, len(_MARKS))}

    @classmethod
    def fit(cls, captions: Iterable[Sequence[str]], min_count: int, max_words: int) -> Vocabulary:
        """The commonest words of the training captions. Ties go by spelling, so their order does not matter."""
        counts = Counter(word for caption in captions for word in caption)
        frequent = [word for word, count in counts.items() if count >= min_count]
        return cls(sorted(frequent, key=lambda word: (-counts[word], word))[:max_words])

    def striking(self, is_struck: Callable[[str], bool]) -> Vocabulary:
        """Without some words. The rest keep their numbers, so the weights still fit."""
        return Vocabulary([_STRUCK if is_struck(word) else word for word in self.words])

    @property
    def struck(self) -> list[int]:
        return [number for number, word in enumerate(self._spellings) if word == _STRUCK]

    def __len__(self) -> int:
        return len(self._spellings)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in words]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self._spellings[number] for number in numbers]
