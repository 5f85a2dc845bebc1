"""`captionlab compare` from start to exit, beside sacreBLEU's paired bootstrap: `python benchmarks/comparing.py`.

sacreBLEU is no dependency of ours. Its row appears if it is installed. The captions are made up.
"""

import json
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

from cases import made_up_text

from captionlab.metrics.intervals import RESAMPLES

IMAGES, REFERENCES, REPEATS = 5000, 5, 5


def _cpu_seconds(command: list) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _write_captions() -> None:
    """The same text for both tools: JSON for ours, and a line an image for sacreBLEU."""
    texts = {name: [made_up_text() for _ in range(IMAGES)] for name in ("a", "b", *range(REFERENCES))}
    for name, lines in texts.items():
        Path(f"{name}.txt").write_text("\n".join(lines) + "\n")
    references = list(zip(*(texts[number] for number in range(REFERENCES)), strict=True))
    for name, captions in {"a": texts["a"], "b": texts["b"], "references": references}.items():
        Path(f"{name}.json").write_text(json.dumps({f"{image}.jpg": text for image, text in enumerate(captions)}))


def main() -> None:
    ours = [Path(sys.executable).with_name("captionlab"), "compare", "a.json", "b.json", "--references=references.json"]
    ours.append("--language=en")  # the made-up words are in no language
    commands = {"`captionlab compare`": ours, "`captionlab compare --metrics bleu`": [*ours, "--metrics=bleu"]}
    if find_spec("sacrebleu"):
        files = [*(f"{number}.txt" for number in range(REFERENCES)), "--input", "a.txt", "b.txt"]
        options = ["--metrics", "bleu", "--paired-bs", "--paired-bs-n", str(RESAMPLES), "--format", "text"]
        commands["`sacrebleu --paired-bs`"] = [sys.executable, "-m", "sacrebleu", *files, *options]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_captions()
        rounds = [[_cpu_seconds(command) for command in commands.values()] for _ in range(REPEATS)]  # side by side
    print(f"| Two systems, {IMAGES:,} images | CPU seconds, least of {REPEATS} |\n|---|---|")
    for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {min(seconds):.2f} |")


if __name__ == "__main__":
    main()
