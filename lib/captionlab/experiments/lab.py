"""What a notebook talks to: it names systems, and gets their records."""

import json
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from captionlab.data.datasets.catalogue import Drawn, entry_of, load_dataset
from captionlab.data.images import load_image
from captionlab.data.records import Dataset
from captionlab.data.samples import open_photos
from captionlab.engine.parts import Part, part_class
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError, check_choice
from captionlab.executor import executor
from captionlab.experiments import runs
from captionlab.experiments.baselines import Baseline
from captionlab.experiments.profiles import Changes, Table, settings_for, validated
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Data, Run
from captionlab.inference import Pipeline
from captionlab.model_folder import Features, Model
from captionlab.paths import PROJECT, claim_report
from captionlab.progress import announce
from captionlab.sheets import upsert
from captionlab.storage import read_json, write_json
from captionlab.vision.extractor import IMAGE_TEXT
from captionlab.vision.store import stored_rows

RECORDED = PROJECT / "reports" / "recorded"
BACKBONES = "backbones.json"
"""Their titles, beside a record, so that a report is summed up without asking the hub what an id is."""


class Lab:
    """One paper under one profile. An argument that is None takes the profile's value.

    `setup` names other settings in the profile, for a paper's second data set.
    """

    def __init__(
        self,
        profile: str,
        paper: str,
        dataset: str | None = None,
        encoder: str | None = None,
        detector: str | None = None,
        seeds: int | None = None,
        setup: str | None = None,
    ) -> None:
        self.profile = profile
        self.paper = paper
        self.setup = setup or paper
        self.settings = settings_for(profile, self.setup, dataset)
        self.data = self.settings.data
        self.scored_on = {"factual": self.data.name, "oracle": f"{self.data.name}_oracle"} | self.settings.scored_on
        self.features = Features(encoder or self.settings.encoder or None, detector or self.settings.detector or None)
        self.extractors = self.features.extractors()
        self.seeds = _counted(seeds, self.settings.seeds)
        self.recorded = profile == "recorded"
        self.drawn = isinstance(entry_of(self.data.name), Drawn)
        self._named: list[Features] = []  # of the systems that have been named
        self._used: list[Features] = []  # of those that have been run
        self._baselines: list[str] = []

    # Naming systems

    def system(self, name: str, model: str, parts: Collection[str] = (), **options: Any) -> Run:
        """A run of `model` with the profile's settings. `options` go to the model's constructor.

        `parts` names what it needs beside the encoder: "detector", or a paper's part such as "concepts".
        """
        changes = self.settings.models.get(model, Changes())
        features = self.features if "detector" in parts else replace(self.features, detector=None)
        self._named.append(features)
        return Run(
            system=name,
            data=self.data,
            features=features,
            model=Model(model, changes.options | options),
            training=self._training(self.settings.training | changes.training),
            decoding=validated(Decoding, self.settings.decoding | changes.decoding, f"the decoding of {name}"),
            parts={part: self.part(part) for part in parts if part != "detector"},
        )

    def full(self, model: str) -> Run:
        """A model under its own name, with every part that the profile gives this paper."""
        return self.system(model, model, ["detector", *self.settings.parts])

    def scored(self, system: Run, on: str) -> Run:
        """The same weights, scored on the profile's data set for a voice, or on "oracle" for reference graphs."""
        return replace(system, scored_on=self.scored_on[on])

    def stage(self, first: Run, name: str, stage: str, **training: Any) -> Run:
        """A run that goes on from the weights of `first`, with the profile's stage of that name."""
        check_choice("stage", stage, self.settings.stages)
        changes = self.settings.stages[stage]
        return replace(
            first,
            system=name,
            start_from=first,
            training=self._training(changes.training | training),
            decoding=replace(first.decoding, **changes.decoding),
        )

    def part(self, name: str) -> Part:
        part = validated(part_class(name), self.settings.parts.get(name, {}), f"the settings of the part {name}")
        return part.sized_for(self.dataset()) if self.settings.fit_to_data else part

    def _training(self, table: Table) -> Training:
        training = validated(Training, table, f"the training of {self.setup}")
        return replace(training, epochs=min(training.epochs, self.settings.max_epochs or training.epochs))

    # Running them

    def run(self, system: Run, seeds: int | None = None) -> Sequence[Record]:
        """One record a seed, from the system's own on. A system in a claim takes the profile's number of seeds.

        On a cluster this returns at once, and the records are waited for when they are first read.
        """
        seeded = self.seeded(system, seeds)
        self._used.append(system.features)
        if self.recorded:
            return [self._listed(run, _recorded(Path("runs") / run.name)) for run in seeded]
        tasks = {self._submit(run): run for run in seeded}
        if all(task.done() for task in tasks):
            return [self._filed(run, task.result()) for task, run in tasks.items()]
        return _Awaited(lambda: [self._filed(run, task.result(), remote=True) for task, run in tasks.items()])

    def seeded(self, system: Run, seeds: int | None) -> list[Run]:
        """No two ensembles share a seed."""
        return [system.reseeded(number * (system.ensemble or 1)) for number in range(_counted(seeds, self.seeds))]

    def trained(self, system: Run) -> Pipeline:
        if self.recorded:
            raise CaptionlabError("Records hold no weights. Use the flickr8k profile, or captionlab.load().")
        self._used.append(system.features)
        return runs.trained(system)

    def baseline(self, model: str, split: str = "test") -> Sequence[Record]:
        """The one record of a Hugging Face captioner, "hf:ORG/NAME", on this lab's photos. Nothing is trained."""
        baseline = self._baseline(model, split)
        folder = _recorded(Path("runs") / baseline.name) if self.recorded else self.folder / "runs" / baseline.name
        if not self.recorded:
            baseline.perform(self.settings.metrics).write(folder)
            write_json(folder / BACKBONES, [f"its own {IMAGE_TEXT}"])
        self._baselines.append(model)
        return [self._listed(baseline, folder)]

    def _baseline(self, model: str, split: str) -> Baseline:
        return Baseline(model, Data(self.scored_on["factual"], self.data.photos), split)

    def measure(self, name: str, compute: Callable[[], Any]) -> Any:
        """Anything else that needs data or weights. It is kept as JSON beside the records, and read from them."""
        file = Path("measurements") / f"{self.setup}.{name}.json"
        if not self.recorded:
            write_json(self.folder / file, compute(), indent=None)
        return read_json(_recorded(file) if self.recorded else self.folder / file)

    def _submit(self, run: Run) -> Future[Record]:
        """The features come first, so that their shards spread over a cluster's workers too."""
        scored = load_dataset(run.scored_on or run.data.name, run.data.photos).splits[run.split]
        photos = load_dataset(run.data.name, run.data.photos).photos + scored
        for extractor in run.features.extractors().values():
            stored_rows(extractor, [photo.path for photo in photos])
        return executor().submit(runs.perform, run, self.settings.metrics)

    def _filed(self, run: Run, record: Record, remote: bool = False) -> Record:
        if remote:
            announce(f"A worker trained {run.name} on {record.hardware}")
        folder = self.folder / "runs" / run.name
        record.write(folder)
        write_json(folder / BACKBONES, _titles([run.features]))
        return self._listed(run, folder)

    def _listed(self, run: Run | Baseline, folder: Path) -> Record:
        record = Record.read(folder)
        if record.current_settings() != json.loads(json.dumps(run.as_json())):
            raise CaptionlabError(f"The record of {run.name} has other settings. Run it under the flickr8k profile.")
        row = {"paper": self.paper, "run": run.name, "part": self.setup, **record.cost()}
        upsert(self.folder / "runs.csv", row, "run")
        return record

    # The data

    @cached_property
    def folder(self) -> Path:
        """The profile's report."""
        return claim_report(self.profile)

    def dataset(self) -> Dataset:
        return load_dataset(self.data.name, self.data.photos)

    def showcase(self) -> list[Path]:
        """Pictures that may be published: drawn test scenes, or open photos for a model of real ones."""
        return [photo.path for photo in self.dataset().test[4::-1]] if self.drawn else open_photos()

    @property
    def setting(self) -> str:
        """A sentence that goes wherever this lab's numbers do: on what data, with which backbones.

        Those are the backbones of its runs so far. Before any run, they are its systems', or else the profile's.
        """
        titles = _titles(self._used or ([] if self._baselines else self._named or [self.features]))
        backbones = " and ".join(filter(None, [", ".join(titles[:-1]), *titles[-1:]]))
        backbones = backbones and f" with {backbones}"
        if self.drawn:
            sentences = [f"Measured on drawn scenes{backbones}: an illustration, and no evidence on any paper."]
        else:
            sentences = [f"Measured on {self._data_in_words}{backbones}.", self.settings.remark]
        sentences += [
            f"{model} has its own backbone, and was trained elsewhere on image-text pairs, perhaps on these."
            for model in dict.fromkeys(self._baselines)
        ]
        return " ".join(filter(None, sentences))

    @cached_property
    def _data_in_words(self) -> str:
        return self.measure("data", self._describe_data)

    def _describe_data(self) -> str:
        data = self.dataset()
        sizes = {load_image(photo.path).size for photo in data.test[:20] if self.extractors}
        return data.name + (" (copies of {}x{} pixels)".format(*sizes.pop()) if len(sizes) == 1 else "")


