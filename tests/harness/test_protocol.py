import pickle
import shutil

import numpy as np
import pytest

import imcbench
from bench import scores
from planted import planted

SPY = """
import gc
arrays = [a for o in gc.get_objects() for a in gc.get_referents(o) if isinstance(a, np.ndarray)]
(HERE / f"seen{self.seed}").write_bytes(pickle.dumps((views, vars(self), arrays)))
"""


def test_a_method_gets_shuffled_masked_rows_and_its_process_holds_nothing_else(bench):
    views, labels = planted()
    bench.run(bench.method("Spy", SPY), seeds=1)
    seen, arguments, arrays = pickle.loads((bench.folder / "seen0").read_bytes())
    assert arguments == {"n_clusters": 3, "seed": 0, "pause": 0}
    masked = np.hstack(imcbench.hide(views, "view", 0.5, seed=0))
    shown, expected = (np.nan_to_num(rows, nan=1e9).tolist() for rows in (np.hstack(seen), masked))
    assert shown != expected and sorted(shown) == sorted(expected)
    hidden = np.hstack(views)[np.isnan(masked)]
    assert any(array.shape == views[0].shape for array in arrays), "the search finds arrays"
    for array in (array for array in arrays if array.dtype.kind in "fiu"):
        assert not np.isin(hidden, array).any()
        assert array.shape != labels.shape or len(np.unique(array)) != 3


@pytest.mark.parametrize("masking", ["view", "entry"])
def test_hidden_values_change_no_score(bench, masking):
    views, labels = planted(separation=2)
    masked = imcbench.hide(views, masking, 0.5, seed=0)
    changed = [np.where(np.isnan(view), 1e3, view) for view in masked]
    datasets = [bench.dataset("one", views, labels), bench.dataset("other", changed, labels)]
    runs = bench.run("mean-kmeans", "fusion-penalty", datasets=datasets, masking=masking, seeds=1)
    assert (runs.status == "ok").all() and runs.data_hash.nunique() == 2
    assert (runs.groupby("method")[["acc", "nmi", "ari"]].nunique() == 1).all(axis=None)


def test_runs_record_exactly_how_much_is_missing(bench):
    data = bench.dataset("odd", *planted(n_samples=25))
    runs = bench.run(bench.method(), datasets=data, rates=[0, 0.1, 0.5, 1], seeds=1)
    assert (25 * runs.missing_samples).round(9).tolist() == [0, 3, 13, 25]
    assert (50 * runs.missing_views).round(9).tolist() == [0, 3, 13, 25]


def test_one_job_and_two_agree(bench):
    grid = {"datasets": "wine", "seeds": 3}
    methods = "mean-kmeans", bench.method("Careless", "return np.random.randint(3, size=178)")
    one, two = (bench.run(*methods, jobs=n, out=bench.folder / f"{n}", **grid) for n in (1, 2))
    assert scores(one) == scores(two) and one.nmi.nunique() == 6


def test_a_second_run_and_a_new_metric_compute_nothing(bench):
    method = bench.method()
    first, second = bench.run(method), bench.run(method)
    purity = bench.run(method, metrics="purity")
    assert len(bench.fits()) == 2
    assert scores(first) == scores(second) and (purity.purity >= first.acc).all()


def test_an_edit_reruns_that_method_alone(bench):
    methods = bench.method("One"), bench.method("Other")
    bench.run(*methods)
    bench.method("Other", "return np.zeros(len(views[0]))")
    runs = bench.run(*methods)
    assert [name for name, *_ in bench.fits()[4:]] == ["Other", "Other"]
    assert runs[runs.method == "Other"].acc.tolist() == [1 / 3, 1 / 3]
    assert len(bench.saved()) == 4 and "fewer clusters |" in bench.page()


def test_an_edit_of_an_imported_module_reruns_too(bench):
    (bench.folder / "helper.py").write_text("SHIFT = 0\n")
    method = bench.method("User", "import helper")
    bench.run(method, seeds=1)
    (bench.folder / "helper.py").write_text("SHIFT = 10\n")
    assert bench.run(method, seeds=1).status.tolist() == ["ok"] and len(bench.fits()) == 2


def test_a_failure_is_tried_again_and_a_timeout_only_under_a_longer_limit(bench):
    methods = bench.method("Fails", "1 / 0"), bench.method("Slow", "time.sleep(1.5)")
    for limit, slow in [(0.2, "timeout"), (0.2, "timeout"), (60, "ok")]:
        assert bench.run(*methods, seeds=1, timeout=limit).status.tolist() == ["failed", slow]
    assert [name for name, *_ in bench.fits()] == ["Fails", "Slow", "Fails", "Fails", "Slow"]


def test_a_folder_accumulates_even_when_only_runs_csv_is_there(bench):
    first = bench.run(bench.method("One"))
    shutil.rmtree(bench.out / "store")
    second = bench.run(bench.method("Other"))
    assert scores(bench.saved()) == scores(first) + scores(second)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise KeyError('lost')", "KeyError"),
        ("return np.full(len(views[0]), np.nan)", "NaN"),
        ("return np.zeros(7)", "120 samples"),
        ("return None", "got None"),
    ],
)
def test_a_bad_method_fails_its_own_runs_and_ranks_last(bench, body, cause):
    runs = bench.run(bench.method("Bad", body), bench.method("Good"), seeds=1).set_index("method")
    assert runs.status.to_dict() == {"Bad": "failed", "Good": "ok"}
    assert cause in runs.message["Bad"] and np.isnan(runs.acc["Bad"])
    ranking = bench.page().partition("Overall ranking")[2]
    assert ranking.index("Good") < ranking.index("Bad") and cause in ranking
