"""METEOR 1.5 (Denkowski and Lavie, 2014): word alignment that accepts stems, synonyms and paraphrases.

The jar takes long to load its paraphrase table, so one Java process serves every call.
"""

import math
import threading
from collections.abc import Sequence

import numpy as np

from captionlab.metrics.java import JavaError, JavaProcess, find_jar, time_limit, without_paths

SECONDS_PER_ANSWER = 90.0  # the first answer includes the start-up

_lock = threading.Lock()
_process: JavaProcess | None = None


def meteor(captions: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[float, np.ndarray]:
    """The corpus's METEOR and each image's (0-100), from tokenised text. The first is not their mean."""
    global _process
    seconds = time_limit(SECONDS_PER_ANSWER)
    with _lock:
        if _process is None or not _process.is_usable():
            jar = find_jar("meteor", "meteor-1.5.jar")
            _process = JavaProcess(["-Xmx2G", "-jar", jar.name, "-", "-", "-stdio", "-l", "en", "-norm"], jar.parent)
        try:
            for caption, group in zip(captions, references, strict=True):
                _process.send(_request("SCORE", *group, caption))
            counts = [_receive_numbers(_process, seconds) for _ in captions]
            _process.send(_request("EVAL", *(" ".join(map(str, numbers)) for numbers in counts)))
            *each, whole = (100 * _receive_numbers(_process, seconds)[0] for _ in range(len(captions) + 1))
        except BaseException:  # after Ctrl-C too, unread answers would go to the next call
            stop_meteor()
            raise
    return whole, np.array(each)


def stop_meteor() -> None:
    """Free Java's memory now, not at exit. The next call to `meteor` starts it again."""
    global _process
    if _process is not None:
        _process.stop()
        _process = None


def _request(*fields: str) -> str:
    return " ||| ".join(" ".join(field.replace("|||", " ").split()) for field in fields)


def _receive_numbers(process: JavaProcess, seconds: float) -> list[float]:
    line = process.receive(seconds)
    try:
        numbers = [float(number) for number in line.split()]
    except ValueError:
        numbers = []
    if not numbers or not all(map(math.isfinite, numbers)):
        raise JavaError(f"Java answered {without_paths(line)!r} instead of numbers.")
    return numbers
