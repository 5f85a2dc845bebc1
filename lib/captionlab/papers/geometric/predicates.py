"""How often a Re-position caption states the right relation."""

from collections.abc import Sequence

import pandas as pd

from captionlab.data.records import Photo
from captionlab.experiments.lab import Lab
from captionlab.experiments.records import Record
from captionlab.papers.geometric.reposition import predicate_of


def _predicates(examples: Sequence[Photo]) -> list[str | None]:
    return [predicate_of(example.references[0]) for example in examples]


def recall(stated: Sequence[str | None], true: Sequence[str | None]) -> pd.Series:
    """For each true predicate, the percentage of its examples where it was stated."""
    right = pd.Series([100.0 * (ours == theirs) for ours, theirs in zip(stated, true, strict=True)])
    return right.groupby(list(true)).mean()


def accuracy_by_predicate(lab: Lab, records: Sequence[Record]) -> pd.Series:
    """The mean over seeds."""

    def compute(record: Record) -> dict[str, float]:
        examples = lab.dataset().splits[record.split]
        return recall([predicate_of(record.predictions[one.name]) for one in examples], _predicates(examples)).to_dict()

    name = f"predicates.{records[0].system}"
    return pd.DataFrame(lab.measure(name, lambda: [compute(record) for record in records])).mean()


def predicate_accuracy(lab: Lab, records: Sequence[Record]) -> float:
    """Macro accuracy: every predicate counts the same."""
    return float(accuracy_by_predicate(lab, records).mean())


def guess_from_names(lab: Lab) -> float:
    """The macro accuracy of a logistic regression on the subject's name, the object's, and the two together."""

    def features(examples: Sequence[Photo]) -> list[dict[str, str]]:
        names = ([thing.text for thing in example.pair] for example in examples)
        return [{"subject": first, "object": second, "both": f"{first}|{second}"} for first, second in names]

    def compute() -> float:
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        data = lab.dataset()
        model = make_pipeline(DictVectorizer(), LogisticRegression(max_iter=500))
        model.fit(features(data.train), _predicates(data.train))
        return float(recall(model.predict(features(data.test)), _predicates(data.test)).mean())

    return lab.measure("guess_from_names", compute)
