"""How far captions obey their graphs, and how far several captions of one photo differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from captionlab import metrics
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.graphs import Graph
from captionlab.data.text.tokens import spelled_words
from captionlab.engine.decode import whole_beams
from captionlab.experiments import runs
from captionlab.experiments.features import caption_split, stored_inputs
from captionlab.experiments.settings import Run
from captionlab.experiments.weights import prepared
from captionlab.metrics.diversity import div_n_by_image, self_cider_by_image
from captionlab.papers.picfcs.grounding import sampled_graph
from captionlab.papers.picfcs.parsing import caption_graph, naming_words, written_graph
from captionlab.vision.detections import Detections, stored_detections

CAPTIONS = 5


def obedience(oracle: Run, predictions: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """Compare captions with the reference graphs of the run `oracle`, whether or not their model was given them.

    An object counts as named if the caption has the last word of its phrase. Attributes and relations are
    counted in a caption by the rules that made the graphs. The two curves give the mean number that was
    written for each number that was asked for.
    """
    data = runs.scored_dataset(oracle)
    names = naming_words(prepared(load_dataset(oracle.data.name, oracle.data.photos), oracle).train, data.language)
    named, counts = [], defaultdict(list)
    for photo in data.splits[oracle.split]:
        asked = caption_graph(photo.captions[0], data.language)
        for text in (captions[photo.name] for captions in predictions if photo.captions[0].phrases):
            words, written = spelled_words(text, data.language), written_graph(text, names, data.language)
            named += [name.split()[0] in words for name in asked.objects]
            counts["attributes"].append([sum(graph.attributes.values()) for graph in (asked, written)])
            counts["relations"].append([len(graph.relations) for graph in (asked, written)])
    measures: dict[str, Any] = {"objects named, %": 100 * np.mean(named) if named else np.nan}
    for kind in ("attributes", "relations"):
        wanted, got = np.reshape(counts[kind], (-1, 2)).T
        measures[f"{kind} as asked, %"] = 100 * np.mean(wanted == got) if named else np.nan
        measures[kind] = [[number, got[wanted == number].mean()] for number in np.unique(wanted) if number <= 4]
    return measures


def five_captions(run: Run, source: str) -> dict[str, list[str]]:
    """Five captions for each scored photo, from sampled "graphs", from the "beam" or by "sampling" words."""
    model, photos = runs.speaking(run), runs.scored_dataset(run).splits[run.split]
    if source == "beam":
        wide = replace(model.search, beam=CAPTIONS)
        chunks = stored_inputs(model, photos).chunks()
        beams = (beam for images in chunks for beam in whole_beams(model.network, images, wide))
        return {photo.name: list(map(model.text, beam)) for photo, beam in zip(photos, beams, strict=True)}
    if source == "sampling":
        model = replace(model, decoding=replace(model.decoding, beam=1, temperature=1.0))
        rounds = [caption_split(model, photos, seed) for seed in range(CAPTIONS)]
    else:
        rng, scene = Random(run.seed), (model.decoding.graph or {}).get("scene", True)
        by_photo = [_different(objects, rng, scene) for objects in stored_detections(photos, model.sources["boxes"])]
        rounds = [caption_split(model, photos, graphs=graphs) for graphs in zip(*by_photo, strict=True)]
    return {photo.name: [captions[photo.name] for captions in rounds] for photo in photos}


def _different(objects: Detections, rng: Random, scene: bool) -> list[Graph]:
    """Five graphs, all different if twenty draws can find as many."""
    drawn = [sampled_graph(objects, rng, scene) for _ in range(20)]
    return [*{repr(graph): graph for graph in drawn}.values(), *drawn][:CAPTIONS]


def diversity(run: Run, source: str) -> dict[str, np.ndarray]:
    """Each photo's diversity, and the mean and the best CIDEr-D of its five captions."""
    data, captions = runs.scored_dataset(run), five_captions(run, source)
    references = {photo.name: photo.references for photo in data.splits[run.split]}
    rounds = ({name: five[turn % len(five)] for name, five in captions.items()} for turn in range(CAPTIONS))
    cider = np.array(
        [metrics.evaluate(one, references, data.language, ["cider"]).statistics["CIDEr-D"] for one in rounds]
    )
    columns = {
        **{f"Div-{n}": div_n_by_image(captions, n, data.language) for n in (1, 2)},
        "Self-CIDEr": self_cider_by_image(captions, references, data.language),
        "mean CIDEr-D": cider.mean(0),
        "best CIDEr-D": cider.max(0),
    }
    return {name: column.round(2) for name, column in columns.items()}
