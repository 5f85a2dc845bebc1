"""Profiles pick data, backbones, widths and schedules. Their values are in `profiles.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from captionlab.errors import check_choice

_PROFILES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NAMES = list(_PROFILES)


def profile_settings(name: str, paper: str | None = None) -> dict[str, Any]:
    """A profile's settings over those of the profile that it is `like`, with one paper's own on top."""
    check_choice("profile", name, NAMES)
    own = _PROFILES[name]
    settings = _merge(profile_settings(own["like"]), own) if "like" in own else own
    return _merge(settings, settings.get("papers", {}).get(paper, {}))


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {name: _merge(base.get(name, {}), value) for name, value in changes.items() if isinstance(value, dict)}
    return {**base, **changes, **nested}
