import csv

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from captionlab.report.figures import use_style
from captionlab.report.tables import quoted, to_html, to_markdown
from captionlab.sheets import write_csv

HOSTILE = pd.DataFrame({"caption": ["=1+1", "<script>x</script>", "$a_b$ | c"], "score": [-1.26, np.nan, 0.456]})


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(HOSTILE, tmp_path / "table.csv")
    assert list(csv.reader((tmp_path / "table.csv").read_text().splitlines()))[1] == ["'=1+1", "-1.26"]


def test_text_stays_text_in_html_and_markdown():
    assert "<script>" not in to_html(HOSTILE, "<script>")
    assert to_markdown(HOSTILE).splitlines()[2:] == [
        "| =1+1 | -1.3 |",
        r"| \<script\>x\</script\> | – |",
        r"| \$a\_b\$ \| c | 0.46 |",
    ]


def width(text):
    use_style()
    figure = plt.figure()
    extent = figure.text(0, 0, text, fontsize=40).get_window_extent()
    plt.close(figure)
    return extent.width


def test_dollars_stay_text_and_arabic_letters_join_in_figures():
    assert width(r"$\notacommand$") > width(r"\notacommand")
    assert width("ببب") < 0.7 * 3 * width("ب")  # joined forms are far narrower than lone ones


def test_a_quoted_row_is_marked_and_its_dashes_explained():
    text = to_markdown(quoted("vimeta 1"))
    assert "| 39.1 | 24.6 | 15.0 | 9.2 | – | 33.1 | – | – | quoted from Osman" in text
    assert "not in our copy" in text
