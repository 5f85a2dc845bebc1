"""A voice is a style or a language that one model can be asked for. Data sets of several voices share their photos."""

STYLES = ("factual", "romantic", "humorous")
VOICES = (*STYLES, "arabic")


def language_of(voice: str, language: str) -> str:
    """The language of a voice, in a data set or a model whose own language is `language`."""
    return "ar" if voice == "arabic" else language
