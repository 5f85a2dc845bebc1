"""Words and their numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence

START, END, UNKNOWN = 0, 1, 2
_MARKS = ["<start>", "<end>", "<unknown>"]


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

    def __len__(self) -> int:
        return len(self._spellings)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in words]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self._spellings[number] for number in numbers]
