"""A detector for the drawn scenes that needs no weights: find patches of colour, and name them by outline."""

import numpy as np
from scipy import ndimage

from captionlab.data.scenes.drawing import stencil
from captionlab.data.scenes.layout import KINDS

LABELS: tuple[str, ...] = KINDS
MIN_CONTRAST = 40  # of 255, between an object and the background, in at least one channel
MIN_AREA = 40  # pixels; smaller patches are specks


def find_blobs(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boxes [n, 4], indices into LABELS [n] and confidences [n] for one uint8 picture [height, width, 3].

    Blobs come in scan order. The confidence is the intersection over union of a blob and the template
    that fits it best. On a real photo the answers are well formed but mean nothing.
    """
    height, width = pixels.shape[:2]
    background = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    patches, _ = ndimage.label(np.abs(pixels - background).max(axis=-1) > MIN_CONTRAST)  # [height, width]
    boxes, matches = [], []
    for number, (rows, columns) in enumerate(ndimage.find_objects(patches), start=1):
        mask = patches[rows, columns] == number
        if mask.sum() >= MIN_AREA:
            boxes.append((columns.start, rows.start, columns.stop, rows.stop))
            matches.append([_match(mask, kind) for kind in LABELS])
    fractions = np.reshape(boxes, (-1, 4)) / (width, height, width, height)
    scores = np.reshape(matches, (-1, len(LABELS)))  # [n, kinds]
    return fractions.astype(np.float32), scores.argmax(axis=1), scores.max(axis=1).astype(np.float32)


def _match(mask: np.ndarray, kind: str) -> float:
    template = np.asarray(stencil(kind, mask.shape[1], mask.shape[0])) > 127
    return float((mask & template).sum() / (mask | template).sum())
