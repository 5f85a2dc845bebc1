"""Visual concepts: clusters of the training photos' embeddings, found with BERTopic and named from captions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from captionlab.errors import CaptionlabError, check_choice
from captionlab.optional import require

VERSION = 2
"""Raise this when the same photos give other concepts, so that cached ones are found anew."""


@dataclass(frozen=True)
class Clustering:
    count: int = 28  # the most that are kept; the nearest clusters are merged down to it
    method: str = "hdbscan"  # after UMAP, as in the paper; or "kmeans" after PCA, which needs no BERTopic
    min_size: int = 30  # photos in a cluster, lowered if that gives too few clusters

    def __post_init__(self) -> None:
        if self.count < 2 or self.min_size < 4:
            raise CaptionlabError("Concepts need a count of at least 2 and a min_size of at least 4.")
        check_choice("concept method", self.method, ["hdbscan", "kmeans"])


@dataclass(frozen=True)
class Clusters:
    centres: np.ndarray  # [concepts, channels] the mean embedding of each one's photos, the largest concept first
    names: list[list[str]]  # the five words that mark each one's captions, by c-TF-IDF
    members: np.ndarray  # [photos] each photo's concept, or -1 for an outlier


def check_enough_photos(count: int) -> None:
    if count < 10:
        raise CaptionlabError(f"Finding concepts takes at least 10 different training photos, not {count}.")


def find_concepts(embeddings: np.ndarray, captions: Sequence[Sequence[str]], settings: Clustering) -> Clusters:
    """Cluster photos by `embeddings` alone. Each photo's caption words only name the clusters."""
    distinct = len(np.unique(embeddings, axis=0))
    check_enough_photos(distinct)
    documents = [" ".join(words) for words in captions]
    order = sorted(range(len(documents)), key=lambda row: (embeddings[row].tobytes(), documents[row]))
    ordered = embeddings[order].astype(np.float32)  # UMAP and k-means depend on the order of their input
    cluster = _kmeans if settings.method == "kmeans" else _bertopic
    members, names = cluster(ordered, [documents[row] for row in order], settings, distinct)
    centres = np.stack([ordered[members == concept].mean(0) for concept in range(len(names))])
    return Clusters(centres, names, members[np.argsort(order)])


def _bertopic(
    embeddings: np.ndarray, documents: list[str], settings: Clustering, photos: int
) -> tuple[np.ndarray, list[list[str]]]:
    """Each photo's concept and each concept's name, as the paper finds them."""
    require("Finding concepts with hdbscan", "bertopic")
    from bertopic import BERTopic
    from bertopic.vectorizers import ClassTfidfTransformer

    reducer, clusterer = _steps(settings, photos)
    model = BERTopic(
        language="multilingual",  # or it would drop every letter that is not English
        embedding_model=None,
        umap_model=reducer,
        hdbscan_model=clusterer,
        vectorizer_model=_word_counter(),
        # Damped counts and BM25 weights keep words like "in" out of the names, with no stop list.
        ctfidf_model=ClassTfidfTransformer(bm25_weighting=True, reduce_frequent_words=True),
    )
    model.fit(documents, embeddings)
    clusters = set(model.topics_) - {-1}
    if len(clusters) < 2:
        raise CaptionlabError("These photos form no clusters. Set the concepts' method to kmeans, or add photos.")
    if len(clusters) > settings.count:
        model.reduce_topics(documents, settings.count + (-1 in model.topics_))  # it counts the outliers as a topic
    names = [[word for word, _ in model.get_topic(topic)[:5] if word] for topic in range(max(model.topics_) + 1)]
    return np.array(model.topics_), names


def _kmeans(
    embeddings: np.ndarray, documents: list[str], settings: Clustering, photos: int
) -> tuple[np.ndarray, list[list[str]]]:
    """What `_bertopic` gives with PCA and k-means for its steps, from scikit-learn alone."""
    reducer, clusterer = _steps(settings, photos)
    labels = clusterer.fit_predict(reducer.fit(embeddings).transform(embeddings))
    by_size = [label for label, _ in Counter(labels).most_common()]
    members = np.array([by_size.index(label) for label in labels])

    counter = _word_counter()
    texts = [" ".join(compress(documents, members == concept)) for concept in range(len(by_size))]
    counts = counter.fit_transform(texts).toarray()  # [concepts, words]
    ctfidf = class_tf_idf(counts)
    words = counter.get_feature_names_out().tolist()
    names = [[words[word] for word in np.argsort(-row, stable=True)[:5] if row[word] > 0] for row in ctfidf]
    return members, names


def class_tf_idf(counts: np.ndarray) -> np.ndarray:
    """[concepts, words] How well each word marks each concept, from its count in that concept's captions."""
    lengths = counts.sum(1, keepdims=True)  # [concepts, 1]
    frequencies = counts.sum(0)  # [words]
    rarity = np.log((int(lengths.mean()) + 1) / (frequencies + 0.5))  # as in BM25
    return np.sqrt(counts / lengths.clip(min=1)) * rarity


def _word_counter() -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=r"\S+")


def _steps(settings: Clustering, photos: int) -> tuple[Any, Any]:
    if settings.method == "kmeans":
        from sklearn.cluster import KMeans
        from sklearn.decomposition import PCA

        return PCA(0.9, svd_solver="full"), KMeans(min(settings.count, photos // 5), n_init=3, random_state=0)
    from umap import UMAP

    reducer = UMAP(n_neighbors=min(15, photos - 1), n_components=5, min_dist=0, metric="cosine", random_state=0)
    return reducer, _ShrinkingHdbscan(settings)


class _ShrinkingHdbscan:
    """HDBSCAN takes no count. This lowers its least cluster size until there are enough clusters."""

    def __init__(self, settings: Clustering) -> None:
        self.settings = settings

    def fit(self, points: np.ndarray, y: None = None) -> _ShrinkingHdbscan:
        from sklearn.cluster import HDBSCAN

        for size in range(min(self.settings.min_size, len(points) // 2), 3, -1):
            self.labels_ = HDBSCAN(size, copy=True).fit_predict(points)
            if self.labels_.max() + 1 >= self.settings.count:
                break
        return self
