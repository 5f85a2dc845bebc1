"""Miniature data sets in the official layouts. The photos are drawn scenes, and the words are the scenes' captions."""

import json
from itertools import count, cycle, islice
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from scipy.io import savemat

from captionlab.data.datasets.relations import PREDICATES
from captionlab.data.scenes import draw, scene, scene_captions

WIDTH, HEIGHT = 256, 128  # not square, so that swapped axes show; a scene's boxes fall on whole pixels
SPLITS = ["train"] * 28 + ["val"] * 6 + ["test"] * 6

# The first scene of each data set. No two share one, except that Visual Genome ends with eight of COCO's.
FLICKR8K, FLICKR30K, COCO, VISUAL_GENOME, SPATIALSENSE, VRD = range(100, 700, 100)


def write_miniatures(root: Path) -> None:
    for write in (_flickr8k, _arabic, _flickrstyle, _entities, _flickr30k, _coco, _visual_genome, _spatialsense, _vrd):
        write(root)


def _scenes(first):
    return list(enumerate(SPLITS, first))


def _file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write(path, text):
    _file(path).write_text(text, encoding="utf-8")


def _photo(path, index):
    draw(scene(index)).resize((WIDTH, HEIGHT)).save(_file(path), quality=90)


def _pixels(box):
    return [round(edge * side) for edge, side in zip(box, (WIDTH, HEIGHT) * 2, strict=True)]


def _spaced(text):
    """Flickr's captions set punctuation apart."""
    return text.replace(",", " ,").replace(".", " .")


def _flickr8k_name(index):
    return f"{index}_{index:010x}.jpg"


def _token_lines(variant):
    return "".join(
        f"{_flickr8k_name(index)}#{number}\t{_spaced(caption.text)}\n"
        for index, _ in _scenes(FLICKR8K)
        for number, caption in enumerate(scene_captions(index, variant))
    )


def _flickr8k(root):
    folder = root / "flickr8k"
    names = {"train": [], "val": [], "test": []}
    for index, split in _scenes(FLICKR8K):
        _photo(folder / "Flicker8k_Dataset" / _flickr8k_name(index), index)
        names[split].append(_flickr8k_name(index))
    for part, own in zip(("train", "dev", "test"), names.values(), strict=True):
        _write(folder / f"Flickr_8k.{part}Images.txt", "".join(f"{name}\n" for name in own))
    _write(folder / "Flickr8k.token.txt", _token_lines("factual"))

    kinds = {
        _flickr8k_name(index): {shape.kind for shape in scene(index).objects}
        for index, split in _scenes(FLICKR8K)
        if split == "test"
    }
    lines = [  # a rating goes by how many kinds of object the two photos share
        f"{photo}\t{source}#2" + f"\t{1 + len(kinds[photo] & kinds[source])}" * 3 + "\n"
        for photo in kinds
        for source in kinds
    ]
    _write(folder / "ExpertAnnotations.txt", "".join(lines))


def _arabic(root):
    _write(root / "flickr8k_arabic/Flickr8k.arabic.full.txt", _token_lines("arabic"))


def _flickrstyle(root):
    styled = [index for index, split in _scenes(FLICKR8K) if split != "test"]
    with ZipFile(_file(root / "flickrstyle/FlickrStyle_v0.9.zip"), "w") as archive:
        for style, name, end in [("humorous", "humor/funny", "\r\n"), ("romantic", "romantic/romantic", "")]:
            lines = "".join(f"{_spaced(scene_captions(index, style)[0].text)}\r\n" for index in styled)
            archive.writestr(f"FlickrStyle_v0.9/{name}_train.txt", lines + end)


def _entities(root):
    with ZipFile(_file(root / "flickr30k_entities/annotations.zip"), "w") as archive:
        for index, _ in _scenes(FLICKR8K) + _scenes(FLICKR30K):
            chains = {shape.box: chain for chain, shape in enumerate(scene(index).objects, 1)}
            xml = f"<filename>{index}.jpg</filename>"
            xml += f"<size><width>{WIDTH}</width><height>{HEIGHT}</height><depth>3</depth></size>"
            for box, chain in chains.items():
                left, top, right, bottom = _pixels(box)
                edges = f"<xmin>{left + 1}</xmin><ymin>{top + 1}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
                xml += f"<object><name>{chain}</name><bndbox>{edges}</bndbox></object>"
            xml += "<object><name>9</name><nobndbox>0</nobndbox><scene>1</scene></object>"
            archive.writestr(f"Annotations/{index}.xml", f"<annotation>{xml}</annotation>")

            lines = ""
            for caption in scene_captions(index):
                line = _spaced(caption.text).replace("a pale background", "[/EN#9/scene a pale background]")
                for phrase in caption.phrases:
                    line = line.replace(phrase.text, f"[/EN#{chains[phrase.boxes[0]]}/other {phrase.text}]")
                lines += f"{line}\n"
            archive.writestr(f"Sentences/{index}.txt", lines)


