"""Metrics that need more than labels, and the one fit behind every way to run a method."""

import pickle
import shutil

import numpy as np
import pytest

import imcbench
from imcbench import Method, Metric
from planted import planted

METRICS = """
import numpy as np

def offset(embedding, views):
    return np.nanmax(np.abs(embedding[:, 0] - views[0][:, 0]))

def error(recovered, views, mask):
    return np.abs(recovered[0] - views[0])[mask[0]].mean()

def crashes(true, predicted):
    raise KeyError("lost")
"""
# Its embedding is the first view plus 2, and it recovers each value as its column's mean.
GIVES = """
import imcbench
self.embedding_, self.completed_ = views[0] + 2, imcbench.fill(views)
"""
VIEWS = [100 * view + 7 for view in planted()[0]]
MASKED = imcbench.hide(VIEWS, "view", 0.5)
MEAN_FILL_ERROR = np.abs(imcbench.fill(MASKED)[0] - VIEWS[0])[np.isnan(MASKED[0])].mean()


@pytest.fixture
def bench(bench, register):
    (bench.folder / "extra.py").write_text(METRICS)
    raw = {"higher_is_better": False, "percent": False}
    register(
        Metric(name="offset", target="extra.py:offset", needs=["embedding", "views"], **raw),
        Metric(name="error", target="extra.py:error", needs=["recovered", "views", "mask"], **raw),
        Metric(name="crashes", target="extra.py:crashes"),
        Metric(name="odd", target="extra.py:crashes", needs=["labels"]),
        Method(name="scaled", target=bench.method("Gives", GIVES), scaled=True),
    )
    bench.dataset("planted", VIEWS, planted()[1])
    return bench


def test_a_metric_gets_the_embedding_the_recovered_views_and_the_mask(bench):
    methods = "gives.py:Gives", bench.method("Lacks")
    plain = bench.run(*methods, seeds=1)
    for _ in range(2):  # the first fetches the arrays; the second has only runs.csv
        runs = bench.run(*methods, seeds=1, metrics="offset,error")
        shutil.rmtree(bench.out / "store", ignore_errors=True)
    assert len(bench.fits()) == 4 and runs[["key", "acc"]].equals(plain[["key", "acc"]])
    assert [runs.offset[0], runs.error[0]] == pytest.approx([2, MEAN_FILL_ERROR])
    assert runs.status[1] == "ok" and np.isnan(runs.offset[1]) and "needs" in runs.message[1]


def test_a_scaled_method_recovers_in_the_datas_own_units(bench):
    assert bench.run("scaled", seeds=1, metrics="error").error[0] == pytest.approx(MEAN_FILL_ERROR)
    filled = imcbench.cluster(MASKED, 3, method="scaled", subsamples=0).filled()
    np.testing.assert_allclose(filled[0], imcbench.fill(MASKED)[0])


def test_a_metric_that_crashes_says_so_and_is_tried_again(bench):
    for _ in range(2):
        with pytest.warns(UserWarning, match='raise KeyError\\("lost"\\)'):
            runs = bench.run("scaled", seeds=1, metrics="acc,crashes")
    assert runs.status[0] == "ok" and runs.acc[0] > 0 and len(bench.fits()) == 1
    assert "metric crashes failed: KeyError" in runs.message[0]
    assert "metric crashes failed" in bench.page()


def test_a_metric_with_an_unknown_need_is_refused(bench):
    with pytest.raises(imcbench.InputError, match="'labels'"):
        bench.run("scaled", metrics="odd")


def test_the_estimator_prepares_the_views_as_the_record_asks(bench):
    model = imcbench.estimator("scaled", n_clusters=3, random_state=0)
    model.fit_predict(MASKED)
    np.testing.assert_allclose(model.embedding_, imcbench.scale(MASKED)[0] + 2)
    copy = pickle.loads(pickle.dumps(model))
    copy.fit_predict(VIEWS)
    np.testing.assert_allclose(copy.embedding_, imcbench.scale(VIEWS)[0] + 2)
