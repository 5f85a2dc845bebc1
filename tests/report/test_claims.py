import numpy as np
import pandas as pd
import pytest

from captionlab.experiments.lab import Lab
from captionlab.report import page
from captionlab.sheets import read_csv

CLAIMS = """name,paper,claim,metric,reported,unit,margin
points,foundations,A,CIDEr-D,3,points,
percent,foundations,A,CIDEr-D,3,percent,
unreported,foundations,A,CIDEr-D,,points,
cheap,foundations,A,CIDEr-D,-0.2,points,3
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "claims.csv").write_text(CLAIMS)
    monkeypatch.setattr(page, "PROJECT", tmp_path)
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    return page.Page(Lab("smoke", "foundations"), "0_foundations/3_noise")


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("points", "smaller than claimed"),
        ("percent", "inconclusive"),
        ("unreported", "inconclusive"),
        ("cheap", "supported"),
    ],
)
def test_a_claim_is_judged_against_its_own_row(notebook, name, verdict):
    """The difference is 0 ± 2.48 points, which is 0 ± 4.97%."""
    a, b = ([{"CIDEr-D": np.full(5, score)} for score in seeds] for seeds in ((49, 50, 51), (50, 50, 50)))
    notebook.claim(name, a, b)
    assert read_csv(notebook.lab.folder / "claims.csv")["verdict"].tolist() == [verdict]


def test_a_table_is_also_filed_as_latex(notebook):
    notebook.table("Table 1", pd.DataFrame({"my_score": [1.26]}), "A note.", measured=False)
    assert r"  1.3 \\" in (notebook.lab.folder / "tables" / "foundations_table_1.tex").read_text()
