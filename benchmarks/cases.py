"""What `run.py` times. Each function returns one row of a table, and imports only what it times."""

import contextlib
import io
import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

Row = dict[str, Any]
WORDS = 2550
RANDOM = np.random.default_rng(0)


def seconds(work: Callable[[], Any], repeats: int = 5, warmups: int = 1) -> float:
    times = []
    for _ in range(warmups + repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[warmups:])


def made_up_caption() -> list[int]:
    """About as long as Flickr8k's (11 words, give or take 4), with words as unevenly common."""
    length = int(np.clip(RANDOM.gamma(8, 1.35), 2, 36))
    return (2 + (WORDS - 3) ** RANDOM.random(length)).astype(int).tolist()


def made_up_text() -> str:
    words = ("w" + "".join("abcdefghij"[int(digit)] for digit in str(word)) for word in made_up_caption())
    return " ".join(words).capitalize() + "."


def matrix_product(precision: str) -> Row:
    import torch

    from captionlab import hardware
    from captionlab.engine.speed import accelerate, fixed_weights

    place = hardware.device(), getattr(torch, precision)
    x = torch.randn(1024, 1024).to(*place)
    layers = {"nn.Linear, GFLOPS": torch.nn.Linear(1024, 2048), "accelerated": accelerate(torch.nn.Linear(1024, 2048))}
    row: Row = {"machine": hardware.describe(), "product": precision}
    with torch.no_grad(), fixed_weights():
        for name, layer in layers.items():
            layer.to(*place)
            row[name] = 2 * 1024 * 1024 * 2048 / 1e9 / seconds(lambda layer=layer: float(layer(x)[0, 0]))
    return row


def extraction(name: str) -> Row:
    from PIL import Image

    from captionlab.data.samples import open_photos
    from captionlab.vision.detectors import DETECTORS
    from captionlab.vision.encoders import ENCODERS
    from captionlab.vision.extractor import BATCH

    extractor, row = {**ENCODERS, **DETECTORS}[name], {"extractor": name}
    with tempfile.TemporaryDirectory() as folder:
        for size in ((500, 375), (4000, 3000)):
            Image.open(open_photos()[0]).resize(size).save(Path(folder) / "photo.jpg")
            rate = BATCH / seconds(lambda: extractor([Path(folder) / "photo.jpg"] * BATCH), repeats=3)
            row["photos/s, {}x{}".format(*size)] = rate
    return row


def model(name: str, size: str, without: str = "") -> Row:
    """Small is the flickr8k profile's width on 32 images a batch; large is the model's default width on 10.

    `without` names a speed trick to leave out.
    """
    import torch

    from captionlab import hardware
    from captionlab.data.graphs import WHOLE, Graph, graph_array
    from captionlab.data.text.vocabulary import END
    from captionlab.engine import speed
    from captionlab.engine.decode import decode
    from captionlab.engine.optimiser import Optimiser
    from captionlab.engine.settings import Decoding, Training
    from captionlab.engine.train import step
    from captionlab.experiments.profiles import settings_for
    from captionlab.models import model_class
    from captionlab.models.captioner import Batch

    profiled = settings_for("flickr8k").models
    small = profiled[name].options if name in profiled else {"width": 256}
    options, count = (small, 32) if size == "small" else ({}, 10)
    needs = {
        "vimeta": {"centres": torch.rand(28, 2048)},
        "attribute_bilstm": {"attributes": 300},
        "lstm_a": {"attributes": 300},
    }
    network = model_class(name)(WORDS, 2048, **options, **needs.get(name, {})).to(hardware.device())
    speed.accelerate(network, [trick for trick in speed.TRICKS if trick != without])
    shapes = {
        "grid": (49, 2048),
        "pooled": (2048,),
        "boxes": (100, 4),
        "labels": (100,),
        "scores": (100,),
        "attributes": (300,),
    }
    graph = Graph(dict.fromkeys("abc", WHOLE), {"a": 2}, [("a", "b"), ("b", "c")])
    controls = {"voice": torch.zeros(count), "graph": torch.from_numpy(graph_array([graph] * count))}
    made_up = {part: torch.rand(count, *shape).sort().values for part, shape in shapes.items()} | controls
    images = {part: made_up[part].to(hardware.device()) for part in network.inputs}
    image = torch.arange(count, device=hardware.device()).repeat_interleave(5)

    optimiser = Optimiser(network, Training(rate=1e-5))
    training = seconds(
        lambda: step(network, [Batch(images, [made_up_caption() for _ in image], image)], optimiser), 7, 3
    )
    for decoder, _ in network.eval().directions(images):  # so that every search takes all 20 steps
        list(decoder.output.parameters())[-1].data[END] = -1e4
    decoding = seconds(lambda: decode(network, images, Decoding(beam=3, max_words=20)), repeats=3)
    return {
        "model": name,
        "size": size,
        "parameters, M": sum(weight.numel() for weight in network.parameters()) / 1e6,
        "training, captions/s": 5 * count / training,
        "beam 3, images/s": count / decoding,
    }


