"""Every model keeps the contract. One without a line in CASES is tried with its default options."""

import copy
import inspect

import pytest
import torch
import torch.nn.functional as F

from captionlab import hardware
from captionlab.data.graphs import Graph, graph_array
from captionlab.data.text.vocabulary import END, START, UNKNOWN
from captionlab.engine.decode import candidates, decode
from captionlab.engine.ensemble import Ensemble
from captionlab.engine.optimiser import Optimiser
from captionlab.engine.settings import Decoding, Training
from captionlab.engine.speed import accelerate, fixed_weights
from captionlab.engine.train import step
from captionlab.models import NAMES, model_class
from captionlab.models.captioner import Batch, take
from captionlab.models.layers.packing import Groups, Tokens, pack

WORDS, CHANNELS = 13, 32
SMALL = {"width": 16, "dropout": 0.0}
CENTRES = torch.randn(5, CHANNELS, generator=torch.Generator().manual_seed(1))
VIMETA = {"centres": CENTRES, "inner": 24, "layers": 2, "heads": 2}
GEOMETRIC = {"inner": 24, "layers": 2, "heads": 2}
CASES = [
    ("attribute_bilstm", {"attributes": 6}),
    ("attribute_bilstm", {"backward": False}),
    ("adaptive", {}),
    ("att2in", {}),
    ("geometric", GEOMETRIC),
    ("geometric", {**GEOMETRIC, "decoder": "up_down", "geometry": "signed", "coordinates": True}),
    ("geometric", {**GEOMETRIC, "decoder": "forward", "source": "pair", "geometry": "none"}),
    ("geometric", {"decoder": "lstm_a", "layers": 0}),
    ("geometric", {"decoder": "adaptive", "layers": 0, "source": "names"}),
    ("geometric", {**GEOMETRIC, "decoder": "show_and_tell"}),
    ("geometric", {**GEOMETRIC, "decoder": "lstm_a", "source": "pair"}),
    ("lstm_a", {"attributes": 6}),
    ("m_rnn", {}),
    ("nic", {}),
    ("object_features", {"embedding": 12, "attention": 8, "standardise": True}),
    ("object_features", {"embedding": 12, "attention": 8, "objects": "plain", "forgetful": True}),
    ("picfcs", {"inner": 8}),
    ("picfcs", {"inner": 8, "roles": False, "layers": 0, "flow": False, "memory": False, "factored": False}),
    ("picfcs", {"inner": 8, "content": False}),
    ("stylenet", {"squash": False}),
    ("captionlab", {"heads": 2, "inner": 24, "layers": 2}),
    ("captionlab", {"heads": 2, "inner": 24, "layers": 1, "second": 6, "objects": 3}),
    ("soft_attention", {"attention": 8}),
    ("transformer", {"heads": 2, "encoder_layers": 1, "decoder_layers": 2}),
    ("up_down", {}),
    ("vimeta", VIMETA),
    ("vimeta", {**VIMETA, "encoders": ["shuffled_concepts", "concept_tokens", "cells"], "vit_style": False}),
]
CASES = [(name, options) for name, options in CASES if name in NAMES]
CASES += [(name, {}) for name in NAMES if name not in dict(CASES)]
CAPTIONS = [[3, 4, 5], [6], [7, 8, 9, 10, 11], [4, 4], [12, 3, 5]]
BOXES = {"a": (0.1, 0.1, 0.5, 0.6), "b": (0.4, 0.3, 1.0, 0.9), "c": (0.0, 0.7, 0.3, 1.0)}
GRAPHS = [Graph(BOXES, {"a": 2}, [("a", "b"), ("c", "a")]), Graph({"a": BOXES["a"]}), Graph(BOXES, {"c": 1})]
IMAGE = torch.tensor([0, 0, 2, 1, 2])


@pytest.fixture(params=CASES, ids=[name for name, _ in CASES])
def model(request):
    name, options = request.param
    constructor = model_class(name)
    small = {key: value for key, value in SMALL.items() if key in inspect.signature(constructor).parameters}
    return constructor(WORDS, CHANNELS, **small, **options).eval()


@pytest.fixture
def images(model):
    corner = torch.rand(3, 4, 2) / 2
    everything = {
        "grid": torch.randn(3, 9, CHANNELS),
        "pooled": torch.randn(3, CHANNELS),
        "boxes": torch.cat([corner, corner + 0.1 + torch.rand(3, 4, 2) / 3], 2),
        "labels": torch.randint(5, (3, 4)).float(),
        "scores": torch.rand(3, 4).sort(descending=True).values,
        "attributes": torch.rand(3, 6),
        "second": torch.rand(3, 6),
        "voice": torch.tensor([0.0, 2, 1]),
        "graph": torch.from_numpy(graph_array(GRAPHS)),
    }
    everything |= {"pair_boxes": everything["boxes"][:, :2], "pair_names": torch.randint(WORDS, (3, 2, 4))}
    return {name: everything[name] for name in model.inputs}


