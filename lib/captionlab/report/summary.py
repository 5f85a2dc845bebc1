"""A report's front page, written from its claims and its manifest."""

from pathlib import Path

import pandas as pd

from captionlab.report.tables import escape_markdown, to_markdown


def write_summary(folder: Path) -> None:
    lines = [f"# Results: {folder.name}", "", "The notebooks write this folder. Do not edit it by hand.", ""]
    claims = pd.read_csv(folder / "claims.csv") if (folder / "claims.csv").exists() else pd.DataFrame(columns=["paper"])
    manifest = pd.read_csv(folder / "manifest.csv").sort_values(["notebook", "item"])
    for paper, items in manifest.groupby("paper", sort=False):
        lines += [f"## {paper}", ""]
        if len(own := claims[claims["paper"] == paper]):
            lines += [escape_markdown(" ".join(own["setting"].unique())), ""]
            lines += [to_markdown(own.drop(columns=["paper", "setting"]))]
        for notebook, made in items.groupby("notebook"):
            links = (f"[{row.item}]({str(row.file).replace('.csv', '.md')})" for row in made.itertuples())
            lines.append(f"- [{Path(str(notebook)).stem}]({notebook}): {', '.join(links)}")
        lines.append("")
    (folder / "README.md").write_text("\n".join(lines), encoding="utf-8")
