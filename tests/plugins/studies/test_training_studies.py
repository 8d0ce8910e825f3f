import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

from imcbench import InputError, Lab, fill, hide
from imcbench.benchmark.commands import studies
from imcbench.benchmark.report.figures import saved
from imcbench.cli import main
from imcbench_plugins.studies.training import ablation
from planted import planted

# Its snapshots go from one cluster to the planted three, and it recovers every value as 0.
LEARNER = """
import numpy as np


class Learner:
    def __init__(self, n_clusters, random_state, callback=None, parts=3, shift=0, unit=""):
        self.callback, self.parts = callback, parts
        self.diagnostics_ = {"doubled": 2 * shift}

    def fit_predict(self, views):
        places = np.nanmean(np.hstack(views), axis=1, keepdims=True)
        for step in range(1, self.parts + 1):
            labels = np.minimum(places[:, 0].round() // 100, step - 1)
            if self.callback:
                noise = np.random.default_rng(0).normal(size=(len(places), 2))
                self.callback(step, {"total": 1 / step}, step * places + 100 * noise, labels)
        return labels

    def recover(self, views):
        return [np.nan_to_num(view) for view in views]
"""
LABELS = np.arange(60) % 3
VIEWS = [view + 100 * LABELS[:, None] + 50 for view in planted(60)[0]]


@pytest.fixture
def study(bench, monkeypatch):
    """Runs a study, and returns its table. `study.axes` are those of the figure that it saved."""

    def save(figure, form, **options):
        run.axes, pictures[form] = figure.axes, saved(figure, form, **options)
        return pictures[form]

    pictures = {}
    monkeypatch.setattr(studies, "saved", save)
    (bench.folder / "learner.py").write_text(LEARNER)
    data = bench.dataset("steps", VIEWS, LABELS)

    def run(name, *flags):
        arguments = bench.arguments("learner.py:Learner", datasets=data, seeds=1)[1:]
        assert main(["study", name, *arguments, *flags]) == 0
        for form in "png", "pdf":
            assert (bench.out / f"{name}.{form}").read_bytes() == pictures[form]
        assert not (bench.out / "runs.csv").exists()
        return pd.read_csv(bench.out / f"{name}.csv")

    return run


def texts(labels):
    return [label.get_text() for label in labels]


def test_convergence_scores_each_snapshot(study):
    table = study("convergence")
    assert table.acc.tolist() == pytest.approx([1 / 3, 2 / 3, 1])
    assert table.total.tolist() == pytest.approx([1, 1 / 2, 1 / 3])
    scores, loss = study.axes
    np.testing.assert_allclose(scores.lines[0].get_xydata(), [[1, 100 / 3], [2, 200 / 3], [3, 100]])
    assert loss.lines[0].get_ydata() == pytest.approx([1, 1 / 2, 1 / 3])


def test_a_sweep_tries_each_combination(study):
    table = study("sweep", "--param=sweep.parts=1,3", "--param=sweep.shift=0,5")
    expected = [[1, 0, 1 / 3, 0], [1, 5, 1 / 3, 10], [3, 0, 1, 0], [3, 5, 1, 10]]
    np.testing.assert_allclose(table[["parts", "shift", "acc", "doubled"]], expected)
    acc, *_, doubled = study.axes
    np.testing.assert_allclose(acc.images[0].get_array(), [[100 / 3] * 2, [100] * 2])
    np.testing.assert_allclose(doubled.images[0].get_array(), [[0, 10]] * 2)
    assert texts(acc.get_yticklabels()) == ["1", "3"] and texts(acc.get_xticklabels()) == ["0", "5"]


def test_recovery_measures_the_hidden_values_alone(study):
    table, masked = study("recovery"), hide(VIEWS, "view", 0.5)
    for v, (truth, means) in enumerate(zip(VIEWS, fill(masked), strict=True)):
        gaps = np.isnan(masked[v])
        assert table.rmse[v] == pytest.approx(np.mean(truth[gaps] ** 2) ** 0.5)
        assert table.rmse_of_mean_fill[v] == pytest.approx(
            np.mean((truth - means)[gaps] ** 2) ** 0.5
        )
        true, recovered = (((x - truth.mean(0)) / truth.std(0))[gaps] for x in (truth, 0 * truth))
        drawn = study.axes[v].collections[0].get_offsets()
        np.testing.assert_allclose(drawn, np.c_[true, recovered], atol=1e-4)


