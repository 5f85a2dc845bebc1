"""Visual concepts: clusters of the training photos' embeddings, found with BERTopic and named from captions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from captionlab.errors import CaptionlabError, check_choice

VERSION = 1
"""Raise this when the same photos give other concepts, so that cached ones are found anew."""


@dataclass(frozen=True)
class Concepts:
    count: int = 28  # the most that are kept; the nearest clusters are merged down to it
    method: str = "hdbscan"  # after UMAP, as in the paper; or "kmeans" after PCA, which starts far sooner
    min_size: int = 30  # photos in a cluster, lowered if that gives too few clusters

    def __post_init__(self) -> None:
        if self.count < 2 or self.min_size < 4:
            raise CaptionlabError("Concepts need a count of at least 2 and a min_size of at least 4.")
        check_choice("concept method", self.method, ["hdbscan", "kmeans"])


@dataclass(frozen=True)
class Found:
    centres: np.ndarray  # [concepts, channels] the mean embedding of each one's photos, the largest concept first
    names: list[list[str]]  # the five words that mark each one's captions, by c-TF-IDF
    members: np.ndarray  # [photos] each photo's concept, or -1 for an outlier


def find_concepts(embeddings: np.ndarray, captions: Sequence[Sequence[str]], how: Concepts) -> Found:
    """Cluster photos by `embeddings` alone. Each photo's caption words only name the clusters."""
    distinct = len(np.unique(embeddings, axis=0))
    if distinct < 10:
        raise CaptionlabError(f"Finding concepts takes at least 10 different training photos, not {distinct}.")
    from bertopic import BERTopic
    from sklearn.feature_extraction.text import CountVectorizer

    documents = [" ".join(words) for words in captions]
    order = sorted(range(len(documents)), key=lambda row: (embeddings[row].tobytes(), documents[row]))
    ordered = embeddings[order].astype(np.float32)  # UMAP and k-means depend on the order of their input
    reducer, clusterer = _steps(how, distinct)
    model = BERTopic(
        language="multilingual",  # or it would drop every letter that is not English
        embedding_model=None,
        umap_model=reducer,
        hdbscan_model=clusterer,
        vectorizer_model=CountVectorizer(token_pattern=r"\S+"),
        ctfidf_model=_weighting(),
    )
    documents = [documents[row] for row in order]
    model.fit(documents, ordered)
    found = set(model.topics_) - {-1}
    if len(found) < 2:
        raise CaptionlabError("These photos form no clusters. Set the concepts' method to kmeans, or add photos.")
    if len(found) > how.count:
        model.reduce_topics(documents, how.count + (-1 in model.topics_))  # it counts the outliers as a topic

    topics = np.array(model.topics_)
    concepts = range(topics.max() + 1)
    return Found(
        np.stack([ordered[topics == concept].mean(0) for concept in concepts]),
        [[word for word, _ in model.get_topic(concept)[:5] if word] for concept in concepts],
        topics[np.argsort(order)],
    )


def _weighting() -> Any:
    """Damped counts and BM25 weights, which keep words like "in" out of the names with no stop list."""
    from bertopic.vectorizers import ClassTfidfTransformer

    return ClassTfidfTransformer(bm25_weighting=True, reduce_frequent_words=True)


def _steps(how: Concepts, photos: int) -> tuple[Any, Any]:
    if how.method == "kmeans":
        from sklearn.cluster import KMeans
        from sklearn.decomposition import PCA

        return PCA(0.9, svd_solver="full"), KMeans(min(how.count, photos // 5), n_init=3, random_state=0)
    from umap import UMAP

    reducer = UMAP(n_neighbors=min(15, photos - 1), n_components=5, min_dist=0, metric="cosine", random_state=0)
    return reducer, _ShrinkingHdbscan(how)


class _ShrinkingHdbscan:
    """HDBSCAN takes no count. This lowers its least cluster size until there are enough clusters."""

    def __init__(self, how: Concepts) -> None:
        self.how = how

    def fit(self, points: np.ndarray, y: None = None) -> _ShrinkingHdbscan:
        from sklearn.cluster import HDBSCAN

        for size in range(min(self.how.min_size, len(points) // 2), 3, -1):
            self.labels_ = HDBSCAN(size, copy=True).fit_predict(points)
            if self.labels_.max() + 1 >= self.how.count:
                break
        return self
