"""Random weights for the papers' backbones, in the files that the real ones come in.

Each writer imports its own library. `install` runs them in other processes, so the tests' own never loads TensorFlow.
"""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

FILES = {
    "xception": "xception_weights_tf_dim_ordering_tf_kernels_notop.h5",
    "yolov4": "yolov4.weights",
    "faster_rcnn": "fasterrcnn_resnet50_fpn_v2_coco-dd69338a.pth",
    "yolo": "yolo26m.pt",
}
REPOSITORIES = {
    "resnet50": "timm/resnet50.a1_in1k",
    "resnet101": "timm/resnet101.a1_in1k",
    "clip": "sentence-transformers/clip-ViT-B-32",
    "clip_text": "sentence-transformers/clip-ViT-B-32-multilingual-v1",
}
PAPERS = ("resnet50", "resnet101", "clip", "clip_text", "faster_rcnn", "yolov4", "xception")


def install(target, folder, names=PAPERS):
    """Write the weights under `folder`, and set the variables that lead to them on a monkeypatch or in a dict.

    They hold for processes started afterwards. In this one, only `FILES` are found: the Hugging Face library reads
    its variables once, on import. Weights that are already in `folder` are kept.
    """
    cache, hub = Path(folder) / "cache", Path(folder) / "huggingface" / "hub"
    variables = {"CAPTIONLAB_CACHE": cache, "HF_HOME": hub.parent, "HF_HUB_CACHE": hub, "HF_HUB_OFFLINE": 1}
    variables = {name: str(value) for name, value in variables.items()}
    (cache / "backbones").mkdir(parents=True, exist_ok=True)
    paths = {name: cache / "backbones" / FILES[name] if name in FILES else snapshot(hub, name) for name in names}
    missing = {name: str(path) for name, path in paths.items() if not path.exists()}
    for group in ({"xception"}, {"yolo"}, set(missing) - {"xception", "yolo"}):
        if jobs := {name: path for name, path in missing.items() if name in group}:
            quiet = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "False", "YOLO_CONFIG_DIR": str(folder)}
            subprocess.run([sys.executable, __file__, json.dumps(jobs)], env=os.environ | variables | quiet, check=True)
    assign = target.setenv if hasattr(target, "setenv") else target.__setitem__
    for name, value in variables.items():
        assign(name, value)
    return paths


def snapshot(hub, name):
    repository, commit = hub / f"models--{REPOSITORIES[name].replace('/', '--')}", "0" * 40
    (repository / "refs").mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "main").write_text(commit)
    return repository / "snapshots" / commit


def xception(file):
    """Keras 2's HDF5 layout: a group a layer, matched to the network by their order."""
    import h5py
    import keras

    random = np.random.default_rng(0)
    layers = keras.applications.Xception(include_top=False, weights=None).layers
    with h5py.File(file, "w") as root:
        root.attrs["layer_names"] = [layer.name.encode() for layer in layers]
        for layer in layers:
            group = root.create_group(layer.name)
            group.attrs["weight_names"] = [f"{weight.name}:0".encode() for weight in layer.weights]
            for weight in layer.weights:
                if len(weight.shape) == 4:  # scaled so that the photo still shows in the last map
                    inputs = math.prod(weight.shape[: 2 if "depthwise" in weight.name else 3])
                    values = random.standard_normal(weight.shape, np.float32) / math.sqrt(inputs)
                else:
                    values = random.normal(weight.name in ("gamma", "moving_variance"), 0.05, weight.shape)
                group[f"{weight.name}:0"] = values.astype(np.float32)


