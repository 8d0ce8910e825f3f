"""Every way to fit a method prepares its views alike."""

import pickle
import pydoc
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.validation import check_is_fitted

import imcbench
from imcbench import InputError, Method, NotApplicable, estimator, fill, hide, scale
from imcbench.data.masks import shuffled_rows
from imcbench.errors import Notice
from imcbench_plugins.methods.bmvc import BMVC
from planted import planted

WHOLE, TRUTH = planted(150, (30, 20), separation=2.5)
VIEWS = hide(WHOLE, "view", 0.4)
COUNTS = [np.random.default_rng(v).poisson(0.08, (150, 80)) * 1.0 for v in (0, 1)]
THREE = {"n_clusters": 3, "random_state": 0}

SPY = """
import imcbench
import numpy as np

class Spy:
    def __init__(self, n_clusters, random_state, size=1):
        self.got_size = size

    def fit_predict(self, views):
        self.got, self.scaled = views, imcbench.scale([view.copy() for view in views])
        return np.zeros(len(views[0]))

    def transform(self, rows):
        return np.hstack(rows)

    def recover(self, views):
        return imcbench.fill(views)
"""


@pytest.fixture
def spy(bench, register):
    (bench.folder / "spy.py").write_text(SPY)

    def build(params=None, **record):
        register(Method(name="spy", target="spy.py:Spy", **record))
        return estimator("spy", **THREE, **params or {})

    return build


def test_fit_clone_pickle_cluster_and_the_benchmark_agree_behind_the_front(bench):
    model = estimator("pic", preset="tuned", **THREE)
    assert model.get_params()["front"] == "pca"
    expected = model.fit_predict(VIEWS)
    assert (expected != clone(model).set_params(front="none").fit_predict(VIEWS)).any()
    for other in model, clone(model), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.fit(VIEWS).labels_, expected)
    clustered = imcbench.cluster(VIEWS, 3, method="pic", preset="tuned", subsamples=0)
    assert len({*zip(clustered.labels, expected, strict=True)}) == 3
    bench.run("pic", datasets=bench.dataset("d", VIEWS, TRUTH), preset="tuned", rates=0, seeds=1)
    order = shuffled_rows(150, 0)
    again = imcbench.reproduce(bench.out, dataset="d.npz")
    assert_array_equal(again.labels[order], model.fit_predict([view[order] for view in VIEWS]))
    assert again.scores == again.recorded


@pytest.mark.parametrize(
    ("method", "setting", "acc"),
    [
        ("pic", {"front": "pca", "n_neighbors": 20, "smoothness": 1.0}, 147),
        ("mean-kmeans", {"front": "pca"}, 113),
        ("eerimvc", {"front": "none", "prior_weight": 2**-9}, 164),
    ],
)
def test_the_settings_of_the_last_release_give_its_scores(method, setting, acc, tmp_path):
    params = {"noisy-digits": {"max_samples": 300}, method: setting}
    grid = {"datasets": "noisy-digits", "rates": 0.5, "seeds": 1, "params": params}
    runs = imcbench.run(methods=method, preset="fast", debug=True, out=tmp_path, **grid)
    assert runs.acc[0] * 300 == pytest.approx(acc)


@pytest.mark.parametrize(("n_samples", "masking"), [(499, "view"), (500, "entry")])
def test_by_default_each_fit_takes_a_tuned_front_only_on_data_like_the_tunings(n_samples, masking):
    unlike = hide(planted(n_samples, (30, 20), separation=2.5)[0], masking, 0.3)
    like = hide(planted(500, (30, 20), separation=2.5)[0], "view", 0.3)
    model = clone(estimator("k-pod", **THREE))
    with pytest.warns(Notice, match="without its tuned PCA step"):
        without = model.fit_predict(unlike)
    assert_array_equal(without, estimator("k-pod", preset="fast", **THREE).fit_predict(unlike))
    named = estimator("k-pod", preset="tuned", **THREE)
    assert_array_equal(model.fit_predict(like), named.fit_predict(like))
    assert model.get_params()["front"] == "pca"
    for kept in named, model.set_params(front="pca"):
        assert (kept.fit_predict(unlike) != without).any()


@pytest.mark.parametrize(
    ("n_samples", "masking", "preset", "front"),
    [
        (499, "view", None, "none"),
        (499, "view", "tuned", "pca"),
        (500, "view", None, "pca"),
        (500, "entry", None, "none"),
    ],
)
def test_cluster_takes_a_tuned_front_only_on_data_like_the_tunings(
    n_samples, masking, preset, front
):
    views = hide(planted(n_samples, (30, 20))[0], masking, 0.2)
    result = imcbench.cluster(views, 3, method="mean-kmeans", preset=preset, subsamples=0)
    assert result.estimator.get_params()["front"] == front
    assert ("without its tuned PCA step" in str(result)) == (front == "none")


def test_a_method_that_overfits_wide_views_keeps_its_tuned_front_on_a_small_cohort():
    views, truth = planted(240, (100, 40), separation=3.5)
    views = hide(views, "view", 0.2)
    without = estimator("dcca", front="none", **THREE).fit_predict(views)
    assert adjusted_rand_score(truth, without) < 0.7
    assert adjusted_rand_score(truth, estimator("dcca", **THREE).fit_predict(views)) > 0.85


