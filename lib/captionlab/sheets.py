"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from captionlab.paths import cache_root, replacing


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """With a quote before any text that a spreadsheet would run as a formula."""

    def inert(value: Any) -> Any:
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return round(value, 4) if isinstance(value, float) else value

    with replacing(path) as temporary:
        table.rename(columns=inert).map(inert).to_csv(temporary, index=False)


def upsert(path: Path, row: dict[str, Any], column: str) -> None:
    """Add a row to a report's index, in place of any that has the same paper and the same value in `column`."""
    with FileLock(cache_root() / "reports.lock"):
        rows = pd.read_csv(path).to_dict("records") if path.exists() else []
        keyed = {(one["paper"], one[column]): one for one in [*rows, row]}
        write_csv(pd.DataFrame([keyed[key] for key in sorted(keyed)]), path)
