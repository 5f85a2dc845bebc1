"""Paper 4's user profile: from search queries to age, gender and education, and by a declared rule to a style."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dbow
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

from captionlab.data.text.tokens import tokenize
from captionlab.data.voices import STYLES
from captionlab.errors import check_choice
from captionlab.papers.picfcs.search_logs import TRAITS, User


class Stfiwf(TransformerMixin, BaseEstimator):
    """Equation 14, from term counts: sqrt(tf) x IWF x S, where S is large for a term that tells classes apart."""

    def fit(self, counts: Any, labels: Sequence[int]) -> Self:
        counts, classes = sparse.csr_array(counts), np.asarray(labels)
        p = normalize([counts[np.flatnonzero(classes == one)].sum(0) for one in np.unique(classes)], "l1")
        spread = np.sqrt(np.linalg.norm(p - p.mean(0), axis=0) / np.maximum(p.sum(0), 1e-12))
        documents = (counts > 0).sum(0)
        self.weights_ = np.log(documents.sum() / (documents + 1)).clip(min=0) * spread
        return self

    def transform(self, counts: Any) -> Any:
        return normalize(sparse.csr_array(counts, dtype=float).sqrt() @ sparse.diags_array(self.weights_))


def style_for(traits: Mapping[str, int]) -> str:
    """Our rule, since the paper gives none and no data ties users to styles. Gender plays no part in it."""
    if traits["age"] <= 2:
        return "humorous"
    return "romantic" if traits["age"] <= 4 and traits["education"] >= 3 else "factual"


class UserProfile:
    """Doc2vec vectors and their three K-means clusters; for each trait, linear models stacked under an SVM."""

    def __init__(self, users: Sequence[User], width: int = 32) -> None:
        queries = [user.queries for user in users]
        tagged = [TaggedDocument(_terms(own), [row]) for row, own in enumerate(queries)]
        self.doc2vec = Doc2Vec(tagged, dm=0, vector_size=width, min_count=2, epochs=20, sample=0, workers=1)
        self.counter = CountVectorizer(analyzer=_terms, min_df=2, max_features=50_000).fit(queries)
        vectors = self.vectors(queries)
        self.clusters = KMeans(len(STYLES), n_init=3, random_state=0).fit(vectors)
        features, self.classifiers = self._features(queries, vectors), {}
        for trait in TRAITS:
            labels = np.array([user.traits[trait] for user in users])
            self.classifiers[trait] = self._stack().fit(features[labels > 0], labels[labels > 0])

    def vectors(self, queries: Sequence[Sequence[str]]) -> np.ndarray:
        """One Doc2vec vector for each user's queries."""
        return np.array([self._infer(_terms(own)) for own in queries], dtype=float)

    def _infer(self, terms: list[str]) -> np.ndarray:
        """gensim's `infer_vector` starts from Python's `hash`, so it gives another vector in every process."""
        model, vector = self.doc2vec, np.zeros((1, self.doc2vec.vector_size), np.float32)
        model.random.seed(0)
        for rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
            train_document_dbow(
                model, terms, [0], rate, learn_hidden=False, doctag_vectors=vector, doctags_lockf=np.ones(1, np.float32)
            )
        return vector[0]

    def _features(self, queries: Sequence[Sequence[str]], vectors: np.ndarray) -> Any:
        return sparse.hstack([self.counter.transform(queries), vectors, self.clusters.transform(vectors)], "csr")

    def _stack(self) -> StackingClassifier:
        """S-TFIWF needs the labels, so it is fitted inside each fold."""
        terms = len(self.counter.vocabulary_)
        weighted = make_column_transformer((Stfiwf(), slice(terms)))
        dense = make_column_transformer((StandardScaler(with_mean=False), slice(terms, None)), sparse_threshold=0)
        first_level = {
            "logistic": make_pipeline(weighted, LogisticRegression(max_iter=500)),
            "ridge": make_pipeline(weighted, RidgeClassifier()),
            "bayes": make_pipeline(weighted, MultinomialNB()),
            "doc2vec": make_pipeline(dense, LogisticRegression(max_iter=500)),
        }
        return StackingClassifier(list(first_level.items()), make_pipeline(StandardScaler(), SVC(C=1)), cv=5)

    def traits(self, queries: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        """The guessed traits of each user."""
        features = self._features(queries, self.vectors(queries))
        columns = [classifier.predict(features).tolist() for classifier in self.classifiers.values()]
        return [dict(zip(TRAITS, row, strict=True)) for row in zip(*columns, strict=True)]

    def style(self, queries: Sequence[str], named: str | None = None) -> str:
        """The style for one user. One that they name always wins."""
        check_choice("style", named or "factual", STYLES)
        return named or style_for(self.traits([queries])[0])


def _terms(queries: Sequence[str]) -> list[str]:
    return [term for query in queries for term in tokenize(query, "zh")]
