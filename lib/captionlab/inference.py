"""From photos to captions with a trained model. It knows no data set, run or report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from captionlab.data.images import Source
from captionlab.data.text.small_words import is_small
from captionlab.data.text.tokens import join_words
from captionlab.data.voices import STYLES, VOICES, language_of
from captionlab.engine.decode import attention_behind, decode
from captionlab.engine.search import Hypothesis
from captionlab.engine.settings import Decoding
from captionlab.errors import CaptionlabError, check_choice
from captionlab.hardware import to_device
from captionlab.model_folder import TrainedModel
from captionlab.models.captioner import Tensors
from captionlab.vision.extractor import CHUNK, ROLES, Extractor, TrainedExtractor, output_of

if TYPE_CHECKING:  # a model that has no parts and takes no graph never imports these
    from captionlab.data.graphs import Graph
    from captionlab.data.records import Photo
    from captionlab.engine.parts import Part

type Pictures = dict[Extractor, Image.Image]
"""One photo, at the size of each extractor."""


class Pipeline(TrainedModel):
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
        for chunk in batched(map(self._load_or_error, photos), CHUNK, strict=False):
            readable = [photo for photo in chunk if isinstance(photo, dict)]
            captions = iter(decode(self.network, self._extract(readable), self.search) if readable else [])
            yield from (self.text(next(captions)) if isinstance(photo, dict) else photo for photo in chunk)

    def describe(self, photo: Source | Tensors, graph: Graph | None = None, style: str | None = None) -> str:
        """The caption that a graph asks for. Without one, the photo's automatic graph is used."""
        words, _ = self.speaking(style=style).explain(photo, graph)
        return self.joined(words)

    def explain(self, photo: Source | Tensors, graph: Graph | None = None) -> tuple[list[str], list[list[float]]]:
        """A photo's caption word by word, and the attention over the model's rows behind each word.

        To ask several things of one photo, extract it once and pass its `inputs([photo])`.
        """
        images = photo if isinstance(photo, dict) else self.inputs([photo])
        controls = self.controls(1, None if graph is None else [graph])
        images = images | {name: to_device(array) for name, array in controls.items()}
        [caption] = decode(self.network, images, self.search)
        [weights] = attention_behind(self.network, images, [caption])
        return self.vocabulary.decode(caption.words), weights.double().numpy().round(4).tolist()

    def speaking(self, language: str | None = None, style: str | None = None) -> Self:
        """The same model, set to write in this language and style. What is not named stays as it is."""
        check_choice("style", style or "factual", STYLES)
        voices = {
            (language_of(voice, self.language), voice if voice in STYLES else "factual"): voice for voice in self.voices
        }
        for (its_language, its_style), voice in voices.items():
            if language in (None, its_language) and style in (None, its_style):
                return self.in_voice(voice)
        able = ", ".join(f"{its_style} {its_language}" for its_language, its_style in voices)
        raise CaptionlabError(f"{self.model.name} writes {able}; not {' '.join(filter(None, [style, language]))}.")

    def in_voice(self, voice: str) -> Self:
        """The same model, set to write in one of its `voices`."""
        return replace(self, voices=tuple(dict.fromkeys([voice, *self.voices])))

    def ensemble(self, *others: Pipeline) -> Self:
        """This model and others as one, whose next word's probability is the mean of theirs."""
        from captionlab.engine.ensemble import Ensemble

        def shared(model: Pipeline) -> tuple[object, ...]:
            return model.vocabulary.words, model.sources, set(model.voices), model.network.controls, model.model.name

        if any(shared(other) != shared(self) for other in others):
            raise CaptionlabError("An ensemble's models must share their architecture, vocabulary and backbones.")
        return replace(self, network=Ensemble([self.network, *(other.network for other in others)]))

    def text(self, caption: Hypothesis) -> str:
        return self.joined(self.vocabulary.decode(caption.words))

    def joined(self, words: Sequence[str]) -> str:
        return join_words(words, language_of(self.voices[0], self.language))

    @cached_property
    def search(self) -> Decoding:
        """`decoding`, with what it needs to know of the vocabulary."""
        search = replace(self.decoding, barred=[*(self.decoding.barred or ()), *self.vocabulary.struck])
        return replace(search, small_words=self.small_words(), taught=self.taught) if search.tidy else search

    def small_words(self) -> list[int]:
        languages = {language_of(voice, self.language) for voice in self.voices}
        words = (word for word in self.vocabulary.words for language in languages if is_small(word, language))
        return self.vocabulary.encode(words)

    # The network's inputs. Each is extracted from the photo, or is the voice, or comes from a paper's part.

    def inputs(self, photos: Sequence[Source]) -> Tensors:
        """What the network reads for these photos."""
        return self._extract([self._load(photo) for photo in photos])

    @cached_property
    def sources(self) -> dict[str, Extractor]:
        """The extractor behind each input that the network or its parts read."""
        sources = {}
        for name in [*self.network.inputs, *(name for part in self.parts for name in part.features)]:
            if role := self._roles.get(name):
                if role not in self.extractors:
                    raise CaptionlabError(f"The model {self.model.name} reads {name}, so its run must name a {role}.")
                sources[name] = self.extractors[role]
        return sources

    @cached_property
    def parts(self) -> list[Part]:
        names = [name for name in self.network.inputs if name not in self._roles and name != "voice"]
        if not names:
            return []
        from captionlab.engine.parts import parts_for_inputs

        return parts_for_inputs(names)

    def controls(self, count: int, graphs: Sequence[Graph] | None = None) -> dict[str, np.ndarray]:
        """What the caller asks for, with one row a photo: the voice, and any graphs."""
        controls = {}
        if "voice" in self.network.inputs:
            controls["voice"] = np.full(count, VOICES.index(self.voices[0]))
        if graphs is not None:
            from captionlab.data.graphs import Graph, graph_array

            if "graph" not in self.network.inputs:
                raise CaptionlabError(f"{self.model.name} takes no graph.")
            if len(graphs) != count or not all(isinstance(graph, Graph) for graph in graphs):
                raise CaptionlabError("Give one Graph for each photo.")
            controls["graph"] = graph_array(graphs)
        return controls

    def from_parts(self, features: dict[str, np.ndarray], examples: Sequence[Photo] | None) -> dict[str, np.ndarray]:
        if not self.parts:
            return {}
        from captionlab.engine.parts import Request

        request = Request(features, examples, self.vocabulary, self.language, self.decoding)
        return {name: array for part in self.parts for name, array in part.for_photos(request).items()}

    @property
    def _roles(self) -> dict[str, str]:
        trained = {role: one for role, one in self.extractors.items() if isinstance(one, TrainedExtractor)}
        return ROLES | {name: role for role, extractor in trained.items() for name in extractor.outputs}

    def _load(self, photo: Source) -> Pictures:
        return {extractor: extractor.load(photo) for extractor in dict.fromkeys(self.sources.values())}

    def _load_or_error(self, photo: Source) -> Pictures | CaptionlabError:
        try:
            return self._load(photo)
        except CaptionlabError as error:
            return error

    def _extract(self, photos: list[Pictures]) -> Tensors:
        outputs = {extractor: extractor([photo[extractor] for photo in photos]) for extractor in photos[0]}
        arrays = {name: outputs[extractor][output_of(name)] for name, extractor in self.sources.items()}
        arrays |= self.from_parts(arrays, None) | self.controls(len(photos))
        return {name: to_device(array) for name, array in arrays.items()}
