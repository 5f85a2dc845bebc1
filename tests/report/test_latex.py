import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from captionlab.metrics import compare_systems
from captionlab.paths import PROJECT
from captionlab.report import comparison
from captionlab.report.tables import to_latex
from captionlab.sheets import read_csv

TEXTS = [r"\input{secret} 100% & #1", "$a_b^c$ ~ {x} <y> | z", "[2cm] *star* a--b", "Größe in Łódź", "one\n\ntwo\x00"]
SCRIPTS = ["كلبان 2 يركضان.", "собака and כלב", "λ ≥ 1 ☺"]


def table_of(texts):
    return to_latex(pd.DataFrame({"the_caption": texts, "score": 1.0}), "Table_1", "A 5% note.")


def test_cells_are_rounded_as_shown_and_escaped():
    table = pd.DataFrame({"a_b": ["50% & $1", "x"], "score": [-1.26, np.nan], "why a dash": ["", "SPICE: no Java."]})
    lines = [line.strip() for line in to_latex(table, "Table 1").splitlines()]
    rows = lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")]
    assert rows == [r"a\_b & score \\", r"\midrule", r"50\% \& \$1 & $-1.3$ \\", r"x & -- \\"]
    assert r"-- SPICE: no Java.\par" in lines


def compiled(engine, fragments, folder, follow_comments=True):
    """The text of the PDF and TeX's log, for a document that has the preamble that the fragments ask for."""
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"{engine} or pdftotext is not on the PATH")
    asked = dict.fromkeys(re.findall(r"^%   (.*)", "".join(fragments), re.MULTILINE))
    preamble = [r"\usepackage{lmodern}", *asked] if follow_comments else [r"\usepackage{booktabs}"]
    body = (fragment + r"\clearpage" for fragment in fragments)
    lines = [r"\documentclass{article}", *preamble, r"\begin{document}", *body, r"\end{document}"]
    (folder / "tables.tex").write_text("\n".join(lines), encoding="utf-8")
    done = subprocess.run([engine, "-interaction=batchmode", "-halt-on-error", "tables.tex"], cwd=folder, timeout=300)
    log = (folder / "tables.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    return subprocess.check_output(["pdftotext", "-layout", "tables.pdf", "-"], cwd=folder, encoding="utf-8"), log


@pytest.mark.slow
def test_pdflatex_prints_users_text_as_it_is(tmp_path):
    references = {1: ["a dog runs"], 2: ["a cat naps"]}
    result = compare_systems({"my_model": {1: "a dog", 2: "a cat"}, "50%": {1: "a", 2: "cat"}}, references)
    text, _ = compiled("pdflatex", [table_of(TEXTS), comparison.to_latex(result)], tmp_path)
    for expected in (*TEXTS[:4], "one two", "Table_1", "A 5% note.", "my_model", "50%"):
        assert expected in " ".join(text.split())


@pytest.mark.slow
def test_booktabs_alone_is_enough_to_compile_any_script(tmp_path):
    text, _ = compiled("pdflatex", [table_of([*TEXTS[:3], *SCRIPTS, "一只狗", "สุนัข"])], tmp_path, follow_comments=False)
    assert "[arabic script: use LuaLaTeX]" in text


@pytest.mark.slow
def test_lualatex_sets_other_scripts_and_every_recorded_table(tmp_path):
    files = sorted((PROJECT / "reports" / "recorded" / "tables").glob("*.csv"))
    fragments = [to_latex(read_csv(file), file.stem) for file in files]
    text, log = compiled("lualatex", [table_of(TEXTS + SCRIPTS), *fragments], tmp_path)
    for expected in (*TEXTS[:4], "собака and", *(file.stem for file in files)):
        assert expected in text
    assert not re.findall(r"Missing character.*|Float too large.*", log)