def plain_loop(model, images, image, caption, direction):
    """The scores of one caption of one image, fed a token at a time."""
    decoder, memory = model.directions(take(images, image[None]))[direction]
    scores, only = [], Groups.of(torch.tensor([0]), 1)
    state = decoder.begin(memory, only, model.controls_for(images, image[None]))
    for token in [START, *caption]:
        vector, state = decoder(Tokens(torch.tensor([token]), [1], only), memory, state)
        scores.append(decoder.output(vector))
    return torch.cat(scores)


def packed(model, images, captions, direction):
    decoder, memory = model.directions(images)[direction]
    tokens, _, caption = pack(captions, IMAGE, 3)
    state = decoder.begin(memory, tokens.captions, model.controls_for(images, tokens.captions.owner))
    scores = decoder.output(decoder(tokens, memory, state)[0])
    return [scores[caption == index] for index in range(len(captions))]


def gradients(loss, model):
    return torch.autograd.grad(loss, [weight for weight in model.parameters() if weight.numel()])


def test_a_packed_batch_gives_the_plain_loops_scores(model, images):
    for direction in range(len(model.directions(images))):
        for image, caption, fast in zip(IMAGE, CAPTIONS, packed(model, images, CAPTIONS, direction), strict=True):
            torch.testing.assert_close(fast, plain_loop(model, images, image, caption, direction), atol=1e-5, rtol=1e-4)


def test_loss_and_gradients_are_the_plain_loops(model, images):
    directions = range(len(model.directions(images)))
    read = [
        (image, caption[::-1] if way else caption, way)
        for way in directions
        for image, caption in zip(IMAGE, CAPTIONS, strict=True)
    ]
    scores = torch.cat([plain_loop(model, images, *one) for one in read])
    targets = torch.tensor([token for _, caption, _ in read for token in [*caption, END]])
    plain = F.cross_entropy(scores, targets, label_smoothing=0.1)
    expected = gradients(plain, model)
    for network in (model, accelerate(copy.deepcopy(model))):
        with fixed_weights():
            loss = network.loss(Batch(images, CAPTIONS, IMAGE, smoothing=0.1))
        torch.testing.assert_close(loss, plain)
        torch.testing.assert_close(gradients(loss, network), expected, atol=1e-5, rtol=1e-3)


def test_an_ensemble_averages_its_members_probabilities(model, images):
    other = copy.deepcopy(model)
    for weight in other.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    for direction, captions in enumerate(candidates(Ensemble([model, other]), images, Decoding(max_words=3))):
        words = captions[0].words[:: -1 if direction else 1]
        p = sum(
            plain_loop(one, images, torch.tensor(0), words, direction).detach().softmax(1) for one in (model, other)
        )
        expected = (p / 2)[range(len(words) + 1), [*words, END]].log().sum()
        assert captions[0].log_probability == pytest.approx(float(expected), abs=1e-3)


def test_no_direction_sees_the_words_that_it_has_yet_to_predict(model, images):
    changed = [*CAPTIONS[:2], [7, 8, 3, 3, 3], *CAPTIONS[3:]]
    for direction in range(len(model.directions(images))):
        before, after = (packed(model, images, captions, direction)[2] for captions in (CAPTIONS, changed))
        torch.testing.assert_close(before[:3], after[:3])
        assert not torch.allclose(before[3], after[3])


@pytest.mark.parametrize("beam", [1, 3])
def test_an_images_caption_does_not_depend_on_its_batch(model, images, beam):
    decoding = Decoding(beam=beam, max_words=6, length_penalty=1)
    together = [found.words for found in decode(model, images, decoding)]
    assert together == [decode(model, take(images, row), decoding)[0].words for row in torch.arange(3)[:, None]]


@pytest.mark.parametrize("decoding", [Decoding(beam=3, max_words=6, length_penalty=1), Decoding(beam=1, temperature=1)])
def test_decoding_reports_the_plain_loops_probability(model, images, decoding):
    for direction, found in enumerate(candidates(accelerate(copy.deepcopy(model)), images, decoding, copies=2)):
        for image, one in zip(torch.arange(6) // 2, found, strict=True):
            words = one.words[::-1] if direction else one.words
            log_p = plain_loop(model, images, image, words, direction).detach().log_softmax(1)
            own = log_p[range(len(words) + 1), [*words, END]]
            assert one.log_probability == pytest.approx(float(own.sum()), abs=1e-3)
            assert one.mean_probability == pytest.approx(float(own.exp().mean()), abs=1e-4)
            assert words and not {START, END, UNKNOWN} & set(words)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_to_tell_images_apart(model, images, precision, monkeypatch):
    images |= {"voice": torch.zeros(3)}  # StyleNet is shown no image for a styled caption
    monkeypatch.setenv("CAPTIONLAB_PRECISION", precision)
    accelerate(model)
    batch, optimiser = Batch(images, CAPTIONS[:3], torch.arange(3)), Optimiser(model, Training(rate=0.02))
    for _ in range(80):
        step(model.train(), [batch], optimiser)
    with hardware.mixed_precision():
        assert [found.words for found in decode(model.eval(), images, Decoding())] == CAPTIONS[:3]
