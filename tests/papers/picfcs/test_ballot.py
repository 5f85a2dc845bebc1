import pytest

from captionlab.data.samples import open_photos
from captionlab.errors import CaptionlabError
from captionlab.papers.picfcs.ballot import tally, write_ballot

CAPTIONS = {"plain": [f"a <script> {n}" for n in range(5)], "sweet": [f"a dream {n}" for n in range(5)]}


def test_a_blind_ballot_is_empty_until_someone_votes(tmp_path):
    folder = write_ballot(tmp_path, open_photos(), CAPTIONS)
    page = (folder / "ballot.html").read_text()
    assert "<script>" not in page and "sweet" not in page
    assert tally(folder) == {"plain": 0, "sweet": 0}

    letters = ["ab"[page.index(f"dream {n}") > page.index(f"script&gt; {n}")] for n in range(5)]
    assert set(letters) == {"a", "b"}
    rows = "".join(f"{n + 1};{letter}\r\n" for n, letter in enumerate(letters[:4]))
    (folder / "sheet.csv").write_text(f"\ufeffPhoto;Choice\r\n{rows}5;\r\n", encoding="utf-8")
    assert tally(write_ballot(tmp_path, open_photos(), CAPTIONS)) == {"plain": 0, "sweet": 4}
    assert sum(tally(write_ballot(tmp_path, open_photos(), {**CAPTIONS, "sweet": ["new"] * 5})).values()) == 0


@pytest.mark.parametrize("rows", ["1,C", "9,A", "1,A\n1,B"])
def test_a_spoilt_sheet_is_named(tmp_path, rows):
    folder = write_ballot(tmp_path, open_photos(), CAPTIONS)
    (folder / "mine.csv").write_text(f"photo,choice\n{rows}\n")
    with pytest.raises(CaptionlabError, match=r"mine\.csv: line \d needs"):
        tally(folder)
