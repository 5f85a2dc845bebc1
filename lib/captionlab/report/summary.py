"""What a whole report adds up to: its claims, a leaderboard and the headline table."""

from pathlib import Path

import pandas as pd

from captionlab.experiments.lab import backbones_of
from captionlab.experiments.notebooks import NOTEBOOKS, papers_of
from captionlab.paths import PROJECT
from captionlab.report.tables import to_markdown
from captionlab.sheets import read_csv
from captionlab.storage import read_json

FINDINGS = {
    "supported": "What held",
    "contradicted": "What went the other way",
    "smaller than claimed": "What was smaller than claimed, if there at all",
    "inconclusive": "What could not be told from luck",
    "not tested": "What could not be tested",
}


def filed_claims(folder: Path) -> pd.DataFrame:
    """Every claim of `data/claims.csv`, in its order. One that no notebook has filed is not tested."""
    columns = ["claim", "measured", "low", "high", "seeds", "verdict", "covers_reported", "setting"]
    file = folder / "claims.csv"
    filed = read_csv(file)[columns] if file.exists() else pd.DataFrame(columns=columns)
    claims = pd.read_csv(PROJECT / "data" / "claims.csv").drop(columns="name").merge(filed, "left", on="claim")
    claims = claims.astype({"measured": float, "low": float, "high": float, "seeds": "Int64"})
    return claims.fillna({"verdict": "not tested", "seeds": 0})


def leaderboard(folder: Path) -> pd.DataFrame:
    """One row for each system and data set, the best first."""
    rows = []
    for name, paper in pd.read_csv(folder / "runs.csv").drop_duplicates("run")[["run", "paper"]].to_numpy():
        run = read_json(_run_folder(folder, name) / "run.json")
        if run["split"] == "test":
            titles = backbones_of(_run_folder(folder, name))
            features = ", ".join(titles + ["SSD"] * ("attributes" in run["settings"])) or "names and boxes"
            names = {"dataset": run["dataset"], "system": run["system"], "paper": paper, "features": features}
            costs = {"parameters, M": run["parameters"] / 1e6, "minutes": run["minutes"]}
            rows.append({**names, **costs, **{metric: run["scores"][metric] for metric in ("BLEU-4", "CIDEr-D")}})
    seeds = pd.DataFrame(rows).groupby(["dataset", "system", "paper", "features"])
    board = seeds.mean().assign(seeds=seeds.size()).reset_index()
    return board.sort_values(["dataset", "CIDEr-D"], ascending=[True, False], ignore_index=True)


def _run_folder(folder: Path, name: str) -> Path:
    return (PROJECT / "reports" / "recorded" if folder.name == "recorded" else folder) / "runs" / name


def headline(folder: Path) -> str:
    """Each paper's full model and ours, on each data set that it was scored on, as Markdown."""
    board, claims = leaderboard(folder), filed_claims(folder)
    full = board[(board["system"] == board["paper"].replace("synthesis", "captionlab"))]
    full = full[~full["dataset"].str.startswith("reposition")]
    order = papers_of(sorted(NOTEBOOKS.glob("[0-9]*/[0-9]*.ipynb")))
    full = full[full["paper"].isin(order)]  # a deleted paper's runs are still listed
    full = full.sort_values("paper", key=lambda papers: papers.map(order.index), kind="stable")
    counts = {
        paper: ", ".join(f"{count} {verdict}" for verdict in FINDINGS if (count := (own == verdict).sum()))
        for paper, own in claims.groupby("paper")["verdict"]
    }
    table = full[["system", "dataset", "features", "BLEU-4", "CIDEr-D", "seeds"]]
    return to_markdown(table.assign(claims=full["paper"].map(counts).fillna("").mask(full["paper"].duplicated(), "")))
