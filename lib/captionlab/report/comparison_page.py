"""A comparison of systems as one HTML page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from captionlab.data.images import load_image
from captionlab.metrics.scoring import LOWER_IS_BETTER
from captionlab.metrics.systems import SystemComparison
from captionlab.metrics.texts import checked, one_caption
from captionlab.paths import replacing
from captionlab.progress import progress
from captionlab.report.comparison import tables

THUMBNAIL = 240  # pixels, on the longer side


def write_page(
    path: str | Path,
    result: SystemComparison,
    references: Mapping[Any, Sequence[str]] | None = None,
    photos: Mapping[Any, str | Path] | None = None,
) -> None:
    """The tables, and each image with its references and every system's captions, to sort and search."""
    environment = Environment(loader=PackageLoader("captionlab.report", ""), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("comparison_page.html").stream(
        names=list(result.runs),
        metrics=result.metrics,
        first_metric="CIDEr-D" if "CIDEr-D" in result.metrics else result.metrics[-1],
        tables=tables(result),
        data={"lowerIsBetter": LOWER_IS_BETTER, "images": _images(result, references, photos)},
    )
    with replacing(Path(path)) as temporary:
        page.dump(str(temporary), encoding="utf-8", errors="replace")


def _images(
    result: SystemComparison, references: Mapping[Any, Sequence[str]] | None, photos: Mapping[Any, str | Path] | None
) -> list[dict[str, Any]]:
    images = next(iter(result.evaluations.values()))[0].images
    systems = [_system(result, name, images) for name in result.runs]
    return [
        {
            "name": str(image),
            "photo": _thumbnail(photos[image]) if photos else None,
            "references": list(checked(image, references[image])) if references else [],
            "systems": [system[index] for system in systems],
        }
        for index, image in enumerate(progress(images, desc="Page", disable=None if photos else True))
    ]


def _system(result: SystemComparison, name: str, images: Sequence[Any]) -> list[dict[str, Any]]:
    """For each image, the system's caption from each run, and its mean score on each metric."""
    evaluations = result.evaluations[name]
    columns = [evaluation.by_image() for evaluation in evaluations]
    scores = np.mean([[run[metric] for metric in result.metrics] for run in columns], axis=0)  # [metrics, images]
    return [
        {
            "captions": [one_caption(image, run[image]) for run in result.runs[name]],
            "invented": [evaluation.invented.get(image, []) for evaluation in evaluations],
            "scores": image_scores,
        }
        for image, image_scores in zip(images, scores.T.round(2).tolist(), strict=True)
    ]


def _thumbnail(photo: str | Path) -> str:
    picture, file = load_image(photo), BytesIO()
    picture.thumbnail((THUMBNAIL, THUMBNAIL))
    picture.info.clear()  # a page is for sharing, so no comment of the photo's goes into it
    picture.save(file, "JPEG", quality=70)
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
