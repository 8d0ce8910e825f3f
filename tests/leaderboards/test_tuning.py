"""The committed tuning of the built-in methods, and the rule that sets their steps."""

import json
import runpy
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from boards import DEFAULTS
from generator.tuning import development_ratings, near_chance_cases, winners_runs
from imcbench import Method
from imcbench.benchmark.commands.tuning.rule import winning_trial
from imcbench.benchmark.results import runs_file
from imcbench.methods.finding import preset_params
from imcbench.methods.tunings import Tuning, add_tunings, read_tunings
from imcbench.plugin import registry
from imcbench_plugins.methods.records import ALL_RECORDS, RECORDS
from imcbench_plugins.suites.dev import DEV

ROOT = Path(__file__).parents[2]
TUNING = ROOT / "leaderboards/tuning"
STEPS = runpy.run_path(str(ROOT / "benchmarks/step_budgets.py"))
TUNED_RECORDS = [method for method in ALL_RECORDS if method.name in read_tunings(TUNING)]


def test_every_method_of_the_arena_is_tuned():
    assert {method.name for method in RECORDS} <= read_tunings(TUNING).keys()


def test_each_committed_setting_wins_a_complete_set_of_trials():
    trials, tunings = runs_file.read(TUNING / "trials"), read_tunings(TUNING)
    for method, tuning in tunings.items():
        own = [run for run in trials if run.base_method == method]
        counts = Counter(run.dataset for run in own)
        assert {*counts.values()} in ({tuning.trials}, {tuning.trials, 4}), method
        assert counts.keys() == {*DEV.datasets}, method
        assert json.loads(winning_trial(own)).items() >= tuning.params.items(), method


def test_the_shipped_preset_is_each_winner_with_the_steps_that_the_rule_gives():
    budgeted = STEPS["budgeted_tunings"](TUNING)
    for method in TUNED_RECORDS:
        expected = {**preset_params(method, "fast"), **budgeted[method.name].params}
        assert preset_params(method, "tuned") == expected, method.name


def test_every_deep_method_had_more_steps_and_those_held_back_say_so():
    budgets = STEPS["budgets"](TUNING)
    assert set(budgets[[1, 4]].dropna().index) == set(STEPS["deep_methods"](TUNING))
    marked = {method.name for method in TUNED_RECORDS if "more steps" in method.caveats}
    assert marked == set(budgets.index[budgets["held_back"]])


def test_where_all_trials_ran_and_the_winner_is_near_chance_another_is_not():
    cases = near_chance_cases()
    cases = cases[cases.index.isin(DEV.first_round, level="dataset")]
    assert cases.index[cases["best"] - cases["largest_class"] < 0.15].tolist() == []


def test_a_method_is_not_rated_where_it_got_only_some_of_the_views():
    runs = winners_runs().query("base_method in ['pvc', 'pic']")
    has_two = runs.groupby("dataset")["n_views"].transform("max") == 2
    assert (~has_two).sum() > has_two.sum() / 2
    score = ((runs["base_method"] == "pvc") == has_two) * 1.0  # pvc wins only on two views
    ratings = development_ratings(runs.assign(acc=score, nmi=score, ari=score))
    assert ratings["pvc"] > ratings["pic"] + 400


def test_our_own_method_is_marked_on_every_dataset_of_the_tuning():
    designed_on = {*registry.find(Method, "kcca-diffusion").tuned_on}
    assert {*read_tunings(TUNING)["kcca-diffusion"].datasets} <= designed_on


def write_runs(folder, column, values):
    """One run of `completer` per factor of its steps."""
    same = DEFAULTS | {"dataset": "d", "base_method": "completer", "acc": 0.5}
    rows = [same | {"method": f"completer@x{x}", column: value} for x, value in values.items()]
    folder.mkdir()
    pd.DataFrame(rows).to_csv(folder / "runs.csv", index=False)


@pytest.mark.parametrize(
    ("acc", "seconds_per_factor", "factor", "held_back"),
    [
        ({1: 0.5, 4: 0.52}, 2, 1, False),
        ({1: 0.5, 4: 0.6, 16: 0.62}, 2, 4, False),
        ({1: 0.5, 4: 0.6, 16: 0.7}, 2, 16, False),
        ({1: 0.5, 4: 0.6, 16: 0.7}, 5, 8, True),
        ({1: 0.5, 4: 0.6, 16: 0.6}, 20, 2, True),
    ],
)
def test_steps_grow_while_they_gain_three_points_and_fit_in_forty_seconds(
    tmp_path, acc, seconds_per_factor, factor, held_back
):
    add_tunings(tmp_path, {"completer": Tuning(1, 16, ["d"], {"front": "pca"})})
    write_runs(tmp_path / "steps", "acc", acc)
    write_runs(tmp_path / "times", "cpu_seconds", {x: x * seconds_per_factor for x in (1, 4)})
    assert STEPS["budgets"](tmp_path)["held_back"].tolist() == [held_back]
    params = STEPS["budgeted_tunings"](tmp_path)["completer"].params
    assert (params["front"], params.get("max_steps", 400)) == ("pca", 400 * factor)
