import numpy as np
import pandas as pd

from captionlab.report.forest import forest_plot
from captionlab.report.render import Rendered
from captionlab.report.summary import filed_claims

CLAIMS = pd.DataFrame(
    [
        ["one", "Boxes help", "CIDEr-D", "percent", 15, 1, -2, 4, 3, "smaller than claimed"],
        ["one", "Sorting helps", "BLEU-4", "points", np.nan, 1, np.nan, np.nan, 1, "inconclusive"],
        ["two", "Graphs help", "CIDEr-D", "points", np.nan, 27, 22, 33, 3, "supported"],
        ["two", "Styles help", "CIDEr-D", "points", 2, -8, -11, -5, 3, "contradicted"],
        ["two", "People agree", "votes", "percent", 88, np.nan, np.nan, np.nan, 0, "not tested"],
    ],
    columns=["paper", "claim", "metric", "unit", "reported", "measured", "low", "high", "seeds", "verdict"],
)


def words(texts):
    return [" ".join(text.get_text().split()) for text in texts]


def test_an_axis_has_one_metric_and_unit_and_each_row_its_claim_and_verdict_in_words():
    figure = Rendered(forest_plot(CLAIMS, {"one": "First"})).figure
    assert {axes.get_xlabel(): (words(axes.get_yticklabels()), words(axes.texts)) for axes in figure.axes} == {
        "change in CIDEr-D, points": (["two: Graphs help", "two: Styles help"], ["supported", "contradicted"]),
        "change in CIDEr-D, %": (["First: Boxes help"], ["smaller than claimed"]),
        "change in BLEU-4, points": (["First: Sorting helps"], ["inconclusive (one seed)"]),
    }
    assert list(figure.axes[0].lines[0].get_xdata()) == [22, 33]


def test_no_two_of_the_papers_claims_overlap(tmp_path):
    claims = filed_claims(tmp_path).assign(measured=1.0, low=-1.0, high=2.0, verdict="smaller than claimed")
    figure = Rendered(forest_plot(claims, {"geometric": "Geometric attention"})).figure
    figure.draw_without_rendering()
    texts = [text for axes in figure.axes for text in (*axes.get_yticklabels(), *axes.texts, axes.xaxis.label)]
    rooms = [text.get_window_extent() for text in texts]
    assert [room.count_overlaps(rooms) for room in rooms] == [1] * len(rooms)


def test_a_report_without_claims_says_so(tmp_path):
    figure = Rendered(forest_plot(filed_claims(tmp_path), {})).figure
    assert words(figure.texts)[0].startswith("No claim has been tested")
