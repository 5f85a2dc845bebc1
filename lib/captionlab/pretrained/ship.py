"""Put a paper's trained model in the package: `python -m captionlab.pretrained.ship PAPER [PART ...]`.

The parts are those that the paper's notebook gives `Lab.system` as `uses`. Seed 0 is shipped, so that no
score decides which.
"""

import sys

import pandas as pd

from captionlab.experiments import runs
from captionlab.experiments.lab import Lab
from captionlab.experiments.pipeline import Pipeline
from captionlab.metrics import score
from captionlab.pretrained import FOLDER
from captionlab.report.tables import to_markdown

CARD = """# {paper}

{citation}

## Data and terms

Trained on the {photos:,} training photos of `{dataset}`; `docs/data.md` credits the people who made it. The
photos belong to their Flickr owners and the captions are given for research and teaching, so **use these
weights for research and teaching only**. The MIT licence covers the code, not them.

It needs these frozen backbones, which are downloaded on first use under their own licences: {backbones}.

## Scores

These very weights ({parameters:,} parameters, stored in half precision), on the {tested:,} test photos.
{setting}

{scores}
Trained at commit {commit}.

## Limits

Flickr8k is mostly people and dogs outdoors. The model knows {words:,} words, and describes anything else
wrongly and with no sign of doubt. It guesses at age and gender as its captions did. Do not rely on it for
accessibility or for any decision about a person.
"""


def ship(paper: str, uses: list[str]) -> None:
    lab = Lab("flickr8k", paper)
    run = lab.system(paper, paper, uses)
    record, data, folder = runs.perform(run), lab.dataset(), FOLDER / paper
    lab.trained(run).save(folder, half=True)

    shipped = Pipeline.open(folder)
    captions = runs.caption_split(shipped, data.test, run.seed)
    scores = score(captions, {photo.name: photo.references for photo in data.test}, data.language)
    card = CARD.format(
        paper=paper,
        citation=str(sys.modules[type(shipped.network).__module__].__doc__).strip(),
        photos=len(data.train),
        dataset=data.name,
        backbones=", ".join(f"{one.title} (`{one.weights}`)" for one in lab.extractors.values()),
        parameters=record.parameters,
        tested=len(data.test),
        setting=lab.setting,
        scores=to_markdown(pd.DataFrame([scores])),
        commit=record.commit,
        words=len(shipped.vocabulary.words),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    ship(sys.argv[1], sys.argv[2:])