def _karpathy_entry(index, split, filename):
    sentences = [
        {"tokens": caption.text.replace(",", "")[:-1].split(), "raw": caption.text, "imgid": index, "sentid": number}
        for number, caption in enumerate(scene_captions(index), 5 * index)
    ]
    numbers = [sentence["sentid"] for sentence in sentences]
    return {"sentids": numbers, "imgid": index, "sentences": sentences, "split": split, "filename": filename}


def _flickr30k(root):
    images = []
    for index, split in _scenes(FLICKR30K):
        _photo(root / f"flickr30k/flickr30k-images/{index}.jpg", index)
        images.append(_karpathy_entry(index, split, f"{index}.jpg"))
    _write(root / "karpathy/dataset_flickr30k.json", json.dumps({"images": images, "dataset": "flickr30k"}))


def _coco(root):
    images = []
    for index, split in _scenes(COCO):
        split = "restval" if split == "train" and index % 4 == 0 else split
        part = "train2014" if split == "train" else "val2014"
        name = f"COCO_{part}_{index:012d}.jpg"
        _photo(root / "coco" / part / name, index)
        images.append({"filepath": part, "cocoid": index, **_karpathy_entry(index, split, name)})
    _write(root / "karpathy/dataset_coco.json", json.dumps({"images": images, "dataset": "coco"}))


def _visual_genome(root):
    """40 photos of its own, then two of each of COCO's train, restval, val and test."""
    folder = root / "visual_genome"
    shared = [COCO + offset for offset in (1, 2, 0, 4, 28, 29, 34, 35)]
    images, objects, numbers = [], [], count(1)
    for number, index in enumerate([index for index, _ in _scenes(VISUAL_GENOME)] + shared, 1):
        file = f"{'VG_100K_2' if number % 2 else 'VG_100K'}/{number}.jpg"
        _photo(folder / file, index)
        url = f"https://example.org/{file}"
        others = {"coco_id": index if index in shared else None, "flickr_id": None}
        images.append({"image_id": number, "url": url, "width": WIDTH, "height": HEIGHT, **others})
        own = []
        for shape in scene(index).objects:
            left, top, right, bottom = _pixels(shape.box)
            box = {"x": left, "y": top, "w": right - left, "h": bottom - top}
            own.append(
                {"object_id": next(numbers), "merged_object_ids": [], "names": [shape.kind], "synsets": [], **box}
            )
        objects.append({"image_id": number, "image_url": url, "objects": own})
    _write(folder / "image_data.json", json.dumps(images))
    _write(folder / "objects.json", json.dumps(objects))


def _pairs(first):
    """40 scenes with two objects, and three predicates each. These take turns, and are not true of the picture."""
    predicates = cycle(PREDICATES)
    indices = (index for index in count(first) if len(scene(index).objects) > 1)
    return [(index, *scene(index).objects[:2], list(islice(predicates, 3))) for index in islice(indices, len(SPLITS))]


def _rows_then_columns(shape):
    left, top, right, bottom = _pixels(shape.box)
    return [top, bottom, left, right]


def _spatialsense(root):
    def thing(shape):
        top, bottom, left, right = box = _rows_then_columns(shape)
        return {"name": shape.kind, "x": (left + right) // 2, "y": (top + bottom) // 2, "bbox": box}

    images = []
    for (index, first, second, predicates), split in zip(_pairs(SPATIALSENSE), SPLITS, strict=True):
        source, address = ("flickr", "https://example.org/1") if index % 5 else ("nyu", "/images/nyu")
        _photo(root / f"spatialsense/images/{source}/{index}.jpg", index)
        pair = {"subject": thing(first), "object": thing(second)}
        annotations = [
            {"_id": f"{index}{number}", "predicate": predicate, "label": number < 3, **pair}
            for number, predicate in enumerate([*predicates, PREDICATES[PREDICATES.index(predicates[0]) - 1]])
        ]
        about = {"url": f"{address}/{index}.jpg", "nsid": "", "width": WIDTH, "height": HEIGHT}
        images.append({**about, "split": split.replace("val", "valid"), "annotations": annotations})
    _write(root / "spatialsense/annotations.json", json.dumps(images))


def _vrd(root):
    images = []
    for index, first, second, predicates in _pairs(VRD):
        boxes = {"subBox": np.uint16(_rows_then_columns(first)), "objBox": np.uint16(_rows_then_columns(second))}
        own = [{"phrase": np.array([first.kind, word, second.kind], object), **boxes} for word in predicates]
        images.append({"filename": f"{index}.jpg", "relationship": np.array(own, object)})
    for part, own in [("train", images[:32]), ("test", images[32:])]:
        savemat(_file(root / f"vrd/annotation_{part}.mat"), {f"annotation_{part}": np.array(own, object)})
