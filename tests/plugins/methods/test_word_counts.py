"""Methods whose own scaling is meant for dense features still find topics in word counts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imcbench
from imcbench import fill, hide
from imcbench.data.prepare import _holds_counts
from imcbench_plugins.methods.shared.word_counts import CountReducer, holds_counts
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

NEURAL = {"max_steps": 150, "full_budget_from": None, "hidden_size": 32, "precision": "float32"}
REDUCERS = ["divide", "sure", "dsimvc"]
SETTINGS = {"img": {"starts": 3}, **dict.fromkeys(REDUCERS, NEURAL)}


def documents(n_samples=600, n_words=1500):
    """Two views of documents of unequal length. Each topic has ten words among many rare ones."""
    rng, topics = np.random.default_rng(0), np.arange(n_samples) % 3
    rates = 0.02 + 0.6 * (np.arange(n_words) // 10 == topics[:, None])
    lengths = rng.lognormal(0, 0.6, (2, n_samples, 1))
    return list(rng.poisson(lengths * rates).astype(float)), topics


COUNTS, TOPICS = documents()


def labels(method, views, **params):
    settings = {"n_clusters": 3, "random_state": 0, **SETTINGS.get(method, {}), **params}
    return imcbench.estimator(method, **{"preset": "fast"} | settings).fit_predict(views)


@pytest.mark.parametrize("method", ["nemo", *SETTINGS])
def test_topics_are_found(method):
    assert accuracy(TOPICS, labels(method, hide(COUNTS, "view", 0.3))) > 0.9


@pytest.mark.parametrize("method", [*REDUCERS, "dimvc", "dcg", "burg", "rac-dmvc", "corregen"])
def test_the_published_algorithm_takes_counts_as_they_are(method):
    assert not imcbench.estimator(method, preset="paper", n_clusters=2).reduce_counts


def test_only_counts_are_reduced():
    class Widths(CountReducer):
        def get_params(self):
            return {"n_clusters": 3}

        def _cluster(self, views):
            return [view.shape[1] for view in views]

    assert Widths().fit_predict([COUNTS[0], COUNTS[1] + 1]) == [12, 1500]


def test_img_finds_the_topics_of_real_documents(catalogue):
    data = imcbench.load("bbcsport")
    assert accuracy(data.labels, labels("img", hide(data.views, "view", 0.5), n_clusters=5)) > 0.72


def test_img_scales_only_counts_otherwise_than_published():
    assert accuracy(TOPICS, labels("img", hide(COUNTS, "view", 0.3), preset="paper")) < 0.7
    dense = [abs(view) for view in planted(dims=(60, 60), separation=2)[0]]
    assert_array_equal(labels("img", dense), labels("img", dense, preset="paper"))


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        (COUNTS[0], True),
        (COUNTS[0][:, 50:100], True),
        (COUNTS[0][:, 50:99], False),
        (-COUNTS[0], False),
        (np.random.default_rng(1).binomial(1, 0.13, (150, 80)).astype(float), True),
        (np.random.default_rng(1).binomial(1, 0.17, (150, 80)).astype(float), False),
    ],
)
def test_counts_are_what_the_public_scaler_takes_for_counts_even_once_filled(view, expected):
    [with_gaps] = hide([view], "entry", 0.5)
    assert _holds_counts(view) == expected
    assert [holds_counts(x) for x in (view, with_gaps, *fill([with_gaps]))] == [expected] * 3
