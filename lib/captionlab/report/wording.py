"""Stored captions that are fit to be shown as examples."""

from dataclasses import replace

from captionlab.data.text.wording import is_struck
from captionlab.experiments.records import Record


def without_struck_words(record: Record) -> Record:
    """Only the photos whose caption has no word that is struck from today's models. `scores` is still of them all."""
    fit = [not any(map(is_struck, caption.split())) for caption in record.predictions.values()]
    predictions = dict(pair for pair, kept in zip(record.predictions.items(), fit, strict=True) if kept)
    statistics = {name: column[fit] for name, column in record.statistics.items()}
    return replace(record, predictions=predictions, statistics=statistics)
