"""Control graphs: by hand, from captions and from detections."""

from random import Random

import numpy as np
import pytest

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.datasets.mixing import recaption
from captionlab.data.graphs import MAX_NODES, WHOLE, Graph
from captionlab.data.records import Caption, Phrase
from captionlab.data.scenes import KINDS, scene
from captionlab.errors import CaptionlabError
from captionlab.papers.picfcs.grounding import automatic_graph, ground, label_names, sampled_graph
from captionlab.papers.picfcs.parsing import caption_graph, naming_words, written_graph
from captionlab.vision.detections import prominent

A, B, C = (0.1, 0.1, 0.4, 0.9), (0.2, 0.0, 0.3, 0.2), (0.5, 0.5, 1.0, 1.0)


def test_nodes_have_the_papers_order_and_regions():
    graph = Graph({"girl": A, "rock": C}, {"girl": 2}, [("girl", "rock")])
    assert graph.nodes == ["girl", "attribute 1 of girl", "attribute 2 of girl", "rock", "girl → rock"]
    assert [row[4:] for row in graph.rows()] == [A, A, A, C, (0.1, 0.1, 1.0, 1.0)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({},), "at least one object"),
        (({"dog": A}, {}, [("dog", "cat")]), "'dog → cat' points at 'cat'"),
        (({"dog": A}, {"cat": 1}), "'attribute of cat'"),
        (({"dog": A}, {"dog": "brown"}), "'dog' needs a count"),
        (({"dog": A}, {"dog": 10**9}), "'dog' needs a count"),
        (({"dog": A}, {}, [("dog", "dog")]), r"\('dog', 'dog'\)"),
        (({"dog": (10, 20, 200, 300)},), "'dog' has the box"),
        (({"dog": (0.5, 0.1, 0.2, 0.9)},), "'dog' has the box"),
        (({"dog": (0.1, 0.1, float("nan"), 0.9)},), "'dog' has the box"),
        (({"dog": "left"},), "'dog' has the box"),
        (({f"dog {n}": A for n in range(MAX_NODES + 1)},), f"'dog {MAX_NODES}' is one too many"),
    ],
)
def test_a_malformed_graph_names_the_node(arguments, message):
    with pytest.raises(CaptionlabError, match=message):
        Graph(*arguments)


def test_a_caption_becomes_its_graph():
    phrases = (
        Phrase("A small girl", (A,)),
        Phrase("a hat", (B,)),
        Phrase("two grey rocks", (C, B)),
        Phrase("a hill", ()),
    )
    caption = Caption("A small girl in a hat climbs two grey rocks and a hill.", phrases)
    graph = caption_graph(caption)
    assert graph.objects == {"girl": A, "hat": B, "rocks": (0.2, 0.0, 1.0, 1.0), "hill": WHOLE}
    assert graph.attributes == {"girl": 1, "hat": 0, "rocks": 1, "hill": 0}
    assert graph.relations == [("girl", "hat"), ("girl", "rocks")]
    assert caption_graph(caption, nodes=5).nodes == ["girl", "attribute 1 of girl", "hat", "girl → hat"]


def test_parsing_plain_text_recovers_the_marked_phrases():
    photos = load_dataset("scenes", 40).train
    names = naming_words(photos)
    assert names <= set(KINDS)
    for caption in (caption for photo in photos for caption in photo.captions):
        assert written_graph(caption.text, names).nodes[:3] == caption_graph(caption).nodes[:3]


def test_words_are_matched_to_labels_without_their_adjectives():
    captions = ["ein brauner hund", "ein hund", "ein welpe", "ein mann", "ein alter mann", "ein haus"] * 5
    labels = [{7}, {7}, {7}, {1}, {1}, set()] * 5
    assert label_names([text.split() for text in captions], labels) == {"hund": 7, "welpe": 7, "mann": 1}


def test_grounding_finds_the_boxes_that_were_taken_away():
    data = load_dataset("scenes", 200)
    shapes = [scene(int(photo.path.stem[-5:])).objects for photo in data.photos]
    bare = recaption(data, "bare", lambda photo: map(Caption, photo.references))
    grounded = ground(bare, [[(KINDS.index(one.kind), one.box) for one in own] for own in shapes])
    pairs = [
        pair for a, b in zip(data.test, grounded.test, strict=True) for pair in zip(a.captions, b.captions, strict=True)
    ]
    assert np.mean([true.phrases == found.phrases for true, found in pairs]) > 0.8  # two of one kind can be swapped


def test_a_styled_caption_takes_the_boxes_of_its_photos_other_captions():
    data = load_dataset("scenes", 40)
    mixed = recaption(
        data, "mixed", lambda photo: [photo.captions[0], Caption(f"{photo.references[0]} to meet a lover")]
    )
    for photo in ground(mixed, [[]] * 40).train:
        marked, borrowed = ({phrase.text for phrase in one.phrases} for one in photo.captions)
        assert marked == borrowed
        assert {one.boxes for one in photo.captions[1].phrases} <= {one.boxes for one in photo.captions[0].phrases}


def test_graphs_from_detections_start_at_the_most_prominent_and_need_none():
    found = prominent(np.array([B, A, C, (0.5, 0.5, 0.5, 0.6)]), np.arange(4), np.array([0.99, 0.9, 0.1, 0.9]))
    assert found == [(1, A), (0, B)]
    assert list(automatic_graph(found, objects=2).objects.values()) == [A, B, (0, 0.5, 1, 1)]
    assert automatic_graph([(1, A), (1, C), (1, B)]).objects["object 1"] == (0.1, 0.1, 1, 1)  # B is too small to join
    assert automatic_graph([], scene=False).objects == {"object 1": WHOLE}
    firsts = {sampled_graph(found, Random(seed)).objects["object 1"] for seed in range(20)}
    assert firsts == {A, B}
