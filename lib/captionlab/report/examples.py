"""Example captions that nobody picked: test photos at fixed ranks, and the pictures that may be published."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from captionlab.data.records import Photo
from captionlab.data.samples import OPEN_PHOTOS
from captionlab.experiments.lab import Lab
from captionlab.experiments.records import Record
from captionlab.report.pictures import gallery

Ranks = Mapping[str, float]
"""Each rank's name, and its place among the test photos, from 0 for the worst to 1 for the best."""

BEST_TO_TYPICAL: Ranks = {"best": 1.0, "top tenth": 0.9, "top quarter": 0.75, "median": 0.5}
FAILURES: Ranks = {"bottom tenth": 0.1, "worst": 0.0}


def ranked_captions(records: Mapping[str, Record], ranks: Ranks = BEST_TO_TYPICAL) -> pd.DataFrame:
    """Each system's caption and CIDEr-D for the photo at each rank. It needs no data, and holds none."""
    scores = _cider(records)
    rows = [
        {
            "rank": rank,
            "system": system,
            "caption": record.predictions[photo],
            "CIDEr-D": scores[system][photo],
            "photo": photo,
        }
        for rank, photo in _photos_at(ranks, scores).items()
        for system, record in records.items()
    ]
    return pd.DataFrame(rows).drop(columns=["system"] if len(records) == 1 else [])


def ranked_gallery(test: Sequence[Photo], records: Mapping[str, Record], ranks: Ranks = BEST_TO_TYPICAL) -> Figure:
    """The photos of `ranked_captions`, beside their references. Its cell needs the tag `needs-data`."""
    scores = _cider(records)
    names = list(_photos_at(ranks, scores).values())
    captions = {
        system: [f"{record.predictions[name]} ({scores[system][name]:.0f})" for name in names]
        for system, record in records.items()
    }
    by_name = {photo.name: photo for photo in test}
    titles = [f"{rank} (CIDEr-D in brackets)" for rank in ranks]
    return beside_references([by_name[name] for name in names], {"Rank": titles, **captions})


def beside_references(photos: Sequence[Photo], captions: Mapping[str, Sequence[str]], references: int = 3) -> Figure:
    """A gallery with each photo's first few references under the systems' captions."""
    rows = zip_longest(*(photo.references[:references] for photo in photos), fillvalue="")
    by_number = {f"Reference {number}": row for number, row in enumerate(rows, 1)}
    return gallery([photo.path for photo in photos], {**captions, **by_number})


def showcase_gallery(lab: Lab, captions: Mapping[str, Sequence[str]]) -> Figure:
    """Captions of `lab.showcase()` beside the truth: a test scene's references, or what an open photo really shows."""
    paths = lab.showcase()
    if lab.drawn:
        by_path = {photo.path: photo for photo in lab.dataset().test}
        return beside_references([by_path[path] for path in paths], captions, references=2)
    return gallery(paths, {"Really shows": [OPEN_PHOTOS[path.name] for path in paths], **captions})


def _cider(records: Mapping[str, Record]) -> pd.DataFrame:
    """One row a photo and one column a system, matched by the photos' names."""
    return pd.DataFrame(
        {
            system: pd.Series(record.statistics["CIDEr-D"], index=list(record.predictions))
            for system, record in records.items()
        }
    ).dropna()


def _photos_at(ranks: Ranks, scores: pd.DataFrame) -> dict[str, str]:
    """Photos are ranked by the mean over the systems, so that the choice flatters none of them."""
    worst_first = scores.index[np.argsort(scores.mean(axis=1), kind="stable")]
    return {rank: worst_first[round(place * (len(worst_first) - 1))] for rank, place in ranks.items()}
