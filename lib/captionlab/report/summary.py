"""What a whole report adds up to: its claims, a leaderboard, the headline table and the front page."""

from pathlib import Path

import pandas as pd

from captionlab.experiments.notebooks import NOTEBOOKS, paper_of, papers_of
from captionlab.experiments.settings import Features
from captionlab.model_folder import find_extractors
from captionlab.paths import PROJECT, REPORT_NOTICE, replacing
from captionlab.report.tables import escape_markdown, to_markdown
from captionlab.sheets import read_csv
from captionlab.storage import read_json

_FINDINGS = {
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
            titles = [one.title for one in find_extractors(Features(**run["settings"]["features"])).values()]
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
        paper: ", ".join(f"{count} {verdict}" for verdict in _FINDINGS if (count := (own == verdict).sum()))
        for paper, own in claims.groupby("paper")["verdict"]
    }
    table = full[["system", "dataset", "features", "BLEU-4", "CIDEr-D", "seeds"]]
    return to_markdown(table.assign(claims=full["paper"].map(counts).fillna("").mask(full["paper"].duplicated(), "")))


def write_summary(folder: Path) -> None:
    file = folder / "manifest.csv"  # not there until some notebook files a table or a figure
    manifest = read_csv(file) if file.exists() else pd.DataFrame(columns=["paper", "item", "notebook", "file"])
    manifest = manifest.sort_values(["notebook", "item"])
    executed = sorted(folder.glob("notebooks/*/*.ipynb"))
    claims = filed_claims(folder)
    claims = claims[claims["paper"].isin([*manifest["paper"], *papers_of(executed)])]
    lines = [f"# Results: {folder.name}", "", REPORT_NOTICE, ""]
    lines += ["Every verdict is on this data with these backbones, which are named [below](#data-and-backbones).", ""]
    for verdict, title in _FINDINGS.items():
        if len(own := claims[claims["verdict"] == verdict]):
            lines += [f"## {title}", "", *(f"- {_sentence(claim)}" for claim in own.to_dict("records")), ""]
    if forest := manifest.query("item == 'Forest plot'")["file"].tolist():
        lines += [f"![Each claim's effect and interval]({forest[0]})", ""]
    lines += ["## Data and backbones", ""]
    for paper, settings in claims.dropna(subset="setting").groupby("paper", sort=False)["setting"]:
        lines.append(f"- `{paper}`: {escape_markdown(' '.join(settings.unique()))}")
    for paper in papers_of(executed):
        lines += ["", f"## Notebooks: {paper}", ""]
        for notebook in (one.relative_to(folder) for one in executed if paper_of(one) == paper):
            made = manifest[manifest["notebook"] == notebook.as_posix()]
            links = ", ".join(f"[{row.item}]({str(row.file).replace('.csv', '.md')})" for row in made.itertuples())
            lines.append(f"- [{notebook.stem}]({notebook.as_posix()}){': ' * bool(links)}{links}")
    with replacing(folder / "README.md") as temporary:
        temporary.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _sentence(claim: dict) -> str:
    text = f"`{claim['paper']}`: {escape_markdown(claim['claim'])}."
    if pd.notna(claim["measured"]):
        span = f"{claim['low']:+.1f} to {claim['high']:+.1f}" if pd.notna(claim["low"]) else "no interval"
        unit, seeds = "%" * (claim["unit"] == "percent"), f"{claim['seeds']} seed{'s' * (claim['seeds'] != 1)}"
        text += f" {claim['metric']} {claim['measured']:+.1f}{unit} ({span}; {seeds})."
    return text + (
        f" The reported {claim['reported']:+g} is **outside** the interval." * (claim["covers_reported"] == "no")
    )
