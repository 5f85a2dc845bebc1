import math
import os
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest

from captionlab.errors import CaptionlabError
from captionlab.papers.picfcs.search_logs import User, generated_users, read_sogou
from captionlab.papers.picfcs.user_profile import Stfiwf, UserProfile, UserVectors, style_for, why_no_doc2vec
from captionlab.paths import PROJECT

needs_gensim = pytest.mark.skipif(bool(why_no_doc2vec()), reason="gensim is not installed")


def test_stfiwf_is_equation_14():
    counts, labels = np.array([[4, 1, 0], [1, 2, 0], [1, 0, 3], [0, 1, 1]]), [1, 1, 2, 2]
    shares = [[5 / 8, 1 / 6], [3 / 8, 1 / 6], [0, 4 / 6]]
    spreads = [math.sqrt(math.sqrt(sum((p - sum(own) / 2) ** 2 for p in own)) / sum(own)) for own in shares]
    weights = np.sqrt(counts) * np.log(8 / np.array([4, 4, 3])) * spreads
    expected = weights / np.linalg.norm(weights, axis=1, keepdims=True)
    assert Stfiwf().fit_transform(counts, labels).toarray() == pytest.approx(expected)


def test_the_sogou_format_is_read_and_a_bad_line_is_named(tmp_path):
    file = tmp_path / "logs"
    file.write_bytes("A1\t1\t0\t4\t天气 预报\t游戏\r\n\r\n".encode("gb18030"))
    users = [User("A1", {"age": 1, "gender": 0, "education": 4}, ("天气 预报", "游戏"))]
    assert read_sogou(file) == users
    file.write_text("A1\t1\t0\t4\tweather\nB\t9\t1\t1\tx\n")
    with pytest.raises(CaptionlabError, match="line 2 needs"):
        read_sogou(file)


@pytest.mark.parametrize("doc2vec", [False, pytest.param(True, marks=needs_gensim)])
def test_planted_traits_are_found_and_a_named_style_wins(doc2vec, monkeypatch):
    if not doc2vec:
        monkeypatch.setitem(sys.modules, "gensim", None)
    users = generated_users(260)
    unknown = [User("unknown", dict.fromkeys(users[0].traits, 0), user.queries) for user in users[:20]]
    profile, unseen = UserProfile(users[:200] + unknown, doc2vec=doc2vec), users[200:]
    guessed = profile.traits([user.queries for user in unseen])
    for trait in users[0].traits:
        assert np.mean([own[trait] == user.traits[trait] for own, user in zip(guessed, unseen, strict=True)]) > 0.7
    assert np.mean([profile.style(user.queries) == style_for(user.traits) for user in unseen[:20]]) > 0.7
    assert {profile.style(user.queries, "romantic") for user in unseen} == {"romantic"}


def test_doc2vec_without_gensim_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(CaptionlabError, match=r"Doc2vec needs gensim.*conda") as refusal:
        UserProfile(generated_users(20))
    assert str(refusal.value) == why_no_doc2vec()


@needs_gensim
def test_a_vector_is_nearest_to_the_one_that_gensim_trained_for_that_user():
    queries = [user.queries for user in generated_users(100)]
    vectors = UserVectors(queries, 32)
    nearest = [vectors.model.dv.similar_by_vector(vector, 1)[0][0] for vector in vectors(queries)]
    assert np.mean(np.array(nearest) == np.arange(100)) > 0.9
    assert not vectors([["unheard"]]).any()


@needs_gensim
def test_a_user_has_one_vector_in_every_call_and_process():
    program = """
from captionlab.papers.picfcs.search_logs import generated_users
from captionlab.papers.picfcs.user_profile import UserVectors
users = generated_users(100)
for vector in UserVectors([user.queries for user in users], 32)([users[0].queries, users[1].queries, users[0].queries]):
    print(vector.tolist())
"""
    command = [sys.executable, "-c", program]
    one, other = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    first, second, first_again = one.splitlines()
    assert one == other and first == first_again != second


@pytest.mark.slow
@pytest.mark.parametrize("gensim", [False, pytest.param(True, marks=needs_gensim)])
def test_the_notebook_files_its_table_and_figure_with_or_without_gensim(gensim, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    if not gensim:
        monkeypatch.setitem(sys.modules, "gensim", None)
    cells = nbformat.read(PROJECT / "notebooks/4_picfcs/3_profile.ipynb", 4).cells
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})
    table = pd.read_csv(tmp_path / "demo/tables/picfcs_profiles.csv").set_index("features")
    assert (table.loc["S-TFIWF", "accuracy, %"] > 70).all()
    with_doc2vec = table.loc["S-TFIWF and Doc2vec"]
    if gensim:
        assert (with_doc2vec["accuracy, %"] > 70).all()
    else:
        assert with_doc2vec["accuracy, %"].isna().all() and set(with_doc2vec["why a dash"]) == {why_no_doc2vec()}
    assert "Figure 4" in set(pd.read_csv(tmp_path / "demo/manifest.csv")["item"])
