"""Paper 4's user profile: from search queries to age, gender and education, and by a declared rule to a style."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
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
from captionlab.optional import require, why_missing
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


def why_no_doc2vec() -> str | None:
    """The reason why this installation cannot fit Doc2vec, or None if it can."""
    return why_missing("Doc2vec", "gensim")


class UserVectors:
    """Doc2vec with a distributed bag of words: a user's vector tells the terms that they typed from noise terms."""

    def __init__(self, queries: Sequence[Sequence[str]], width: int) -> None:
        require("Doc2vec", "gensim")
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument

        documents = [TaggedDocument(_terms(typed), [row]) for row, typed in enumerate(queries)]
        self.model = Doc2Vec(documents, dm=0, vector_size=width, min_count=2, epochs=20, sample=0, workers=1)
        noise = np.array([self.model.wv.get_vecattr(term, "count") for term in self.model.wv.index_to_key])
        noise = noise**self.model.ns_exponent
        self.noise_shares = noise / noise.sum()

    def __call__(self, queries: Sequence[Sequence[str]]) -> np.ndarray:
        """[users, width], from each user's queries."""
        return np.array([self._infer(_terms(typed)) for typed in queries])

    def _infer(self, terms: list[str]) -> np.ndarray:
        """With the terms' vectors fixed, Doc2vec's objective is a logistic regression, whose weights are the vector.

        gensim's `infer_vector` starts from Python's `hash`, so it would give another vector in every process.
        """
        index = self.model.wv.key_to_index
        typed = [index[term] for term in terms if term in index]
        if not typed:
            return np.zeros(self.model.vector_size)
        noise = np.random.default_rng(0).choice(len(index), self.model.negative * len(typed), p=self.noise_shares)
        term_vectors = self.model.syn1neg[[*typed, *noise]]  # [terms, width]
        is_typed = np.arange(len(term_vectors)) < len(typed)
        return LogisticRegression(fit_intercept=False).fit(term_vectors, is_typed).coef_[0]


class UserProfile:
    """For each trait, linear models stacked under an SVM.

    They read S-TFIWF weights and, with `doc2vec`, each user's vector and its distances to three K-means clusters.
    """

    def __init__(self, users: Sequence[User], width: int = 32, doc2vec: bool = True) -> None:
        queries = [user.queries for user in users]
        self.doc2vec = doc2vec
        self.counter = CountVectorizer(analyzer=_terms, min_df=2, max_features=50_000).fit(queries)
        features = self.counter.transform(queries)
        if doc2vec:
            self.vectors = UserVectors(queries, width)
            vectors = self.vectors(queries)
            self.clusters = KMeans(len(STYLES), n_init=3, random_state=0).fit(vectors)
            features = self._beside(features, vectors)
        self.classifiers = {}
        for trait in TRAITS:
            labels = np.array([user.traits[trait] for user in users])
            self.classifiers[trait] = self._stack().fit(features[labels > 0], labels[labels > 0])

    def _beside(self, counts: Any, vectors: np.ndarray) -> Any:
        return sparse.hstack([counts, vectors, self.clusters.transform(vectors)], "csr")

    def _stack(self) -> StackingClassifier:
        """S-TFIWF needs the labels, so it is fitted inside each fold."""
        terms = len(self.counter.vocabulary_)
        weighted = make_column_transformer((Stfiwf(), slice(terms)))
        first_level = {
            "logistic": make_pipeline(weighted, LogisticRegression(max_iter=500)),
            "ridge": make_pipeline(weighted, RidgeClassifier()),
            "bayes": make_pipeline(weighted, MultinomialNB()),
        }
        if self.doc2vec:
            dense = make_column_transformer((StandardScaler(with_mean=False), slice(terms, None)), sparse_threshold=0)
            first_level["doc2vec"] = make_pipeline(dense, LogisticRegression(max_iter=500))
        return StackingClassifier(list(first_level.items()), make_pipeline(StandardScaler(), SVC(C=1)), cv=5)

    def traits(self, queries: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        """The guessed traits of each user."""
        features = self.counter.transform(queries)
        if self.doc2vec:
            features = self._beside(features, self.vectors(queries))
        columns = [classifier.predict(features).tolist() for classifier in self.classifiers.values()]
        return [dict(zip(TRAITS, row, strict=True)) for row in zip(*columns, strict=True)]

    def style(self, queries: Sequence[str], named: str | None = None) -> str:
        """The style for one user. One that they name always wins."""
        check_choice("style", named or "factual", STYLES)
        return named or style_for(self.traits([queries])[0])


def _terms(queries: Sequence[str]) -> list[str]:
    return [term for query in queries for term in tokenize(query, "zh")]