class _Awaited(Sequence[Record]):
    def __init__(self, wait: Callable[[], list[Record]]) -> None:
        self._wait = cache(wait)

    def __len__(self) -> int:
        return len(self._wait())

    def __getitem__(self, index: Any) -> Any:
        return self._wait()[index]


def paper_of_model(model: str) -> str:
    return "synthesis" if model == "captionlab" else model


def backbones_of(record: Path) -> list[str]:
    """The titles of the backbones behind the record in this folder. One without the file has only named ones."""
    if (record / BACKBONES).exists():
        return read_json(record / BACKBONES)
    return _titles([Features(**read_json(record / "run.json")["settings"]["features"])])


def _titles(features: Sequence[Features]) -> list[str]:
    """Each backbone once, with the detectors last."""
    by_role = [item for one in features for item in one.extractors().items()]
    by_role.sort(key=lambda item: item[0] == "detector")
    return list(dict.fromkeys(extractor.title for _, extractor in by_role))


def _counted(seeds: int | None, default: int) -> int:
    if seeds is not None and seeds < 1:
        raise CaptionlabError(f"seeds is a count of at least 1, not {seeds}.")
    return seeds or default


def _recorded(file: Path) -> Path:
    if not (RECORDED / file).exists():
        raise CaptionlabError(f"reports/recorded has no {file}. Run the flickr8k profile, then `make record`.")
    return RECORDED / file
