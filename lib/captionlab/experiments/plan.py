"""What `reproduce` is about to do, and a rough idea of its cost.

Every profile runs the same systems, so the recorded runs list them. Each one's time is its recorded time, scaled by
the photos, the epochs and the square of the width.
"""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from captionlab.data.custom.own import is_own
from captionlab.data.datasets import catalogue, sources
from captionlab.experiments.profiles import settings_for
from captionlab.paths import PROJECT, data_root
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import ENCODERS
from captionlab.vision.weights_file import WeightsFileExtractor

_PHOTOS = {"coco": 123_287, "flickr30k": 31_014}  # any other published set is about Flickr8k's size
_EXTRACTION = {  # kilobytes stored, and seconds on one core, for a photo
    "histograms": (3, 0.002),
    "blobs": (0.1, 0.005),
    "resnet18": (51, 0.01),
    "resnet50": (205, 0.02),
    "resnet101": (205, 0.04),
    "dinov2": (50, 0.05),
    "dinov2_base": (100, 0.14),
    "vit": (77, 0.12),
    "clip": (51, 0.04),
    "xception": (414, 0.2),
    "detr": (1, 0.06),
    "yolo": (1, 0.2),
    "yolov4": (1, 1.0),
    "faster_rcnn": (1, 5.0),
}


def parts_of(profile: str, papers: Sequence[str], parameters: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings of each paper, and of each second data set that one has."""
    parts = {}
    for paper in papers:
        own = settings_for(profile, paper, parameters.get("dataset") if paper != "synthesis" else None)
        parts[paper] = own | {name: parameters[name] for name in ("encoder", "detector", "seeds") if name in parameters}
        parts |= {part: settings_for(profile, part) for part in own.get("parts", [])}
    return parts


def data_sets(parts: dict[str, dict[str, Any]]) -> list[tuple[str, int | None]]:
    """Each data set that will be read, with the number of its photos that are kept."""
    needed = []
    for own in parts.values():
        names = [own["data"]["name"], *own.get("scored_on", {}).values(), own.get("attributes", {}).get("data")]
        needed += [(name, own["data"].get("photos")) for name in names if name]
    return list(dict.fromkeys(needed))


def describe(parts: dict[str, dict[str, Any]]) -> list[str]:
    """A line for each download, store of features and run, then the totals."""
    names = (name.removesuffix("_oracle") for name, _ in data_sets(parts))
    downloads = dict(one for name in names for one in sources.missing(name, data_root()))
    lines = [
        f"download  {url}  {f'{size / 1e6:,.0f} MB' if size else 'size unknown'}" for url, size in downloads.items()
    ]
    gigabytes, minutes = 2 * sum(size or 0 for size in downloads.values()) / 1e9, 0.0  # each archive and its contents

    stores: dict[str, int] = {}
    for own in parts.values():
        for name in filter(None, (own["encoder"], own["detector"])):
            stores[name] = max(stores.get(name, 0), _photos(own))
    for name, photos in stores.items():
        if (extractor := {**ENCODERS, **DETECTORS}[name]).weights:
            origin = extractor.origin if isinstance(extractor, WeightsFileExtractor) else "https://huggingface.co"
            lines.append(f"weights   {origin}/{extractor.weights}  unless cached")
        kilobytes, seconds = _EXTRACTION.get(name, _EXTRACTION["resnet50"])
        lines.append(
            f"features  {name}  {photos:,} photos, {photos * kilobytes / 1e6:.1f} GB, {photos * seconds / 60:,.0f} min"
        )
        gigabytes, minutes = gigabytes + photos * kilobytes / 1e6, minutes + photos * seconds / 60

    trained = set()
    for row in _recorded_runs(PROJECT / "reports" / "recorded" / "runs.csv"):
        system, _, seed, *_ = row["run"].split(".")
        if row["part"] in parts and row["weights"] not in trained and int(seed[4:]) < parts[row["part"]]["seeds"]:
            trained.add(row["weights"])
            own, recorded = parts[row["part"]], settings_for("flickr8k", row["part"])
            cost = float(row["minutes"]) * _work(own, row["model"]) / _work(recorded, row["model"])
            lines.append(f"run       {row['paper']}  {system} on {own['data']['name']}, {seed}  {cost:,.1f} min")
            minutes += cost
    total = f"{len(trained)} runs; from an empty cache, roughly {minutes / 60:,.1f} core-hours and {gigabytes:,.1f} GB."
    return [*lines, total]


def _recorded_runs(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def _photos(settings: dict[str, Any]) -> int:
    name = settings["data"]["name"]
    whole = len(catalogue.load_dataset(name).photos) if is_own(name) else _PHOTOS.get(name, 8000)
    return min(whole, settings["data"].get("photos", whole))


def _work(settings: dict[str, Any], model: str) -> float:
    own = settings["models"].get(model, {})
    epochs = own.get("training", {}).get("epochs", settings["training"]["epochs"])
    return _photos(settings) * epochs * max(128, own.get("options", {}).get("width", 512)) ** 2
