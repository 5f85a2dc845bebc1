"""Profiles pick data, backbones, widths and schedules. Their values are in `profiles.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.records import Dataset
from captionlab.data.text.tokens import spelled_words
from captionlab.errors import CaptionlabError, check_choice

_PROFILES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NAMES = list(_PROFILES)
MAX_TOKENS = 300  # in a training caption: attention's memory grows with the square of the longest


def profile_settings(name: str, paper: str | None = None) -> dict[str, Any]:
    """A profile's settings over those of the profile that it is `like`, with one paper's own on top."""
    check_choice("profile", name, _PROFILES)
    own = _PROFILES[name]
    settings = _merge(profile_settings(own["like"]), own) if "like" in own else own
    changes = settings["papers"].get(paper, {})
    if "profile" in changes:
        return profile_settings(changes["profile"], paper)
    settings = _merge(profile_settings(name, changes["like"]) if "like" in changes else settings, changes)
    return _in_every_training(settings, settings.get("every_training", {}))


def _in_every_training(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {name: _in_every_training(value, changes) for name, value in settings.items() if isinstance(value, dict)}
    return settings | nested | (changes if "epochs" in settings else {})


def settings_for(profile: str, paper: str, dataset: str | None = None) -> dict[str, Any]:
    """`profile_settings` with another data set in place of the profile's, if one is named."""
    settings = profile_settings(profile, paper)
    if dataset is None:
        return profile_settings(settings.get("without_dataset", profile), paper)
    settings = _merge(settings, {"data": {"name": dataset}}) | {"scored_on": {}}
    return _fitted(settings, load_dataset(dataset)) if settings.get("fit_to_data") else settings


def _fitted(settings: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """What a data set's size decides: fewer photos keep rarer words, and get smaller batches and more epochs."""
    photos = len(data.train)
    counted = (
        (len(spelled_words(text, data.language)), one.name) for one in data.train + data.val for text in one.references
    )
    lengths, names = zip(*sorted(counted), strict=True)
    if lengths[-1] > MAX_TOKENS:
        raise CaptionlabError(
            f"A caption of {names[-1]} has {lengths[-1]} tokens, and training takes {MAX_TOKENS}. Shorten it."
        )
    epochs = min(20, max(5, round(12_000 / photos)))
    changes: dict[str, Any] = {
        "data": {"min_count": min(5, 1 + len(lengths) // 5000)},
        "training": {"batch": min(32, max(8, photos // 50)), "epochs": epochs},
        "decoding": {"max_words": max(20, lengths[len(lengths) * 99 // 100])},
        "models": {"vimeta": {"training": {"epochs": epochs}}},
    }
    if "concepts" in settings:
        changes["concepts"] = {"method": "kmeans", "count": min(28, max(2, photos // 8))}
    if "attributes" in settings:
        changes["attributes"] = {"data": settings["data"]["name"]}
    return _merge(settings, changes)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {name: _merge(base.get(name, {}), value) for name, value in changes.items() if isinstance(value, dict)}
    return {**base, **changes, **nested}
