"""Mean average precision of boxes, by the COCO tool."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def mean_average_precision(detected: Sequence[Sequence[list]], truth: Sequence[Sequence[list]]) -> dict[str, float]:
    """On the 0-100 scale, over the labels that occur in `truth`.

    Each photo has boxes (left, top, right, bottom) and labels, and in `detected` scores too.
    """
    with redirect_stdout(StringIO()):
        evaluation = COCOeval(_as_coco(truth), _as_coco(detected), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = evaluation.params.areaRng[:1], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"]  # [overlap thresholds, recalls, labels, 1, 1]
    return {"mAP at 0.5": 100 * float(precision[0].mean()), "mAP at 0.5-0.95": 100 * float(precision.mean())}


def _as_coco(photos: Sequence[Sequence[list]]) -> COCO:
    boxes: list[dict] = []
    for photo, parts in enumerate(photos):
        for (left, top, right, bottom), label, *score in zip(*parts, strict=True):
            box = [left, top, right - left, bottom - top]
            fields = {
                "image_id": photo,
                "category_id": label,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            boxes.append({"id": len(boxes) + 1, **fields, "score": score[0] if score else 1})
    coco = COCO()
    coco.dataset = {
        "images": [{"id": photo} for photo in range(len(photos))],
        "categories": [{"id": label} for label in sorted({box["category_id"] for box in boxes})],
        "annotations": boxes,
    }
    coco.createIndex()
    return coco
