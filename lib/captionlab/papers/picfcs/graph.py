"""Where a model's graph comes from: a training caption's words, or a new photo's detections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from captionlab.data.graphs import graph_array
from captionlab.data.records import Caption, Dataset
from captionlab.engine.parts import Arrays, Part, Request
from captionlab.errors import CaptionlabError
from captionlab.papers.picfcs.grounding import automatic_graph, ground
from captionlab.papers.picfcs.parsing import caption_graph
from captionlab.vision.detections import DETECTED, detections, stored_detections
from captionlab.vision.extractor import Extractor


@dataclass(frozen=True)
class ControlGraph(Part):
    features = DETECTED

    def prepare(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Dataset:
        """Every caption's words are tied to boxes."""
        if "detector" not in extractors:
            raise CaptionlabError("A model that reads a graph needs boxes, so its run must name a detector.")
        return _grounded(data, extractors["detector"])

    def for_captions(self, captions: Sequence[Caption], language: str) -> Arrays:
        return {"graph": graph_array([caption_graph(caption, language) for caption in captions])}

    def for_photos(self, request: Request) -> Arrays:
        """Automatic graphs; or in an oracle setting, those of the references."""
        if request.examples and request.examples[0].oracle:
            return self.for_captions([example.captions[0] for example in request.examples], request.language)
        options = request.decoding.graph or {}
        return {"graph": graph_array([automatic_graph(objects, **options) for objects in detections(request.features)])}


@lru_cache(maxsize=4)
def _grounded(data: Dataset, detector: Extractor) -> Dataset:
    return ground(data, stored_detections(data.photos, detector))
