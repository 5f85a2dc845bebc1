"""What `reproduce` or `train` is about to do, and a rough idea of its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from captionlab.data.datasets.catalogue import entry_of, load_dataset, missing_downloads
from captionlab.experiments.baselines import Baseline
from captionlab.experiments.rehearsal import Rehearsal
from captionlab.experiments.settings import Data, Run
from captionlab.model_folder import Features
from captionlab.storage import plain
from captionlab.vision.weights_file import WeightsFileExtractor

_PHOTOS = {"coco": 123_287, "flickr30k": 31_014}  # any other published set is about Flickr8k's size
_MINUTES = 3 / (8000 * 5)  # for each photo and epoch, 256 wide: a recorded run of five epochs takes about three
_EXTRACTION = {  # kilobytes stored, and seconds on one core, for a photo
    "histograms": (3, 0.002),
    "blobs": (0.1, 0.005),
    "resnet18": (51, 0.01),
    "resnet50": (205, 0.02),
    "resnet101": (205, 0.04),
    "dinov2": (50, 0.05),
    "dinov2_base": (100, 0.14),
    "vit": (77, 0.12),
    "siglip2": (77, 0.12),
    "clip": (51, 0.04),
    "xception": (414, 0.2),
    "detr": (1, 0.06),
    "yolo": (1, 0.2),
    "yolov4": (1, 1.0),
    "faster_rcnn": (1, 5.0),
}


@dataclass(frozen=True)
class Step:
    text: str
    minutes: float = 0  # on one core
    gigabytes: float = 0


@dataclass(frozen=True)
class Plan:
    data: Sequence[Data]
    runs: Sequence[tuple[str, Run]]  # each with its paper
    baselines: Sequence[tuple[str, Baseline]] = ()

    @classmethod
    def of(cls, notebooks: Sequence[Path], parameters: dict[str, Any]) -> Self:
        rehearsal = Rehearsal()
        for notebook in notebooks:
            rehearsal.add(notebook, parameters)
        return cls(rehearsal.data, rehearsal.runs, rehearsal.baselines)

    def data_sets(self) -> list[tuple[str, int | None]]:
        """Each data set that will be read, with the number of its photos that are kept."""
        needed = [(data.name, data.photos) for data in (*self.data, *(one.data for _, one in self.baselines))]
        for _, run in self.runs:
            of_parts = (name for part in run.parts.values() for name in part.datasets())
            needed += [(name, run.data.photos) for name in (run.data.name, run.scored_on, *of_parts) if name]
        return list(dict.fromkeys(needed))

    def describe(self) -> list[str]:
        """A line for each download, store of features and training, then the totals."""
        trainings = list(self._trainings())
        steps = [*self._downloads(), *self._features(), *trainings, *self._baselines()]
        minutes, gigabytes = sum(step.minutes for step in steps), sum(step.gigabytes for step in steps)
        cost = f"{minutes / 60:,.1f} core-hours" if minutes > 90 else f"{max(1, minutes):.0f} core-minute(s)"
        total = f"{len(trainings)} run(s); from an empty cache, roughly {cost} and {gigabytes:,.1f} GB."
        return [*(step.text for step in steps), total]

    def _downloads(self) -> Iterator[Step]:
        downloads = dict(download for name, _ in self.data_sets() for download in missing_downloads(name))
        for url, size in downloads.items():
            text = f"download  {url}  {f'{size / 1e6:,.0f} MB' if size else 'size unknown'}"
            yield Step(text, gigabytes=2 * (size or 0) / 1e9)  # the archive and its contents

    def _features(self) -> Iterator[Step]:
        stores: dict[str, tuple[str, int]] = {}
        for _, run in self.runs:
            for role, name in plain(run.features).items():
                stores[name] = role, max(stores.get(name, ("", 0))[1], _photos(run.data))
        for name, (role, photos) in stores.items():
            if (extractor := Features(**{role: name}).extractors()[role]).weights:
                origin = extractor.origin if isinstance(extractor, WeightsFileExtractor) else "https://huggingface.co"
                yield Step(f"weights   {origin}/{extractor.weights}  unless cached")
            kilobytes, seconds = _EXTRACTION.get(name, _EXTRACTION["dinov2_base"])
            minutes, gigabytes = photos * seconds / 60, photos * kilobytes / 1e6
            yield Step(
                f"features  {name}  {photos:,} photos, {gigabytes:.1f} GB, {minutes:,.0f} min", minutes, gigabytes
            )

    def _trainings(self) -> Iterator[Step]:
        """Runs that share their weights are trained once."""
        seen = set()
        for paper, asked in self.runs:
            for run in (stage for member in asked.members() for stage in _stages(member)):
                if (weights := _weights_of(run)) not in seen:
                    seen.add(weights)
                    minutes = _training_minutes(run)
                    encoder = f" with {run.features.encoder}" if run.features.encoder else ""
                    text = f"run       {paper}  {run.system} on {run.data.name}, seed{run.seed}{encoder}"
                    yield Step(f"{text}  {minutes:,.1f} min", minutes)

    def _baselines(self) -> Iterator[Step]:
        for paper, baseline in dict.fromkeys(self.baselines):
            yield Step(f"weights   https://huggingface.co/{baseline.id}  unless cached")
            yield Step(f"baseline  {paper}  {baseline.model} on {baseline.data.name}, not counted in the total")


def _stages(run: Run) -> list[Run]:
    return [*(_stages(run.start_from) if run.start_from else []), run]


def _weights_of(run: Run) -> str:
    options = replace(run.model, options=dict(sorted(run.model.options.items())))
    start = run.start_from and _weights_of(run.start_from)
    return repr((run.data, run.features, options, run.training, run.seed, run.parts, start))


def _photos(data: Data) -> int:
    whole = _PHOTOS.get(data.name, 8000) if entry_of(data.name) else len(load_dataset(data.name).photos)
    return min(whole, data.photos or whole)


def _training_minutes(run: Run) -> float:
    width = max(128, run.model.options.get("width", 512))
    sampling = 2 if run.training.samples else 1
    return _MINUTES * _photos(run.data) * run.training.epochs * (width / 256) ** 2 * sampling
