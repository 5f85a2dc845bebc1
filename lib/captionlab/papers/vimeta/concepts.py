"""The part that gives a model the centres of the training photos' concepts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import torch

from captionlab.cache import cached_json
from captionlab.data.digests import digests
from captionlab.data.records import Dataset
from captionlab.data.text.tokens import spelled_words
from captionlab.engine.parts import Fitted, Part
from captionlab.papers.vimeta import clustering
from captionlab.papers.vimeta.clustering import Clustering, Clusters
from captionlab.vision.clip import ClipEncoder
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs


@dataclass(frozen=True)
class Concepts(Clustering, Part):
    def sized_for(self, data: Dataset) -> Self:
        clustering.check_enough_photos(len(data.train))
        return replace(self, method="kmeans", count=min(self.count, max(2, len(data.train) // 8)))

    def fit(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Fitted:
        return Fitted(tensors={"centres": torch.from_numpy(self.find(data, extractors["encoder"]).centres)})

    def find(self, data: Dataset, encoder: Extractor) -> Clusters:
        """The concepts of the training split."""
        photos = [photo.path for photo in data.train]
        words = [spelled_words(" ".join(photo.references), data.language) for photo in data.train]

        def cluster() -> list[object]:
            embeddings = Inputs(photos, {"pooled": encoder}).array("pooled").astype(np.float32)
            clusters = clustering.find_concepts(embeddings, words, self)
            names = clusters.names
            if isinstance(encoder, ClipEncoder):  # the paper's way, which needs a text encoder
                names = encoder.nearest_words(clusters.centres, sorted({word for some in words for word in some}))
            return [clusters.centres, names, clusters.members]

        decided_by = digests(photos), words, encoder.recipe(), asdict(self), clustering.VERSION
        centres, names, members = cached_json("concepts", decided_by, cluster)
        return Clusters(np.array(centres, np.float32), names, np.array(members))
