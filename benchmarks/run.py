"""Time extraction, training, decoding, scoring and whole commands, small and large: `make bench`, on an idle machine.

Each case runs in a process of its own, so that its peak memory is its own. Name sections to run only those:
`python benchmarks/run.py models scoring`. Inputs are made up, so no data set is needed.
"""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cases
import commands


def _sections() -> dict[str, tuple[Callable[..., cases.Row], list[tuple]]]:
    from captionlab import models, pretrained

    sized = [("score", 100), ("score", 40_000), ("train", 50), ("train", 500)]
    return {
        "machine": (cases.matrix_product, [("float32",), ("bfloat16",)]),
        "extraction": (cases.extraction, [("resnet50",), ("dinov2",), ("dinov2_base",), ("detr",)]),
        "models": (cases.model, [(name, size) for name in models.NAMES for size in ("small", "large")]),
        "tricks": (cases.trick, [("up_down", trick) for trick in ("linear", "dropout", "attention", "cross_entropy")]),
        "scoring": (cases.scoring, [(100,), (1000,), (5000,)]),
        "store": (cases.store, [(8000,), (123_287,)]),
        "caption": (commands.caption, [(name,) for name in pretrained.NAMES]),
        "commands": (commands.other, [("--help",), ("reproduce --dry-run",), *sized]),
    }


def _measured(case: Callable[..., dict[str, Any]], arguments: tuple) -> dict[str, Any]:
    row = case(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return {**row, "peak MB": round(peak * unit / 1e6)}


def main(chosen: list[str]) -> None:
    from captionlab.errors import check_choice

    sections = _sections()
    for section in chosen:
        check_choice("section", section, sections)
    for section in chosen or sections:
        case, settings = sections[section]
        print(f"\n## {section}\n")
        for index, arguments in enumerate(settings):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                row = pool.submit(_measured, case, arguments).result()
            if index == 0:
                print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
            cells = (f"{value:.3g}" if isinstance(value, float) and value < 100 else value for value in row.values())
            print("| " + " | ".join(f"{cell:,.0f}" if isinstance(cell, float | int) else cell for cell in cells) + " |")


if __name__ == "__main__":
    main(sys.argv[1:])
