"""Put a trained model in the package, with its card: `python tools/ship.py NAME`.

Seed 0 is shipped, so that no score decides which.
"""

import sys

import pandas as pd

from captionlab.data.samples import open_photos
from captionlab.data.voices import STYLES, language_of
from captionlab.experiments import runs
from captionlab.experiments.lab import Lab, paper_of_model
from captionlab.experiments.styles import style_judge
from captionlab.inference import Pipeline
from captionlab.metrics import score
from captionlab.pretrained import FOLDER
from captionlab.report.tables import to_markdown

CARD = """# {name}

{citation}

## Data and terms

Trained on the {photos:,} training photos of `{dataset}`; `docs/data.md` credits the people who made it. The
photos belong to their Flickr owners and the captions are given for research and teaching, so **use these
weights for research and teaching only**. The MIT licence covers the code, not them.

It needs these frozen backbones, which are downloaded on first use under their own licences: {backbones}.

## Scores

These very weights ({parameters:,} parameters, stored in half precision), on each data set's test photos.
{setting}

{scores}
Trained at commit {commit}.

## Limits

Flickr8k is mostly people and dogs outdoors. The model knows {words:,} words, and describes anything else
wrongly and with no sign of doubt. It guesses at age and gender as its captions did. Do not rely on it for
accessibility or for any decision about a person.

Here it is on five of scikit-image's photos, which were fixed before training. Expect failures:

{examples}"""

SUBJECTS = [
    "an astronaut's portrait",
    "a man with a camera on a tripod",
    "a cat's face",
    "a cup of coffee",
    "a rocket on its pad",
]


def ship(name: str) -> None:
    lab, folder = Lab("flickr8k", paper_of_model(name)), FOLDER / name
    run = lab.full(name)
    if last := lab.settings.get("last_stage"):
        run = lab.stage(run, name, last)
    lab.trained(run).save(folder, half=True)

    shipped, rows, examples = Pipeline.open(folder), [], {"the photo shows": SUBJECTS}
    for voice in shipped.voices:
        data, model = runs.scored_dataset(lab.scored(run, voice)), shipped.in_voice(voice)
        captions, references = runs.caption_split(model, data.test), {one.name: one.references for one in data.test}
        rows.append({"data set": data.name, **score(captions, references, language_of(voice, shipped.language))})
        if voice in STYLES[1:]:
            rows[-1]["style accuracy"] = style_judge(run.data).accuracy(list(captions.values()), voice).mean()
        examples[voice] = model.caption(open_photos())
    record = runs.perform(lab.scored(run, "factual"))
    card = CARD.format(
        name=name,
        citation=str(sys.modules[type(shipped.network).__module__].__doc__).strip(),
        photos=len(lab.dataset().train),
        dataset=lab.data.name,
        backbones=", ".join(
            f"{one.title} (`{one.weights}`)" for role, one in shipped.extractors.items() if role != "ssd"
        ),
        parameters=record.parameters,
        setting=lab.setting,
        scores=to_markdown(pd.DataFrame(rows)),
        commit=record.commit,
        words=len(shipped.vocabulary.words),
        examples=to_markdown(pd.DataFrame(examples)),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    ship(sys.argv[1])
