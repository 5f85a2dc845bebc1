"""Time extraction, training, decoding and scoring, small and large: `make bench`, on an otherwise idle machine.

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


def _measured(case: Callable[..., dict[str, Any]], arguments: tuple) -> dict[str, Any]:
    row = case(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return {**row, "peak MB": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)}


def main(chosen: list[str]) -> None:
    from captionlab.errors import check_choice

    for section in chosen:
        check_choice("section", section, cases.SECTIONS)
    for section in chosen or cases.SECTIONS:
        case, settings = cases.SECTIONS[section]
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
