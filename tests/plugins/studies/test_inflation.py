"""Study `inflation`, on methods whose gains are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.preprocessing import minmax_scale

import imcbench
from imcbench import Lab
from imcbench.cli import main
from imcbench_plugins.studies.inflation import habits
from imcbench_plugins.studies.inflation.gains import ALL, climb, summary

# It cuts the rows into runs, whatever they hold. Only its first epoch looks at the data.
CUTTER = """
import numpy as np


class Cutter:
    search = {"looks": [False, True]}

    def __init__(self, n_clusters, random_state, callback=None, looks=False):
        self.callback, self.looks = callback, looks

    def fit_predict(self, views):
        right = np.nanmean(np.hstack(views), axis=1).round()
        cut = np.arange(len(right)) * 3 // len(right)
        if self.callback:
            self.callback(1, {}, None, right)
        return right if self.looks else cut
"""
LABELS = np.arange(60) % 3
VIEWS = list(LABELS[:, None] + np.random.default_rng(0).random((2, 60, 3)) / 10)


@pytest.fixture
def cutter(bench):
    bench.data = bench.dataset("steps", VIEWS, LABELS)
    (bench.folder / "cutter.py").write_text(CUTTER)
    return "cutter.py:Cutter"


def test_each_habit_gains_what_the_method_was_built_to_gain(bench, cutter):
    flags = [*bench.arguments(cutter, bench.method(), seeds=3)[1:], "--debug"]
    assert main(["study", "inflation", *flags]) == 0
    assert not (bench.out / "runs.csv").exists()
    assert imread(bench.out / "inflation.png").std() > 0
    fair = bench.run(cutter, seeds=3, debug=True)["acc"]
    table = pd.read_csv(bench.out / "inflation.csv", index_col=["method", "habit"]).sort_index()
    assert fair.max() < 0.6 and habits.EPOCH not in table.loc["Plain"].index
    assert table.loc["Cutter", "acc"].to_dict() == pytest.approx(
        {
            habits.SEED: fair.max() - fair.mean(),
            habits.EACH_METRIC: fair.max() - fair.mean(),
            habits.EPOCH: 1 - fair.mean(),
            habits.SORTED: 1 - fair.mean(),
            habits.LEAK: 0,
            habits.PER_VIEW: 0,
        }
    )
    details = summary(pd.read_csv(bench.out / "inflation.details.csv"))
    assert sorted(details["acc"]) == pytest.approx(sorted(table["acc"]), abs=1e-5)


@pytest.mark.parametrize("front", ["none", "pca"])
def test_scaling_first_shows_the_hidden_values_range_and_never_the_values(bench, cutter, front):
    method = bench.method(body="np.save(HERE / f'{len(list(HERE.glob(\"*.npy\")))}.npy', views)")
    params = {"Plain": {"front": front}}
    lab = Lab(methods=method, params=params, **bench.options(seeds=1, debug=True))
    habits.scaling_first(lab, lab.runs(dry_run=True))
    fair, leaked = (np.load(bench.folder / f"{number}.npy") for number in (0, 1))
    masked = imcbench.hide(VIEWS, "view", 0.5)
    whole = np.where(np.isnan(masked), np.nan, list(map(minmax_scale, VIEWS)))
    for got, expected in (fair, list(map(minmax_scale, masked))), (leaked, whole):
        np.testing.assert_allclose(np.sort(got, axis=1), np.sort(expected, axis=1), atol=1e-12)
    assert np.nanmax(abs(fair - leaked)) > 1e-4


def test_scaling_first_reaches_a_deep_method_that_refuses_negative_values(bench):
    data = bench.dataset("signed", [view - 1 for view in VIEWS], LABELS)
    options = bench.options(seeds=1, debug=True) | {"datasets": data}
    lab = Lab(methods="completer", params={"completer": {"max_steps": 2}}, **options)
    pairs = habits.scaling_first(lab, lab.runs(dry_run=True))
    assert pairs["acc_habit"].notna().tolist() == [True]


def test_an_unfair_result_is_never_reused_by_a_fair_run(bench, cutter):
    unfair = Lab(methods=cutter, **bench.options(seeds=1)).unfair_runs(sorted_by_class=True)
    assert unfair["acc"].tolist() == [1]
    assert bench.run(cutter, seeds=1, dry_run=True)["status"].tolist() == ["pending"]


def best_setting(folder, **scores):
    """The gains of a tuning with these scores per method, dataset and trial. Trial 2 won."""
    rows = [
        {"method": f"{method}@trial{trial}", "dataset": dataset, "acc": acc, "nmi": 1 - acc}
        for method, own in scores.items()
        for dataset, values in own.items()
        for trial, acc in enumerate(values, 1)
    ]
    (folder / "trials").mkdir()
    same = {"rate": 0.5, "seed": 0, "masking": "view", "preset": "fast"}
    pd.DataFrame(rows).assign(**same).to_csv(folder / "trials/runs.csv")
    (folder / "tuned.toml").write_text("".join(f"[{method}]\ntrial = 2\n" for method in scores))
    return summary(habits.best_setting(folder, scores)).set_index(["family", "method"])


def test_the_best_setting_is_each_datasets_best_trial_against_the_winner(tmp_path):
    gains = best_setting(tmp_path, m={"d": [0.5, 0.7, np.nan], "e": [0.4, 0.3, 0.9]})
    row = gains.loc[("other", "m")]
    margin = 12.7062 * 0.3  # Student's t with one degree of freedom, on the gains 0 and 0.6
    expected = [0.3, 0.3 - margin, 0.3 + margin, -0.3]
    assert row[["acc", "acc_low", "acc_high", "nmi"]].tolist() == pytest.approx(expected, abs=1e-4)


def test_a_method_with_few_trials_brings_no_datasets_of_the_second_round(tmp_path):
    many = {"first": [0.1, 0.5, 0.9], "second": [0.8, 0.5]}
    few = {"first": [0.7, 0.5], "second": [0.5, 0.5]}
    row = best_setting(tmp_path, many=many, few=few).loc[(ALL, ALL)]
    assert row[["datasets", "acc"]].tolist() == pytest.approx([1, (0.4 + 0.2) / 2])


@pytest.mark.filterwarnings("error")
def test_a_large_leaderboard_with_few_messages_is_read_without_a_warning():
    runs = habits.read_board(Path(__file__).parents[3] / "leaderboards/standard", ["pic"])
    assert len(runs) == 11 * 4 * 5  # datasets, rates, seeds


def test_each_metrics_own_best_seed_gains_more_than_the_best_seed():
    runs = pd.DataFrame({"acc": [0.6, 0.4], "nmi": [0.2, 0.4], "seed": [0, 1]})
    pairs = habits.best_seed(runs.assign(method="m", dataset="d", rate=0.5, preset="fast"))
    assert pairs["nmi_habit"].tolist() == [0.2, 0.4] and set(pairs["acc_habit"]) == {0.6}


def test_a_method_climbs_past_those_within_its_gain():
    ranking = pd.Series({"a": 0.9, "b": 0.7, "c": 0.6, "d": 0.5, "e": 0.4})
    assert [climb(ranking, "d", gain) for gain in (0.25, 0.05, 0, -0.15)] == [2, 0, 0, -1]
    assert [climb(ranking, ALL, gain) for gain in (0.35, 0.15, -0.15)] == [2, 1, -1]  # as "c" does


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--param=inflation.tuning=nowhere", "There is no file nowhere"),
        ("--param=inflation.board=nowhere", "There is no file nowhere"),
        ("--masking=entry", "masking view"),
    ],
)
def test_bad_input_stops_before_any_fit(bench, capsys, flag, words):
    assert main(["study", "inflation", *bench.arguments(bench.method())[1:], flag]) == 2
    assert words in capsys.readouterr().err and not bench.fits()
