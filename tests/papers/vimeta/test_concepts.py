import sys

import numpy as np
import pytest

from captionlab.errors import CaptionlabError
from captionlab.papers.vimeta import clustering as concepts
from captionlab.papers.vimeta.clustering import Clustering, find_concepts

THINGS = ["كلب", "بحر", "ثلج", "كرة"]
METHODS = ["kmeans", pytest.param("hdbscan", marks=pytest.mark.slow)]


def clusters(each):
    truth = np.repeat(np.arange(4), each)
    embeddings = np.eye(4, 12)[truth] + np.random.default_rng(0).normal(0, 0.03, (len(truth), 12))
    return embeddings, [["في", THINGS[thing]] for thing in truth], truth


@pytest.mark.parametrize("method", METHODS)
def test_planted_concepts_are_found_and_named_in_any_order(method):
    embeddings, captions, truth = clusters(40)
    found = find_concepts(embeddings, captions, Clustering(4, method))
    assert [found.names[member][0] for member in found.members] == [THINGS[thing] for thing in truth]
    np.testing.assert_allclose(found.centres[found.members], np.eye(4, 12)[truth], atol=0.03)

    order = np.random.default_rng(1).permutation(len(truth))
    again = find_concepts(embeddings[order], [captions[row] for row in order], Clustering(4, method))
    np.testing.assert_array_equal(again.centres, found.centres)
    np.testing.assert_array_equal(again.members, found.members[order])


@pytest.mark.parametrize("method", METHODS)
def test_few_photos_get_fewer_concepts_and_too_few_a_refusal(method):
    assert 2 <= len(find_concepts(*clusters(6)[:2], Clustering(28, method)).centres) <= 8
    with pytest.raises(CaptionlabError, match="at least 10 different"):
        find_concepts(*clusters(2)[:2], Clustering(28, method))


@pytest.mark.slow
def test_clusters_are_merged_down_to_the_count(monkeypatch):
    steps = concepts._steps
    monkeypatch.setattr(concepts, "_steps", lambda _, photos: steps(Clustering(9, "kmeans"), photos))
    embeddings, captions, truth = clusters(20)
    found = find_concepts(embeddings, captions, Clustering(4))
    assert [found.names[member][0] for member in found.members] == [THINGS[thing] for thing in truth]


@pytest.mark.slow
def test_only_outliers_are_refused(monkeypatch):
    from sklearn.cluster import DBSCAN
    from sklearn.decomposition import PCA

    monkeypatch.setattr(concepts, "_steps", lambda *_: (PCA(2), DBSCAN(eps=1e-9)))
    with pytest.raises(CaptionlabError, match="form no clusters"):
        find_concepts(*clusters(5)[:2], Clustering())


@pytest.mark.slow
def test_kmeans_alone_finds_what_bertopic_finds_with_it(monkeypatch):
    random = np.random.default_rng(0)
    embeddings, _, truth = (part[np.r_[0:40, 45:80, 90:120, 135:160]] for part in map(np.array, clusters(40)))
    captions = [[f"w{(word + 9 * thing) % 60}" for word in random.geometric(0.15, 400)] for thing in truth]
    alone = find_concepts(embeddings, captions, Clustering(4, "kmeans"))
    steps = concepts._steps
    monkeypatch.setattr(concepts, "_steps", lambda _, photos: steps(Clustering(4, "kmeans"), photos))
    with_bertopic = find_concepts(embeddings, captions, Clustering(4))
    assert alone.names == with_bertopic.names
    np.testing.assert_array_equal(alone.members, with_bertopic.members)


def test_without_bertopic_kmeans_works_and_hdbscan_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "bertopic", None)
    assert len(find_concepts(*clusters(10)[:2], Clustering(4, "kmeans")).names) == 4
    with pytest.raises(CaptionlabError, match="hdbscan needs BERTopic"):
        find_concepts(*clusters(10)[:2], Clustering(4, "hdbscan"))
