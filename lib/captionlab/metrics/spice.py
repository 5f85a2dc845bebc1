"""SPICE (Anderson et al., ECCV 2016): the F-score of the objects, attributes and relations a parser finds."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from captionlab.metrics.java import JavaError, JavaProcess, find_jar, java_version, time_limit

PARSER_JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
NEWEST_JAVA = 14  # the jar writes its scores with the JavaScript engine that Java 15 removed
START_SECONDS = 120.0
SECONDS_PER_IMAGE = 1.0


def spice(captions: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
    """Each image's SPICE (0-100), from tokenised text. It never downloads the parser."""
    jar = find_jar("spice", "spice-1.0.jar")
    version = java_version(time_limit(START_SECONDS))
    if version and version > NEWEST_JAVA:
        raise JavaError(
            f"SPICE needs Java 8 to {NEWEST_JAVA}, and this is Java {version}: "
            "install Java 11, for example with `conda install openjdk=11`."
        )
    if not all((jar.parent / "lib" / name).is_file() for name in PARSER_JARS):
        raise JavaError(
            "SPICE's CoreNLP models are not installed: "
            "get them with `python -m pycocoevalcap.spice.get_stanford_models`."
        )
    seconds = time_limit(START_SECONDS + SECONDS_PER_IMAGE * len(captions))
    items = [
        {"image_id": image, "test": caption, "refs": list(group)}
        for image, (caption, group) in enumerate(zip(captions, references, strict=True))
    ]
    with TemporaryDirectory() as folder:
        request, answer = Path(folder, "captions.json"), Path(folder, "scores.json")
        request.write_text(json.dumps(items), encoding="utf-8")
        arguments = [str(request), "-out", str(answer), "-subset", "-silent"]
        process = JavaProcess(["-Xmx8G", "-jar", jar.name, *arguments], jar.parent)
        try:
            process.finish(seconds)
        finally:
            process.stop()
        try:
            results = json.loads(answer.read_text(encoding="utf-8"))
            scores = {int(result["image_id"]): result["scores"]["All"]["f"] for result in results}
            # An F-score is undefined when the parser finds nothing, as in an empty caption.
            return 100 * np.nan_to_num([float(scores[image] or 0) for image in range(len(captions))])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise JavaError("Java ended without writing a score for every image.") from error
