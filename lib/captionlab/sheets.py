"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from captionlab.data.formulas import as_text, from_text
from captionlab.paths import cache_root, replacing


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """With a quote before any text that a spreadsheet would run as a formula."""

    def inert(value: Any) -> Any:
        if isinstance(value, str):
            return as_text(value)
        return round(value, 4) if isinstance(value, float) else value

    with replacing(path) as temporary:
        table.rename(columns=inert).map(inert).to_csv(temporary, index=False)


def read_csv(path: Path) -> pd.DataFrame:
    """The table that `write_csv` was given. Only an empty cell is missing: "None" and "NA" are text."""

    def original(value: Any) -> Any:
        return from_text(value) if isinstance(value, str) else value

    return pd.read_csv(path, keep_default_na=False, na_values=[""]).rename(columns=original).map(original)


def upsert(path: Path, row: dict[str, Any], column: str) -> None:
    """Add a row to a report's index, in place of any that has the same paper and the same value in `column`."""
    with FileLock(cache_root() / "reports.lock"):
        rows = read_csv(path).to_dict("records") if path.exists() else []
        keyed = {(one["paper"], one[column]): one for one in [*rows, row]}
        write_csv(pd.DataFrame([keyed[key] for key in sorted(keyed)]), path)
