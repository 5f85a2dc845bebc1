"""Whether a caption has the style that was asked for, as a classifier judges it."""

from collections.abc import Mapping, Sequence

import numpy as np

from captionlab.data.text.tokens import tokenize


class StyleJudge:
    """Logistic regressions on words and pairs of words. `examples` gives training captions of each style."""

    def __init__(self, examples: Mapping[str, Sequence[str]]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import LogisticRegression

        self.words = CountVectorizer(tokenizer=tokenize, token_pattern=None, ngram_range=(1, 2), binary=True, min_df=2)
        counts = self.words.fit_transform([text for texts in examples.values() for text in texts])
        labels = np.repeat(list(examples), [len(texts) for texts in examples.values()])

        def fitted(styles: list[str]) -> LogisticRegression:
            rows = np.isin(labels, styles)
            return LogisticRegression(class_weight="balanced", max_iter=1000).fit(counts[rows], labels[rows])

        self.among_all = fitted(list(examples))
        self.against_factual = {style: fitted(["factual", style]) for style in examples if style != "factual"}

    def accuracy(self, captions: Sequence[str], style: str, among_all: bool = False) -> np.ndarray:
        """100 for each caption that is taken for `style`, else 0.

        As in published work, the choice is between that style and factual. `among_all` is stricter: the
        caption must not be taken for the other style either.
        """
        classifier = self.among_all if among_all else self.against_factual[style]
        return 100.0 * (classifier.predict(self.words.transform(captions)) == style)
