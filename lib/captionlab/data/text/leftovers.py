"""Signs that captions were saved before they were turned back into plain text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_MARKER = re.compile(
    r"</?(?:s|start|end|sos|bos|eos|pad)>|\[(?:cls|sep|pad|start|end)\]|<\|\w+\|>|\b(?:start|end)seq\b", re.IGNORECASE
)


def marker_doubts(kind: str, texts: Iterable[str]) -> list[str]:
    """A warning's text if captions hold a model's start or end markers."""
    texts = list(texts)
    suspects = (text for text in texts if "<" in text or "[" in text or "seq" in text)  # far quicker than the search
    markers = [marker[0] for text in suspects if (marker := _MARKER.search(text))]
    if not markers:
        return []
    count = f"{len(markers):,} of {len(texts):,} {kind}"
    return [f"{count} hold a marker such as {markers[0]}, which counts as a word. Remove the markers."]


def leftover_doubts(predictions: Mapping[Any, Any], references: Iterable[str]) -> list[str]:
    """Warnings' texts for markers and for empty captions. A prediction is a caption, or a list that holds one."""
    captions, references = {image: "".join(caption) for image, caption in predictions.items()}, list(references)
    doubts = marker_doubts("predictions", captions.values()) + marker_doubts("references", references)
    if empty := [image for image, caption in captions.items() if not any(map(str.isalnum, caption))]:
        doubts.append(f"{len(empty):,} of {len(captions):,} predictions are empty, such as that of {empty[0]!r}.")
    if count := sum(not text.strip() for text in references):
        doubts.append(f"{count:,} of {len(references):,} references are empty. They count, as in the COCO tool.")
    return doubts