def trick(name: str, without: str) -> Row:
    """What a large model loses without one speed trick."""
    rates = ["training, captions/s", "beam 3, images/s"]
    with_all, without_it = model(name, "large"), model(name, "large", without)
    gains = {f"{rate.partition(',')[0]}, times faster": with_all[rate] / without_it[rate] for rate in rates}
    return {"trick": without, "model": name, **gains}


def scoring(images: int) -> Row:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    from captionlab import score

    def coco_tool() -> None:
        wanted = PTBTokenizer().tokenize({n: [{"caption": one} for one in own] for n, own in references.items()})
        written = PTBTokenizer().tokenize({n: [{"caption": one}] for n, one in predictions.items()})
        with contextlib.redirect_stdout(io.StringIO()):
            for metric in (Bleu(4), Rouge(), Cider()):
                metric.compute_score(wanted, written)

    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for its Java
    predictions, references = (
        {n: made_up_text() for n in range(images)},
        {n: [made_up_text() for _ in range(5)] for n in range(images)},
    )
    ours, theirs = seconds(lambda: score(predictions, references), 1, 0), seconds(coco_tool, 1, 0)  # both from cold
    return {"images": images, "captionlab, s": ours, "pycocoevalcap, s": theirs, "times faster": theirs / ours}


def store(photos: int) -> Row:
    """Open a store of ResNet-50's row size and train on it. Its files are sparse, so they take no disk."""
    import torch

    from captionlab.engine.optimiser import Optimiser
    from captionlab.engine.settings import Training
    from captionlab.engine.speed import accelerate
    from captionlab.engine.train import step
    from captionlab.models.captioner import Batch
    from captionlab.papers.object_features.model import ObjectFeatures
    from captionlab.vision.encoders import ENCODERS
    from captionlab.vision.inputs import Inputs

    with tempfile.TemporaryDirectory() as folder:
        os.environ["CAPTIONLAB_CACHE"] = folder
        files = [Path(folder) / f"{number}.jpg" for number in range(photos)]
        for file in files:
            file.write_text(file.name)
        _fill_sparsely(ENCODERS["resnet50"].recipe(), files)
        began = time.perf_counter()
        inputs = Inputs(files, {"grid": ENCODERS["resnet50"]})
        opening = time.perf_counter() - began

        network = accelerate(ObjectFeatures(WORDS, 2048, width=256, attention=128, objects="none"))
        optimiser, image = Optimiser(network, Training()), torch.arange(32).repeat_interleave(5)
        for examples in torch.randperm(photos).split(32)[:60]:
            images = {name: rows.cpu() for name, rows in inputs[examples.tolist()].items()}
            step(network, [Batch(images, [made_up_caption() for _ in image], image)], optimiser)
        status = Path("/proc/self/status")
        own = int(re.findall(r"RssAnon:\s*(\d+)", status.read_text())[0]) / 1e3 if status.exists() else "-"
    return {"photos": photos, "store, GB": photos * 49 * 2048 * 2 / 1e9, "opening, s": opening, "own memory, MB": own}


def _fill_sparsely(recipe: dict[str, Any], files: list[Path]) -> None:
    from captionlab.cache import cached
    from captionlab.data.digests import digests
    from captionlab.storage import key, write_json
    from captionlab.vision.store import SHARD

    def make(names: tuple[str, ...], folder: Path) -> None:
        size = len(names) * 49 * 2048 * 2
        header = json.dumps({"grid": {"dtype": "F16", "shape": [len(names), 49, 2048], "data_offsets": [0, size]}})
        with (folder / "features.safetensors").open("wb") as file:
            file.write((248).to_bytes(8, "little") + header.ljust(248).encode())
            file.truncate(256 + size)
        write_json(folder / "photos.json", names, indent=None)

    for names in batched(digests(files), SHARD, strict=False):
        cached(f"features/{key(recipe)}", names, partial(make, names))
