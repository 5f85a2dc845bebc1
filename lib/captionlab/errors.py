"""The one exception for mistakes that a user can mend."""

from collections.abc import Collection
from difflib import get_close_matches


class CaptionlabError(ValueError):
    """A mistake in the input or the set-up. The message is one line that says what to do."""


def check_choice(kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not one of `known`, and suggest the nearest."""
    if name not in known:
        nearest = get_close_matches(name, list(known), n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise CaptionlabError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")
