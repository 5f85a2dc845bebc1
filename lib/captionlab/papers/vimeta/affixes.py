"""The Arabic preprocessing of Osman et al. (2024), which goes further than the scoring protocol's."""

from captionlab.data.text.tokens import spelled_words


def strip_affixes(text: str) -> str:
    """Drop punctuation, each word's leading waw ("and") and then al ("the"), and words of one letter.

    The rules know no grammar: a word whose root starts with waw, such as ولد ("boy"), loses it too.
    """
    stripped = (word.removeprefix("و").removeprefix("ال") for word in spelled_words(text, "ar"))
    return " ".join(word for word in stripped if len(word) > 1)