def test_the_silhouette_follows_the_embedding(study):
    table = study("embedding")
    assert table.step.tolist() == [1, 2, 3] and table.silhouette.is_monotonic_increasing
    assert [axes.get_title() for axes in study.axes] == ["epoch 1", "epoch 2", "epoch 3", ""]
    separations = []
    for [points] in (axes.collections for axes in study.axes[:3]):
        colours = np.unique(points.get_facecolors(), axis=0, return_inverse=True)[1].ravel()
        separations.append(silhouette_score(np.array(points.get_offsets()), colours))
    assert separations[0] < separations[2] and separations[2] > 0.3


def test_the_ablation_switches_off_the_losses_that_it_does_not_name(bench):
    small = {
        "completer": {"max_steps": 40, "learning_rate": 0.02, "hidden_size": 8, "latent_size": 4}
    }
    options = bench.options(methods="completer", seeds=1, params=small)
    table, _ = ablation.study(lab := Lab(**options))
    assert len(table) == 7 and not lab.problems
    for losses, acc in zip(table.losses, table.acc, strict=True):
        off = {f"{loss}_weight": 0 for loss in ablation.LOSSES if loss not in losses}
        [run] = lab.runs(dry_run=True, params={"completer": off}).itertuples()
        assert (run.status, run.acc) == ("ok", acc)
    assert table.acc.nunique() > 1


def test_a_sweep_is_one_grid_in_one_worker(bench):
    lab = Lab(**bench.options(methods=bench.method(), seeds=1))
    runs = lab.sweep([{"Plain": {"pause": pause}} for pause in (0.001, 0.002)])
    assert runs.params.tolist() == ['{"pause": 0.001}', '{"pause": 0.002}']
    assert runs[["method", "setting"]].values.tolist() == [["Plain", 0], ["Plain", 1]]
    assert len(bench.fits()) == 2 and len({pid for *_, pid in bench.fits()}) == 1
    with pytest.raises(InputError, match="Plain"):
        lab.sweep([{"Plane": {"pause": 1}}])


@pytest.mark.parametrize("more", [[], ["--param=sweep.shift=0,5"]], ids=["line", "heat map"])
def test_a_swept_value_that_looks_like_tex_stays_text(study, more):
    assert set(study("sweep", "--param=sweep.unit=a,$_per_$", *more).unit) == {"a", "$_per_$"}


def test_percentages_are_printed_and_fractions_are_stored(study, bench, capsys):
    assert study("sweep", "--param=sweep.parts=1").acc.tolist() == pytest.approx([1 / 3])
    assert study.axes[0].lines[0].get_ydata() == pytest.approx([100 / 3])
    for text in capsys.readouterr().out, (bench.out / "sweep.md").read_text():
        assert "acc (%)" in text and " 33.33 " in text


def test_studies_never_replace_each_others_kept_files(study, bench):
    for values in "1", "3", "3":
        study("sweep", f"--param=sweep.parts={values}")
    kept = sorted(pd.read_csv(path).parts[0] for path in bench.out.glob("studies/*.csv"))
    assert kept == [1, 3] and len(list(bench.out.glob("studies/*.pdf"))) == 2


def test_any_method_is_ablated_by_its_variants(study, bench, capsys):
    both = "--methods=learner.py:Learner@two", "--param=Learner@two.parts=2"
    table = study("ablation", *both)
    assert dict(zip(table.method, table.acc, strict=True)) == pytest.approx(
        {"Learner": 1, "Learner@two": 2 / 3}
    )
    names, bars = texts(study.axes[0].get_yticklabels()), study.axes[0].patches
    lengths = {name: bar.get_width() for name, bar in zip(names, bars, strict=True)}
    assert lengths == pytest.approx({"Learner": 100, "Learner@two": 200 / 3})
    swept = study("sweep", *both, "--param=sweep.shift=0,5")
    assert swept.groupby("method").acc.mean().tolist() == pytest.approx([1, 2 / 3])
    assert main(["study", "ablation", *bench.arguments("learner.py:Learner")[1:]]) == 2
    assert "--methods Learner,Learner@plain" in capsys.readouterr().err


def test_a_final_embedding_needs_no_callback(bench):
    data = bench.dataset("steps", VIEWS, LABELS)
    method = bench.method(body="self.embedding_ = np.nanmean(np.hstack(views), 1)[:, None]")
    [trace] = Lab(**bench.options(methods=method, datasets=data, seeds=1)).traces("embeddings")
    [points] = trace.embeddings.values()
    np.testing.assert_array_equal(points[:, 0] // 100, LABELS)
    assert main(["study", "embedding", *bench.arguments(method, datasets=data)[1:]]) == 0
    assert pd.read_csv(bench.out / "embedding.csv").silhouette[0] > 0.9
    with pytest.raises(InputError, match="has no embedding_"):
        Lab(**bench.options(methods=bench.method("Bare"))).traces("embeddings")
