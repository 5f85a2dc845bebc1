"""From photos to captions with a trained model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from PIL import Image

from captionlab.data.graphs import Graph, graph_array
from captionlab.data.images import Source
from captionlab.data.records import Photo
from captionlab.data.text.tokens import join_words
from captionlab.data.voices import STYLES, VOICES, language_of
from captionlab.engine.decode import Hypothesis, attention_behind, decode
from captionlab.engine.given import DETECTED, PAIR, detections, pair_inputs
from captionlab.engine.settings import Decoding
from captionlab.engine.task import CHUNK, chunks
from captionlab.errors import CaptionlabError, check_choice
from captionlab.metrics.fluency import is_small
from captionlab.model_folder import TrainedModel
from captionlab.models.captioner import Tensors
from captionlab.papers.picfcs.grounding import Detections, automatic_graph
from captionlab.papers.picfcs.parsing import caption_graph
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs, output_of, to_tensor

Pictures = dict[Extractor, Image.Image]
"""One photo, at the size of each extractor."""

_GIVEN_BY = {
    "grid": "encoder",
    "pooled": "encoder",
    "second": "second",
    "boxes": "detector",
    "labels": "detector",
    "scores": "detector",
    "attributes": "ssd",
}


def stored_detections(photos: Sequence[Photo], detector: Extractor) -> list[Detections]:
    inputs = Inputs([photo.path for photo in photos], dict.fromkeys(DETECTED, detector))
    return [found for images in chunks(inputs) for found in detections(images)]


class Pipeline(TrainedModel):
    def in_voice(self, voice: str) -> Pipeline:
        """The same model, set to write in one of its `voices`."""
        return replace(self, voices=tuple(dict.fromkeys([voice, *self.voices])))

    def speaking(self, language: str | None = None, style: str | None = None) -> Pipeline:
        """The same model, set to write in this language and style. What is not named stays as it is."""
        check_choice("style", style or "factual", STYLES)
        offers = {(language_of(one, self.language), one if one in STYLES else "factual"): one for one in self.voices}
        for (own_language, own_style), voice in offers.items():
            if language in (None, own_language) and style in (None, own_style):
                return self.in_voice(voice)
        able = ", ".join(f"{own_style} {own_language}" for own_language, own_style in offers)
        raise CaptionlabError(f"{self.model.name} writes {able}; not {' '.join(filter(None, [style, language]))}.")

    @cached_property
    def how(self) -> Decoding:
        """`decoding`, with what it needs to know of the vocabulary."""
        if not self.decoding.tidy:
            return self.decoding
        small = (word for word in self.vocabulary.words if is_small(word))
        return replace(self.decoding, small_words=self.vocabulary.encode(small))

    @property
    def sources(self) -> dict[str, Extractor]:
        """The extractor behind each input that the network reads."""
        extracted = [name for name in self.network.inputs if name in _GIVEN_BY]
        extracted += DETECTED * ("graph" in self.network.controls)
        for name in extracted:
            if _GIVEN_BY[name] not in self.extractors:
                raise CaptionlabError(
                    f"The model {self.model.name} reads {name}, so its run must name a {_GIVEN_BY[name]}."
                )
        return {name: self.extractors[_GIVEN_BY[name]] for name in extracted}

    def stored_inputs(self, photos: Sequence[Photo], graphs: Sequence[Graph] | None = None) -> Inputs:
        """What the network reads for a data set's examples, through the feature stores."""
        if "graph" in self.network.controls and graphs is None:
            graphs = [
                caption_graph(photo.captions[0], self.language) if photo.oracle else self.automatic_graph(found)
                for photo, found in zip(photos, stored_detections(photos, self.sources["boxes"]), strict=True)
            ]
        given = pair_inputs(photos, self.network.inputs, self.vocabulary) | self._controls(len(photos), graphs)
        return Inputs([photo.path for photo in photos], self.sources, given)

    def automatic_graph(self, found: Detections) -> Graph:
        return automatic_graph(found, **self.decoding.graph or {})

    def _controls(self, count: int, graphs: Sequence[Graph] | None) -> dict[str, np.ndarray]:
        controls = {"voice": np.full(count, VOICES.index(self.voices[0]))} if "voice" in self.network.controls else {}
        if graphs is None:
            return controls
        if "graph" not in self.network.controls:
            raise CaptionlabError(f"{self.model.name} takes no graph. Use picfcs.")
        if len(graphs) != count or not all(isinstance(graph, Graph) for graph in graphs):
            raise CaptionlabError("Give one Graph for each photo.")
        return {**controls, "graph": graph_array(graphs)}

    def caption(self, photos: Iterable[Source], language: str | None = None, style: str | None = None) -> list[str]:
        """One caption for each file or Pillow image."""
        if isinstance(photos, Source):
            raise CaptionlabError("caption() takes a list of photos. For one, write caption([photo]).")
        captions = []
        for outcome in self.speaking(language, style).caption_each(photos):
            if isinstance(outcome, CaptionlabError):
                raise outcome
            captions.append(outcome)
        return captions

    def caption_each(self, photos: Iterable[Source]) -> Iterator[str | CaptionlabError]:
        """Like `caption`, but a photo that cannot be read yields its error, and the others go on."""
        loaded = map(self._load, photos)
        while chunk := list(islice(loaded, CHUNK)):
            readable = [photo for photo in chunk if isinstance(photo, dict)]
            found = iter(decode(self.network, self._extract(readable), self.how) if readable else [])
            yield from (self.text(next(found)) if isinstance(photo, dict) else photo for photo in chunk)

    def inputs(self, photos: Sequence[Source]) -> Tensors:
        """What the network reads for these photos."""
        return self._extract([self._resized(photo) for photo in photos])

    def describe(self, photo: Source | Tensors, graph: Graph | None = None, style: str | None = None) -> str:
        """The caption that a graph asks for. Without one, the photo's automatic graph is used."""
        return self.joined(self.speaking(style=style).explain(photo, graph)[0])

    def explain(self, photo: Source | Tensors, graph: Graph | None = None) -> tuple[list[str], list[list[float]]]:
        """A photo's caption word by word, and the attention over the model's rows behind each word.

        To ask several things of one photo, extract it once and pass its `inputs([photo])`.
        """
        images = photo if isinstance(photo, dict) else self.inputs([photo])
        images = images | {
            name: to_tensor(array) for name, array in self._controls(1, [graph] if graph else None).items()
        }
        [found] = decode(self.network, images, self.how)
        [weights] = attention_behind(self.network, images, [found])
        return self.vocabulary.decode(found.words), weights.double().numpy().round(4).tolist()

    def text(self, found: Hypothesis) -> str:
        return self.joined(self.vocabulary.decode(found.words))

    def joined(self, words: Sequence[str]) -> str:
        return join_words(words, language_of(self.voices[0], self.language))

    def _resized(self, photo: Source) -> Pictures:
        return {extractor: extractor.load(photo) for extractor in dict.fromkeys(self.sources.values())}

    def _load(self, photo: Source) -> Pictures | CaptionlabError:
        try:
            return self._resized(photo)
        except CaptionlabError as error:
            return error

    def _extract(self, photos: list[Pictures]) -> Tensors:
        images: Tensors = {}
        sources = self.sources
        if set(PAIR) & set(self.network.inputs):
            raise CaptionlabError("This model describes two given boxes, and cannot caption a plain photo.")
        for extractor in dict.fromkeys(sources.values()):
            arrays = extractor([photo[extractor] for photo in photos])
            images |= {name: to_tensor(arrays[output_of(name)]) for name in sources if sources[name] == extractor}
        graphs = list(map(self.automatic_graph, detections(images))) if "graph" in self.network.controls else None
        return images | {name: to_tensor(array) for name, array in self._controls(len(photos), graphs).items()}
