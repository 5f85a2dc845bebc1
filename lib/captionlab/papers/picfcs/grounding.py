"""Graphs from a detector's boxes: for a new photo, and for training captions that nobody has tied to boxes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from captionlab.data.datasets.mixing import recaption
from captionlab.data.graphs import WHOLE, Graph, enclosing
from captionlab.data.records import Box, Caption, Dataset, Photo, Phrase
from captionlab.data.text.tokens import spelled_words
from captionlab.papers.picfcs.parsing import find_phrases
from captionlab.vision.detections import Detections

_LOWER_HALF: Box = (0.0, 0.5, 1.0, 1.0)
_GROUND: Box = (0.0, 0.7, 1.0, 1.0)
_BACKGROUND: Box = (0.0, 0.0, 1.0, 0.3)


def automatic_graph(detected: Detections, objects: int = 1, attributes: int = 1, scene: bool = True) -> Graph:
    """The most prominent objects in a chain of relations.

    `scene` is for real photos. Others of the first object's kind and of like size join it, as in "two dogs", and
    it is also related to its setting, for which the lower half of the photo stands.
    """
    detected = _grouped(detected) if scene and detected else detected
    boxes = {f"object {rank + 1}": box for rank, (_, box) in enumerate(detected[:objects])} or {"object 1": WHOLE}
    relations, described = list(pairwise(boxes)), dict.fromkeys(boxes, attributes)
    if scene:
        boxes["setting"] = _LOWER_HALF
        relations.append(("object 1", "setting"))
    return Graph(boxes, described, relations)


def _grouped(detected: Detections) -> Detections:
    kind, first = detected[0]
    alike = [box for label, box in detected if label == kind and _area(box) > 0.35 * _area(first)]
    return [(kind, enclosing(alike)), *((label, box) for label, box in detected if box not in alike)]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def sampled_graph(detected: Detections, rng: Random, scene: bool = True) -> Graph:
    """One to three objects in a random order, with up to two attributes each.

    With `scene`, the ground, the background and the whole photo can be chosen too, though never first.
    """
    largest = [box for _, box in detected[:4]] or [WHOLE]
    first = largest.pop(rng.randrange(len(largest)))
    others = [*largest, *([WHOLE, _GROUND, _BACKGROUND] if scene else [])]
    chosen = [first, *rng.sample(others, min(len(others), rng.choice((0, 1, 1, 2))))]
    boxes = {f"object {rank + 1}": box for rank, box in enumerate(chosen)}
    return Graph(boxes, {name: rng.choice((0, 0, 1, 2)) for name in boxes}, list(pairwise(boxes)))


def label_names(captions: Sequence[Sequence[str]], labels: Sequence[set[int]]) -> dict[str, int]:
    """The words that name each label, learned from captions and the labels detected in their photos.

    For each label, words are taken one by one. The next is the one that marks the greatest share of that label's
    remaining captions, less four times its share of the others. So "dog" and "puppy" are taken, and "brown", whose
    captions they cover already, is not. It works in any language, and needs no list of synonyms.
    """
    sets = [set(words) for words in captions]
    uses = Counter(word for words in sets for word in words)
    by_label = defaultdict(list)
    for words, in_photo in zip(sets, labels, strict=True):
        for label in in_photo:
            by_label[label].append(words)
    offers = []
    for label, left in by_label.items():
        total, with_label = len(left), Counter(word for words in left for word in words)
        cost = {
            word: 4 * (uses[word] - count) / max(1, len(sets) - total)
            for word, count in with_label.items()
            if count >= 3 and 2 * count >= uses[word] and 2 * uses[word] <= len(sets)
        }
        while cost:
            gain, word = max((with_label[word] / total - cost[word], word) for word in cost)
            if gain < 0.01:
                break
            offers.append((gain, word, label))
            with_label.subtract(other for words in left if word in words for other in words)
            left = [words for words in left if word not in words]
    return {word: label for _, word, label in sorted(offers)}


def ground(data: Dataset, detections: Sequence[Detections]) -> Dataset:
    """Give phrases to the captions that have none. `detections` are those of `data.photos`, in order.

    Where people have boxed the photo's other captions, a caption takes their boxes for the words that it shares.
    """
    detected = {photo.name: objects for photo, objects in zip(data.photos, detections, strict=True)}
    examples = [(text, photo.name) for photo in data.train for text in photo.references]
    names = label_names(
        [spelled_words(text, data.language) for text, _ in examples],
        [{label for label, _ in detected[name]} for _, name in examples],
    )

    def grounded(caption: Caption, objects: Detections) -> Caption:
        phrases, unused = [], list(objects)
        for words in find_phrases(spelled_words(caption.text, data.language), names):
            match = next((one for one in unused if one[0] == names[words[-1]]), None)
            unused = [one for one in unused if one is not match]
            phrases.append(Phrase(" ".join(words), (match[1],) if match else ()))
        return replace(caption, phrases=tuple(phrases))

    def captions(photo: Photo) -> list[Caption]:
        marked = (phrase for caption in photo.captions for phrase in caption.phrases)
        boxed = {word: phrase.boxes for phrase in marked for word in spelled_words(phrase.text, data.language)[-1:]}
        return [
            one
            if one.phrases
            else _borrowing(one, boxed, data.language)
            if boxed
            else grounded(one, detected[photo.name])
            for one in photo.captions
        ]

    return recaption(data, data.name, captions)


def _borrowing(caption: Caption, boxed: dict[str, tuple[Box, ...]], language: str) -> Caption:
    phrases = find_phrases(spelled_words(caption.text, language), boxed)
    return replace(caption, phrases=tuple(Phrase(" ".join(words), boxed[words[-1]]) for words in phrases))
