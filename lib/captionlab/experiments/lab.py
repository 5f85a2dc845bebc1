"""What a notebook talks to: it names systems, and gets their records."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from captionlab.data.datasets.catalogue import DRAWN, load_dataset
from captionlab.data.images import load_image
from captionlab.data.records import Dataset
from captionlab.data.samples import open_photos
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments import runs
from captionlab.experiments.profiles import settings_for
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Attributes, Data, Features, Model, Run, plain
from captionlab.inference import Pipeline
from captionlab.model_folder import find_extractors
from captionlab.papers.vimeta.clustering import Concepts
from captionlab.paths import PROJECT, claim_report
from captionlab.sheets import upsert
from captionlab.storage import read_json, write_json

RECORDED = PROJECT / "reports" / "recorded"
_PARTS = ("detector", "concepts", "attributes")


class Lab:
    """One paper under one profile. An argument that is None takes the profile's value.

    `part` names other settings in the profile, for a paper's second data set.
    """

    def __init__(
        self,
        profile: str,
        paper: str,
        dataset: str | None = None,
        encoder: str | None = None,
        detector: str | None = None,
        seeds: int | None = None,
        part: str | None = None,
    ) -> None:
        self.profile, self.paper, self.part = profile, paper, part or paper
        self.settings = settings_for(profile, self.part, dataset)
        self.data = Data(**self.settings["data"])
        own = {"factual": self.data.name, "oracle": f"{self.data.name}_oracle"}
        self.scored_on: dict[str, str] = own | self.settings.get("scored_on", {})
        self.features = Features(
            encoder or self.settings["encoder"] or None, detector or self.settings["detector"] or None
        )
        self.extractors = find_extractors(self.features)
        self.seeds: int = self.settings["seeds"] if seeds is None else seeds
        if self.seeds < 1:
            raise CaptionlabError(f"seeds is a count of at least 1, not {seeds}.")
        self.recorded, self.drawn = profile == "recorded", self.data.name in DRAWN

    @cached_property
    def folder(self) -> Path:
        return claim_report(self.profile)

    def dataset(self) -> Dataset:
        return load_dataset(self.data.name, self.data.photos)

    @cached_property
    def setting(self) -> str:
        """A sentence that goes wherever this lab's numbers do: on what data, with which backbones."""
        backbones = " and ".join(extractor.title for extractor in self.extractors.values())
        backbones = backbones and f" with {backbones}"
        if self.drawn:
            return f"Measured on drawn scenes{backbones}: an illustration, and no evidence on any paper."
        data = self.measure("data", self._describe_data)
        return f"Measured on {data}{backbones}. {self.settings.get('remark', '')}".strip()

    def _describe_data(self) -> str:
        data = self.dataset()
        sizes = {load_image(photo.path).size for photo in data.test[:20] if self.extractors}
        return data.name + (" (copies of {}x{} pixels)".format(*sizes.pop()) if len(sizes) == 1 else "")

    def showcase(self) -> list[Path]:
        """Pictures that may be published: drawn test scenes, or open photos for a model of real ones."""
        return runs.paths(self.dataset().test[4::-1]) if self.drawn else open_photos()

    def system(self, name: str, model: str, uses: Collection[str] = (), **options: Any) -> Run:
        """A run of `model` with the profile's settings. `options` go to the model's constructor.

        `uses` names what it needs beside the encoder: "detector", "concepts" or "attributes".
        """
        for part in uses:
            check_choice("part", part, _PARTS)
        own = self.settings["models"].get(model, {})
        return Run(
            name,
            self.data,
            self.features if "detector" in uses else replace(self.features, detector=None),
            Model(model, {**own.get("options", {}), **options}),
            Training(**{**self.settings["training"], **own.get("training", {})}),
            Decoding(**{**self.settings["decoding"], **own.get("decoding", {})}),
            concepts=Concepts(**self.settings["concepts"]) if "concepts" in uses else None,
            attributes=self.attributes() if "attributes" in uses else None,
        )

    def full(self, model: str) -> Run:
        """A model under its own name, with every part that the profile gives this paper."""
        return self.system(model, model, [part for part in _PARTS if self.settings.get(part)])

    def scored(self, system: Run, on: str) -> Run:
        """The same weights, scored on the profile's data set for a voice, or on "oracle" for reference graphs."""
        return replace(system, scored_on=self.scored_on[on])

    def stage(self, first: Run, name: str, settings: str, **changes: Any) -> Run:
        """A run that goes on from the weights of `first`, with the profile's training of that name.

        The profile's NAME_decoding, if it has one, changes how that stage writes.
        """
        decoding = replace(first.decoding, **self.settings.get(f"{settings}_decoding", {}))
        return replace(
            first,
            system=name,
            start_from=first,
            decoding=decoding,
            training=Training(**{**self.settings[settings], **changes}),
        )

    def attributes(self) -> Attributes:
        own = self.settings["attributes"]
        return Attributes(**{**own, "photos": self.data.photos, "training": Training(**own["training"])})

    def run(self, system: Run, seeds: int | None = None) -> Sequence[Record]:
        """One record a seed. A system in a claim takes the profile's number of seeds; any other needs one.

        On a cluster this returns at once, and the records are waited for when they are first read.
        """
        seeded = [_with_seed(system, seed) for seed in range(seeds or self.seeds)]
        if self.recorded:
            return [self._read(run, _recorded(Path("runs") / run.name)) for run in seeded]
        tasks = {runs.submit(run, self.settings["metrics"]): run for run in seeded}
        records = _Awaited(lambda: [self._file(run, task.result()) for task, run in tasks.items()])
        return list(records) if all(task.done() for task in tasks) else records

    def trained(self, system: Run) -> Pipeline:
        if self.recorded:
            raise CaptionlabError("Records hold no weights. Use the flickr8k profile, or captionlab.load().")
        return runs.trained(system)

    def measure(self, name: str, compute: Callable[[], Any]) -> Any:
        """Anything else that needs data or weights. It is kept as JSON beside the records, and read from them."""
        file = Path("measurements") / f"{self.part}.{name}.json"
        if not self.recorded:
            write_json(self.folder / file, compute(), indent=None)
        return read_json(_recorded(file) if self.recorded else self.folder / file)

    def _file(self, run: Run, record: Record) -> Record:
        record.write(self.folder / "runs" / run.name)
        return self._read(run, self.folder / "runs" / run.name)

    def _read(self, run: Run, folder: Path) -> Record:
        record = Record.read(folder)
        if record.settings != json.loads(json.dumps(plain(run))):
            raise CaptionlabError(f"The record of {run.name} has other settings. Run it under the flickr8k profile.")
        row = {"paper": self.paper, "run": run.name, "part": self.part, **record.cost()}
        upsert(self.folder / "runs.csv", row, "run")
        return record


class _Awaited(Sequence[Record]):
    def __init__(self, wait: Callable[[], list[Record]]) -> None:
        self._wait = cache(wait)

    def __len__(self) -> int:
        return len(self._wait())

    def __getitem__(self, index: Any) -> Any:
        return self._wait()[index]


def paper_of_model(model: str) -> str:
    return "synthesis" if model == "captionlab" else model


def _with_seed(run: Run, seed: int) -> Run:
    return replace(run, seed=seed, start_from=run.start_from and _with_seed(run.start_from, seed))


def _recorded(file: Path) -> Path:
    if not (RECORDED / file).exists():
        raise CaptionlabError(f"reports/recorded has no {file}. Run the flickr8k profile, then `make record`.")
    return RECORDED / file
