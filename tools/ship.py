"""Put a trained model in the package, with its card: `python tools/ship.py NAME`.

Seed 0 is shipped, so that no score decides which. With `--card-only`, the weights stay and are scored again.
"""

import argparse
import sys

import pandas as pd

from captionlab.data.samples import OPEN_PHOTOS, open_photos
from captionlab.data.voices import STYLES, language_of
from captionlab.experiments import runs
from captionlab.experiments.features import caption_split
from captionlab.experiments.lab import RECORDED, Lab, paper_of_model
from captionlab.experiments.records import Record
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

Words for romantic partners, sex and undress are struck from its vocabulary, so it writes none, of anyone. The scores
above are without them.

Here it is on five of scikit-image's photos, which were fixed before training. Expect failures:

{examples}"""


def ship(name: str, card_only: bool) -> None:
    lab, folder = Lab("flickr8k", paper_of_model(name)), FOLDER / name
    run = lab.full(name)
    if lab.settings.shipped_stage:
        run = lab.stage(run, name, lab.settings.shipped_stage)
    if card_only:
        record = Record.read(min(RECORDED.glob(f"runs/{name}.flickr*.seed0")))
    else:
        record = runs.perform(lab.scored(run, "factual"))
        lab.trained(run).save(folder, half=True)

    shipped, rows, examples = Pipeline.open(folder), [], {"the photo shows": list(OPEN_PHOTOS.values())}
    for voice in shipped.voices:
        data, model = runs.scored_dataset(lab.scored(run, voice)), shipped.in_voice(voice)
        captions, references = caption_split(model, data.test), {one.name: one.references for one in data.test}
        rows.append({"data set": data.name, **score(captions, references, language_of(voice, shipped.language))})
        if voice in STYLES[1:]:
            rows[-1]["style accuracy"] = style_judge(run.data).accuracy(list(captions.values()), voice).mean()
        examples[voice] = model.caption(open_photos())
    card = CARD.format(
        name=name,
        citation=str(sys.modules[type(shipped.network).__module__].__doc__).strip(),
        photos=len(lab.dataset().train),
        dataset=lab.data.name,
        backbones=", ".join(f"{one.title} (`{one.weights}`)" for one in shipped.features.extractors().values()),
        parameters=record.parameters,
        setting=lab.setting,
        scores=to_markdown(pd.DataFrame(rows)),
        commit=record.commit,
        words=len(shipped.vocabulary.words) - len(shipped.vocabulary.struck),
        examples=to_markdown(pd.DataFrame(examples)),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--card-only", action="store_true")
    ship(**vars(parser.parse_args()))