def test_a_tuned_front_stays_on_a_small_cohort_that_is_too_wide_without_it():
    views, truth = planted(60, (1200, 20), separation=40)
    views = hide(views, "view", 0.2)
    with pytest.raises(NotApplicable, match="too slow"):
        estimator("iterative-kmeans", front="none", **THREE).fit(views)
    clustered = imcbench.cluster(views, 3, method="iterative-kmeans", subsamples=0)
    for labels in estimator("iterative-kmeans", **THREE).fit_predict(views), clustered.labels:
        assert len({*zip(labels, truth, strict=True)}) == 3


def test_predict_behind_the_front_gives_the_fitted_samples_their_clusters():
    views, truth = planted(150, (30, 20), separation=8)
    views = hide(views, "view", 0.4)
    model = estimator("kcca-diffusion", front="pca", **THREE).fit(views)
    assert len({*zip(model.labels_, truth, strict=True)}) == 3
    assert_array_equal(model.predict(views), model.labels_)
    assert model.predict([view[:1] for view in views]) == model.labels_[0]
    with pytest.raises(InputError, match=r"had \[30, 20\] features; got \[20, 30\]"):
        model.predict(views[::-1])


@pytest.mark.parametrize("front", ["none", "pca"])
@pytest.mark.parametrize("views", [WHOLE, COUNTS], ids=["dense", "counts"])
def test_a_few_samples_are_prepared_as_they_were_among_all(spy, views, front):
    views = hide(hide(views, "entry", 0.1), "view", 0.3)
    model = spy({"front": front}, scaled=True, gaps="none").fit(views)
    fitted = np.hstack(model.got)
    assert_allclose(model.transform([view[:4] for view in views]), fitted[:4], atol=1e-9)
    assert_allclose(clone(model).fit_transform(views), fitted, atol=1e-9)


@pytest.mark.parametrize(("gaps", "masking"), [("none", "view"), ("views", "entry")])
def test_filled_values_do_not_count_when_the_method_scales(spy, gaps, masking):
    views = hide([COUNTS[0], WHOLE[0]], masking, 0.5)
    model = spy(gaps=gaps).fit(views)
    assert_array_equal(np.hstack(model.got), np.hstack(fill(views)))
    assert_allclose(np.hstack(model.scaled), np.hstack(fill(scale(views))), atol=1e-12)
    assert not np.allclose(model.scaled[0], scale(fill(views))[0])


def test_a_method_whose_gaps_are_filled_keeps_tf_idf_on_word_counts():
    views = hide(COUNTS, "entry", 0.5)
    assert_array_equal(
        estimator("bmvc", preset="fast", **THREE).fit_predict(views),
        BMVC(**THREE).fit_predict(views),
    )


def test_recovered_views_are_in_the_datas_own_units_or_refused(spy):
    model = spy(scaled=True).fit(VIEWS)
    assert_allclose(np.hstack(model.recover(VIEWS)), np.hstack(fill(VIEWS)))
    with pytest.raises(NotApplicable, match="after TF-IDF"):
        model.fit(COUNTS).recover(COUNTS)


def test_behind_the_front_recovery_keeps_what_was_observed_and_beats_mean_fill():
    whole = planted(150, (30, 20), separation=25)[0]  # so that the method finds the groups
    views = hide(whole, "view", 0.3)
    recovered = estimator("completer", front="pca", **THREE).fit(views).recover(views)
    truth, shown, guess, means = map(np.hstack, [whole, views, recovered, fill(views)])
    assert_array_equal(guess[~np.isnan(shown)], shown[~np.isnan(shown)])
    assert ((guess - truth) ** 2).sum() < 0.5 * ((means - truth) ** 2).sum()


def test_sizes_follow_the_number_of_clusters_when_it_is_set(spy):
    model = spy({"size": "2K", "front": "pca"}, search={"size": ["2K"]})
    assert clone(model).got_size == 6
    model.n_clusters = 4
    assert (model.got_size, model.fit(VIEWS).got[0].shape[1]) == (8, 14)
    with pytest.raises(InputError, match="'sise'"):
        model.set_params(sise=1)


def test_it_is_a_scikit_learn_estimator_with_the_methods_attributes_and_help():
    model = estimator("knn-kmeans", preset="fast", **THREE)
    assert isinstance(model, BaseEstimator) and is_clusterer(model)
    assert not hasattr(model, "predict") and not hasattr(model, "labels_")
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    check_is_fitted(model.fit(VIEWS).set_params(n_neighbors=2))
    assert model.unwrapped.n_neighbors == 2 and model.embedding_.shape == (150, 50)
    assert not hasattr(clone(model), "embedding_")
    assert "nearest samples that have the feature" in pydoc.render_doc(model)


def test_a_fitted_class_from_a_file_or_a_program_can_be_pickled(spy, bench):
    model = spy(scaled=True).fit(VIEWS)
    estimator("spy.py:Spy", **THREE)  # runs the file again, which makes a new class
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(WHOLE), model.transform(WHOLE))
    script = "import sys; open(sys.argv[2], 'w').write('7 ' * 150)"
    (bench.folder / "p.toml").write_text(
        f"command = {[sys.executable, '-c', script, '{input}', '{output}']}"
    )
    assert {*pickle.loads(pickle.dumps(estimator("p.toml", **THREE))).fit_predict(VIEWS)} == {7}


def test_check_fits_behind_the_front():
    imcbench.check("knn-kmeans", params={"front": "pca"})
