"""Somebody else's trained captioner as a row of a report: its captions of our photos, scored as ours are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from captionlab import hardware
from captionlab.cache import cached_json
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.digests import digests
from captionlab.engine.provenance import COMMIT
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.records import Record
from captionlab.experiments.runs import evaluate
from captionlab.experiments.settings import Data
from captionlab.pretrained import HUB_PREFIX
from captionlab.pretrained.hub_captioner import MAX_TOKENS, PROMPT, VERSION, HubCaptioner
from captionlab.progress import progress


@dataclass(frozen=True)
class Baseline:
    model: str  # hf:ORG/NAME
    data: Data
    split: str = "test"

    def __post_init__(self) -> None:
        check_choice("split", self.split, ["val", "test"])
        if not self.model.startswith(HUB_PREFIX):
            raise CaptionlabError(f"A baseline is a Hugging Face captioner, named hf:ORG/NAME, not {self.model!r}.")

    @property
    def id(self) -> str:
        return self.model.removeprefix(HUB_PREFIX)

    @property
    def name(self) -> str:
        """Its record's folder."""
        suffix = ".val" if self.split == "val" else ""
        return f"hf--{self.id.replace('/', '--')}.{self.data.name}.seed0{suffix}"

    def as_json(self) -> dict[str, Any]:
        return {
            "data": {"name": self.data.name, "photos": self.data.photos},
            "features": {},
            "model": {"name": self.model, "options": {}},
            "decoding": {"prompt": PROMPT, "max_tokens": MAX_TOKENS},
            "split": self.split,
        }

    def captioner(self) -> HubCaptioner:
        return HubCaptioner(self.id)

    def perform(self, wanted: Sequence[str]) -> Record:
        """Each photo's caption is cached apart, since one can take many seconds. So a killed run resumes."""
        data = load_dataset(self.data.name, self.data.photos)
        if data.language != "en":
            raise CaptionlabError(f"{self.model} is asked for English, and {data.name} is in {data.language}.")
        photos, captioner = data.splits[self.split], self.captioner()
        recipe = [self.id, captioner.folder.name, PROMPT, MAX_TOKENS, VERSION, str(hardware.precision())]

        def caption(path: Path) -> str:
            return captioner.caption([path])[0]

        predictions = {}
        photo_digests = digests([photo.path for photo in photos])
        for photo, digest in zip(progress(photos, desc=self.model, unit="photo"), photo_digests, strict=True):
            predictions[photo.name] = cached_json("baselines", [recipe, digest], partial(caption, photo.path))
        evaluation = evaluate(predictions, photos, data.language, wanted)
        return Record(
            system=self.model,
            dataset=data.name,
            split=self.split,
            seed=0,
            settings=self.as_json(),
            predictions=predictions,
            scores=evaluation.scores,
            reasons=evaluation.reasons,
            statistics=evaluation.statistics,
            minutes=0.0,
            parameters=captioner.count_parameters(),
            commit=COMMIT,
            hardware=hardware.describe(),
            curve=[],
        )
