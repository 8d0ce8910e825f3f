import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score

import imcbench
from bench import scores
from imcbench.benchmark.engine import job
from imcbench.cli import main
from imcbench.data.masks import shuffled_rows
from planted import planted

SPY = """
import gc
gc.unfreeze()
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


@pytest.mark.parametrize(
    ("limit", "excess", "status"),
    [
        ("timeout = 1", "time.sleep(600)", "timeout"),
        ('memory = "50M"', "x = np.ones(5 * 10**7); time.sleep(600)", "failed"),
    ],
)
def test_a_cell_whose_first_seed_exceeds_a_limit_is_given_up_and_loses(
    bench, limit, excess, status
):
    Path("strict.toml").write_text(f"first_seed_must_fit = true\n{limit}")
    method = bench.method(body=f"if self.seed == 0 and np.isnan(np.hstack(views)).any(): {excess}")
    runs = bench.run(method, suite="strict.toml", rates="0,0.5", seeds=3)
    assert runs.status.tolist() == [*["ok"] * 3, status, "skipped", "skipped"]
    assert runs.loses.tolist()[-2:] == [True, True] and len(bench.fits()) == 4
    options = {"suite": "strict.toml", "rates": "0,0.5", "seeds": 3, "dry_run": True}
    assert bench.run(method, shard="1/2", **options).rate.tolist() == [0.5] * 3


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


def test_scaling_filling_and_shuffling_change_only_with_the_protocols_version():
    """The key does not cover imcbench's own code. If these values must change, raise PROTOCOL."""
    dense = np.array([[0, 5], [2, np.nan], [4, 5], [np.nan, np.nan]])
    counts = np.zeros((4, 50))
    counts[[0, 0, 1, 2, 3], [0, 1, 0, 2, 3]] = [1, 2, 1, 3, 1]
    scaled = imcbench.scale([dense, counts])
    assert job.PROTOCOL == 1
    np.testing.assert_allclose(scaled[0][:3, 0], [-(39**0.5), 0, 39**0.5])
    np.testing.assert_allclose(
        scaled[1][0, :4], [0.152242, 4.239817, -1.519119, -1.519119], atol=1e-6
    )
    assert imcbench.fill([dense, counts])[0].tolist() == [[0, 5], [2, 5], [4, 5], [2, 5]]
    assert shuffled_rows(6, seed=0).tolist() == [2, 4, 5, 0, 3, 1]


def test_torch_is_seeded_though_it_is_imported_late(bench):
    late = bench.method("Late", "import torch; return torch.randint(3, (120,)).numpy()")
    first = bench.run(late, seeds=[0, 1])
    order = np.argsort(shuffled_rows(120, seed=0))
    labels = torch.randint(3, (120,), generator=torch.Generator().manual_seed(0)).numpy()[order]
    expected = pytest.approx(normalized_mutual_info_score(planted()[1], labels), abs=1e-12)
    assert first.nmi[0] == expected != first.nmi[1]


@pytest.mark.parametrize(
    "body",
    [
        "import imcbench; imcbench.load('wine')",
        "import imcbench\ntry: imcbench.load(HERE / 'planted.npz')\nexcept Exception: pass",
        "subprocess.run([sys.executable, '-m', 'imcbench', 'inspect', HERE / 'planted.npz'])",
    ],
    ids=["by name", "with the error caught", "in a child process"],
)
def test_loading_labels_inside_a_fit_fails_the_run(bench, body):
    [run] = bench.run(bench.method("Peeks", body), seeds=1).itertuples()
    assert run.status == "failed" and "with its labels" in run.message


def test_loading_labels_on_import_or_under_check_fails_too(bench):
    method = bench.method("Early")
    with (bench.folder / "early.py").open("a") as file:
        file.write("import imcbench\nLABELS = imcbench.load('planted.npz').labels\n")
    assert "with its labels" in bench.run(method, seeds=1).message[0]
    with pytest.raises(AssertionError, match="with its labels"):
        imcbench.check(bench.method("Peeks", "import imcbench; imcbench.load('wine')"))
    assert imcbench.load("wine").n_classes == 3


def test_debug_runs_in_this_process_with_the_same_scores(bench, capsys, monkeypatch):
    stops = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(os.getpid()))
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")  # for the workers
    body = "import warnings; print('here'); warnings.warn('careful'); breakpoint()"
    method = bench.method(body=body)
    usual = bench.run(method)
    with pytest.warns(UserWarning, match="careful"):
        assert scores(bench.run(method, debug=True)) == scores(usual)
    assert stops == [os.getpid()] * 2 and "here" in capsys.readouterr().out
    assert bench.saved().key.tolist() == usual.key.tolist()


def test_debug_shows_the_traceback_and_stores_nothing_for_reuse(bench, capsys):
    method = bench.method(body="1 / self.seed")
    assert main([*bench.arguments(method), "--debug"]) == 1
    assert "1 / self.seed" in capsys.readouterr().err
    assert bench.saved().status.tolist() == ["failed", "ok"]
    assert set(bench.run(method, dry_run=True).status) == {"pending"}
