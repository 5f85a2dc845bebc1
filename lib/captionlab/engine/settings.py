"""How a model is trained and how it writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from captionlab.errors import CaptionlabError, check_choice


@dataclass(frozen=True)
class Training:
    epochs: int = 10
    batch: int = 32  # the batch size, in images; each brings all its captions
    optimiser: str = "adam"  # or "muon", or "sgd" with a momentum of 0.9
    rate: float = 1e-3  # the learning rate at its peak
    warmup: float = 0.05  # the share of all steps over which the rate climbs
    schedule: str = "cosine"  # or "constant", "steps" (x0.7 every five epochs) or "root" (1 / sqrt after warm-up)
    weight_decay: float = 0.0  # decoupled, on matrices alone
    clip: float | None = 1.0  # the greatest length of the gradient
    smoothing: float = 0.0  # label smoothing
    samples: int = 0  # captions drawn for each image in self-critical training; 0 means cross-entropy
    voices: Sequence[str] | None = None  # the voices that are learned, if not all that the data has
    rewarded: Sequence[str] | None = None  # the voices that `samples` is for, if not all; the rest keep cross-entropy
    only: str | None = None  # train just the weights that have this in their names
    average: float | None = None  # keep an EMA of the weights, which forgets at this rate each step
    keep: str | None = None  # "last" keeps the last epoch, not the best one

    def __post_init__(self) -> None:
        check_choice("optimiser", self.optimiser, ["adam", "muon", "sgd"])
        check_choice("schedule", self.schedule, ["cosine", "constant", "steps", "root"])
        check_choice("epoch to keep", self.keep or "last", ["last"])
        for name, count in (("epochs", self.epochs), ("batch", self.batch)):
            if count < 1:
                raise CaptionlabError(f"{name} is a count of at least 1, not {count}.")
        if self.samples == 1 or self.samples < 0:
            raise CaptionlabError("samples is 0 for cross-entropy, or at least 2 for self-critical training.")
        if self.average is not None and not 0 <= self.average <= 1:
            raise CaptionlabError(f"average is a rate of forgetting from 0 to 1, not {self.average}.")


@dataclass(frozen=True)
class Decoding:
    beam: int = 3  # 1 is greedy
    max_words: int = 20
    length_penalty: float = 0.0  # finished captions are ranked by log-probability / length ** this
    temperature: float | None = None  # draw each word at random, at this temperature
    choice: str = "mean"  # two directions are compared by mean word probability, or by its "log" form
    evidence: float | None = None  # how clearly a styled caption must show its style before it may end, in nats
    guidance: float | None = None  # how hard it is pushed to, until then
    tidy: bool | None = None  # bar dangling ends and repeated phrases, in a model that writes left to right
    small_words: Sequence[int] | None = None  # the numbers of "a", "with" and the like; a pipeline fills it for `tidy`
    graph: dict[str, Any] | None = None  # the arguments of `automatic_graph`, for a model that takes a graph
    top_p: float | None = None  # nucleus sampling: draw only from the likeliest words that hold this much probability
    groups: int | None = None  # diverse beam search: split the beam into this many groups
    diversity: float | None = None  # what a group pays for a word that an earlier one took, in nats; 0.5 if None
    barred: Sequence[int] | None = None  # words that are never written; a pipeline adds its struck ones
    taught: Sequence[tuple[int, int]] | None = None  # the pairs that `tidy` lets pass; a pipeline fills it

    def __post_init__(self) -> None:
        check_choice("choice", self.choice, ["mean", "log"])
        if self.beam < 1 or self.max_words < 1 or self.length_penalty < 0:
            raise CaptionlabError("Decoding needs beam and max_words of at least 1, and no negative length_penalty.")
        if self.temperature is not None and (self.beam > 1 or self.temperature <= 0):
            raise CaptionlabError("Sampling needs beam=1 and a temperature above 0.")
        if self.top_p is not None and (self.temperature is None or not 0 < self.top_p <= 1):
            raise CaptionlabError("Nucleus sampling needs a temperature, and a top_p above 0 and at most 1.")
        if self.groups is not None and (self.groups < 1 or self.beam % self.groups):
            raise CaptionlabError(f"A beam of {self.beam} cannot be split into {self.groups} equal groups.")
        if self.diversity is not None and (self.groups is None or self.diversity < 0):
            raise CaptionlabError("A diversity needs groups, and cannot be negative.")