def yolov4(file):
    """Darknet's layout. Only the coarsest head is confident, since suppressing the others' boxes would take long."""
    from captionlab.vision.darknet import yolov4_configuration

    random, widths, objectness = np.random.default_rng(0), [], iter([-2, -2, 1])
    with Path(file).open("wb") as stream:
        np.array([0, 2, 5, 0, 0], "<i4").tofile(stream)
        for section in yolov4_configuration(512).split("\n\n")[1:]:
            kind, *lines = section.splitlines()
            options, width = dict(line.split("=") for line in lines), widths[-1] if widths else 3
            if kind == "[route]":
                width = sum(widths[int(layer)] for layer in options["layers"].split(","))
            if kind == "[convolutional]":
                inputs, width = width * int(options["size"]) ** 2, int(options["filters"])
                if options["batch_normalize"] == "1":
                    # Beta, gamma, mean and a variance that dwarfs the epsilon, on which implementations differ
                    vectors = random.normal([[0], [1], [0], [1]], 0.05, (4, width)) * [[1], [30], [1], [900]]
                    gain = 1.285  # at which the maps neither fade nor blow up
                else:
                    vectors, gain = np.tile([0, 0, 0, 0, next(objectness), 0.5, 0.5, 0.5] + [-6] * 77, 3), 0.3
                vectors.astype("<f4").tofile(stream)
                (random.standard_normal(width * inputs, np.float32) * (gain / math.sqrt(inputs))).tofile(stream)
            widths.append(width)


def faster_rcnn(file):
    """A state dict. Its proposals are so large that few survive suppression, which spares most of the box head."""
    import torch
    from torchvision.models.detection import fasterrcnn_resnet50_fpn_v2

    torch.manual_seed(0)
    network = fasterrcnn_resnet50_fpn_v2().requires_grad_(False)
    for name, parameter in network.named_parameters():
        if name.endswith("bn3.weight"):
            parameter.fill_(0.2)  # or the residual blocks blow the maps up
    network.rpn.head.bbox_pred.bias.view(-1, 4)[:, 2:] = 3
    predictor = network.roi_heads.box_predictor
    predictor.cls_score.bias.fill_(-9)[[1, 2, 17, 18]] = 0  # person, bicycle, cat and dog
    predictor.bbox_pred.bias.view(-1, 4).normal_(0, 1)[:, 2:] -= 4
    torch.save(network.state_dict(), file)


def yolo(file):
    """An Ultralytics checkpoint, which holds its own architecture: here the smallest."""
    import torch
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO("yolo26n.yaml")
    for module in model.model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        patches = torch.nn.functional.interpolate(torch.rand(8, 3, 16, 16).round(), 128)
        model.model.train()(patches)  # statistics under which a photo reaches the heads, and blows nothing up
        for module in model.model.modules():
            if isinstance(module, torch.nn.Conv2d) and module.bias is not None and module.out_channels == 80:
                module.bias.fill_(-9)[:3] = -1
    model.save(file)


def resnet101(folder, name="resnet101"):
    """A timm repository, with one block a stage and the real widths."""
    import timm
    import torch

    torch.manual_seed(0)
    shallow = {"layers": [1, 1, 1, 1]}
    network = timm.create_model(f"{name}.a1_in1k", **shallow)
    timm.models.save_for_hf(network, folder, model_args=shallow, safe_serialization=True)


def resnet50(folder):
    resnet101(folder, "resnet50")


def clip(folder):
    """A sentence-transformers repository, with one narrow layer a side and the real embedding's width."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    inner = Path(folder) / "0_CLIPModel"
    transformers.CLIPModel(transformers.CLIPConfig(text_config=sizes, vision_config=sizes)).save_pretrained(inner)
    tokenizer = transformers.CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[])
    transformers.CLIPProcessor(transformers.CLIPImageProcessor(), tokenizer).save_pretrained(inner)
    module = {"idx": 0, "name": "0", "path": inner.name, "type": "sentence_transformers.models.CLIPModel"}
    (Path(folder) / "modules.json").write_text(json.dumps([module]))


def clip_text(folder):
    """A narrow DistilBERT that spells Latin and Arabic words letter by letter, into CLIP's 512 numbers."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    torch.manual_seed(0)
    letters = [chr(code) for code in (*range(ord("a"), ord("z") + 1), *range(0x621, 0x64B))]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    transformers.DistilBertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    settings = transformers.DistilBertConfig(vocab_size=len(pieces), dim=16, hidden_dim=16, n_layers=1, n_heads=2)
    transformers.DistilBertModel(settings).save_pretrained(folder)
    model = SentenceTransformer(folder, device="cpu").append(Dense(16, 512, bias=False))
    model.save(folder, create_model_card=False)


if __name__ == "__main__":
    for writer, path in json.loads(sys.argv[1]).items():
        globals()[writer](path)
