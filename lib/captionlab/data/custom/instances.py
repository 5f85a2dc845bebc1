"""The objects in each image, from a file in the format of COCO's `instances_*.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from captionlab.data.custom.names import Names
from captionlab.errors import CaptionlabError

_COCO_NUMBER = re.compile(r"(?<!\d)(\d{12})\.jpg$")  # COCO's file names differ by year, but all end in the image's id


def read_objects(path: Path, aliases: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """The labels in each image of `aliases`, which lists each image's other names."""
    files, labels = _read(path)
    index = Names([*((image, image) for image in labels), *((file, image) for image, file in files.items())])
    objects = {}
    for image, others in aliases.items():
        # Two files may number their images differently, so an id decides only where no file name can.
        file_names = [name for name in (image, *others) if not name.isdigit()] if files else []
        numbers = [str(int(match[1])) for name in file_names if (match := _COCO_NUMBER.search(name))]
        fitting = {listed for name in file_names or [image] for listed in index.find(name)}
        fitting = fitting or labels.keys() & numbers
        if len(fitting) != 1:
            problem = f"fits {len(fitting)} images" if fitting else "is not"
            raise CaptionlabError(f"Image {image!r} {problem} in {path}, so its objects are unknown.")
        objects[image] = labels[fitting.pop()]
    return objects


def _read(path: Path) -> tuple[dict[str, str], dict[str, set[str]]]:
    """Each image's file name and its labels, by id."""
    try:
        content = json.loads(path.read_bytes(), object_hook=_without_outline)
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        files = {str(image["id"]): str(image["file_name"]) for image in content["images"] if "file_name" in image}
        labels: dict[str, set[str]] = {str(image["id"]): set() for image in content["images"]}
        for annotation in content["annotations"]:
            labels.setdefault(str(annotation["image_id"]), set()).add(names[annotation["category_id"]])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else "it is not JSON of that shape"
        raise CaptionlabError(
            f"{path} is not a COCO instances file, with images, categories and annotations: {cause}."
        ) from None
    return files, labels


def _without_outline(item: dict[str, Any]) -> dict[str, Any]:
    item.pop("segmentation", None)  # most of the file, and of its memory
    return item
