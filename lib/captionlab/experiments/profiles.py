"""Profiles pick data, backbones, widths and schedules, from `profiles.toml` and each paper's `settings.toml`.

There is one rule. Settings are flat, under dotted keys such as `training.epochs`, and a later table's key replaces an
earlier one's. The tables go from general to particular: the profile's, the paper's, the model's. A table that is
`like` another comes after that one.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveInt, TypeAdapter, ValidationError

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.records import Dataset
from captionlab.data.text.tokens import spelled_words
from captionlab.discovery import PAPERS
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.settings import Data

FILES = [Path(__file__).with_suffix(".toml"), *sorted(PAPERS.glob("*/settings.toml"))]
MAX_TOKENS = 300  # in a training caption: attention's memory grows with the square of the longest

type Table = dict[str, Any]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Changes(_Strict):
    """What a model or a later stage of training has of its own."""

    options: Table = {}  # for the model's constructor
    training: Table = {}
    decoding: Table = {}


class Settings(_Strict):
    """One paper's settings under one profile."""

    data: Data
    encoder: str  # empty for none
    detector: str
    seeds: PositiveInt
    metrics: list[str]  # beyond BLEU, ROUGE-L and CIDEr-D
    training: Table  # the fields of `Training`
    decoding: Table  # the fields of `Decoding`
    models: dict[str, Changes] = {}
    stages: dict[str, Changes] = {}  # a stage's training is whole, and its decoding changes the first stage's
    parts: dict[str, Table] = {}  # each with the fields of its `Part`
    scored_on: dict[str, str] = {}  # the data set that each voice is scored on
    other_encoders: dict[str, str] = {}  # for an ablation
    remark: str = ""  # printed with every result
    max_epochs: PositiveInt | None = None
    shipped_stage: str | None = None  # the last stage of the paper's shipped model
    fit_to_data: bool = False  # the data's size decides the batch, the epochs and the rarest word
    without_dataset: str | None = None  # the profile of a notebook that is given no data set
    instead: str | None = None  # the profile that this paper runs under
    side_by_side: bool = False  # papers run at once, each on one core
    starts_first: bool = False  # a long paper, so that no core is idle at the end


def profile_names() -> list[str]:
    return list(dict.fromkeys(key.partition(".")[0] for key in _everything()))


def settings_for(profile: str, paper: str = "", dataset: str | None = None) -> Settings:
    """With another data set in place of the profile's, if one is named."""
    keys = _keys(profile, paper)
    if other := keys.get("instead") or (dataset is None and keys.get("without_dataset")):
        return settings_for(other, paper, dataset)
    if dataset is not None:
        keys = {key: value for key, value in keys.items() if not key.startswith("scored_on.")} | {"data.name": dataset}
        if keys.get("fit_to_data"):
            keys |= _sized_for(load_dataset(dataset), keys)
    return validated(Settings, _nested(keys), f"the {profile} profile")


def validated[T](kind: type[T], table: Table, place: str) -> T:
    """A table as a typed value. An unknown key or a value of the wrong type is refused in a line."""
    try:
        return TypeAdapter(kind).validate_python(table, extra="forbid")
    except ValidationError as errors:
        error = errors.errors()[0]
        if isinstance(cause := error.get("ctx", {}).get("error"), CaptionlabError):
            raise cause from None
        raise CaptionlabError(f"{'.'.join(map(str, error['loc']))} in {place}: {error['msg']}.") from None


def _keys(profile: str, paper: str) -> Table:
    check_choice("profile", profile, profile_names())
    profiles = [profile]
    while base := _everything().get(f"{profiles[0]}.like"):
        profiles.insert(0, base)

    def table(prefix: str) -> Table:
        return {key: value for name in profiles for key, value in _under(f"{name}.{prefix}").items()}

    def of_paper(name: str) -> Table:
        keys = table(f"papers.{name}.")
        return (of_paper(keys["like"]) if "like" in keys else {}) | keys

    keys = table("") | of_paper(paper)
    return {key: value for key, value in keys.items() if key != "like" and not key.startswith("papers.")}


def _sized_for(data: Dataset, keys: Table) -> Table:
    """Fewer photos keep rarer words, and get smaller batches and more epochs."""
    counted = sorted(
        (len(spelled_words(text, data.language)), photo.name)
        for photo in data.train + data.val
        for text in photo.references
    )
    longest, photo_name = counted[-1]
    if longest > MAX_TOKENS:
        raise CaptionlabError(
            f"A caption of {photo_name} has {longest} tokens, and training takes {MAX_TOKENS}. Shorten it."
        )
    epochs = min(20, max(5, round(12_000 / len(data.train))))
    models_epochs = [key for key in keys if key.startswith("models.") and key.endswith(".training.epochs")]
    return {
        "data.min_count": min(5, 1 + len(counted) // 5000),
        "training.batch": min(32, max(8, len(data.train) // 50)),
        "decoding.max_words": max(20, longest),
        **dict.fromkeys(["training.epochs", *models_epochs], epochs),
    }


@cache
def _everything() -> Table:
    return {key: value for file in FILES for key, value in _flat(tomllib.loads(file.read_text(encoding="utf-8")))}


def _under(prefix: str) -> Table:
    return {key.removeprefix(prefix): value for key, value in _everything().items() if key.startswith(prefix)}


def _flat(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _nested(keys: Table) -> Table:
    nested: Table = {}
    for key, value in keys.items():
        *path, name = key.split(".")
        table = nested
        for step in path:
            table = table.setdefault(step, {})
        table[name] = value
    return nested
