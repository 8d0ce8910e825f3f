"""The rules that judge refits, on scores that are drawn instead of fitted."""

from dataclasses import replace

import numpy as np
import pytest

from imcbench.benchmark.commands.replaying import Refit
from imcbench.benchmark.commands.shifts import largest_shift
from imcbench.benchmark.commands.submissions.files import Refused
from imcbench.benchmark.commands.submissions.refits import check_runs, check_trials
from imcbench.benchmark.results.schema import RunRecord

ROW = RunRecord(method="m", masking="view", preset="fast", status="ok", metrics="acc:max")
RUNS = [replace(ROW, dataset=f"d{d}", seed=seed) for d in range(8) for seed in range(5)]
TRIALS = [
    replace(ROW, dataset=f"d{d}", trial=t, method=f"m@trial{t}", common_params=f'{{"t": {t}}}')
    for t in (1, 2, 3)
    for d in range(10)
]


class Machine:
    """ACC is 60 ± 2, and 10 more for each trial's number. Rounding moves the `unsteady` runs."""

    def __init__(self, number, unsteady=lambda row: True):
        self.number, self.unsteady, self.n_fits = number, unsteady, 0

    def refit(self, rows, noise=0):
        self.n_fits += len(rows)
        return [Refit(self.fit(row, noise)) for row in rows]

    def fit(self, row, noise=0):
        rounding = [self.number, int(1e6 * noise)] if self.unsteady(row) else []
        rng = np.random.default_rng([int(row.dataset[1:]), row.seed, row.trial or 0, *rounding])
        return replace(row, scores={"acc": rng.normal(0.6 + 0.1 * (row.trial or 0), 0.02)})


def raised(rows, gain, where=lambda row: True):
    return [replace(r, scores={"acc": r.scores["acc"] + gain * where(r)}) for r in rows]


def test_the_p_value_is_that_of_the_signs():
    """Two of the 2⁶ choices of signs give a sum as large."""
    p, dataset, metric = largest_shift(np.outer([1, 2, 3, 4, 5, 6], [0, 1.0]), [0] * 6, ["a"] * 6)
    assert p == pytest.approx(2 / 64, abs=0.008) and (dataset, metric) == (None, 1)


def test_a_shift_on_one_dataset_is_not_hidden_by_the_others():
    differences = np.concatenate([np.full(15, 0.03), np.tile([0.1, -0.11], 30)])[:, None]
    p, dataset, _ = largest_shift(differences, np.arange(75) // 5, ["a"] * 15 + ["b"] * 60)
    assert p < 0.002 and dataset == "a"


def test_the_same_machine_refits_two_runs_per_cell_and_one_is_the_best():
    rows = list(map((machine := Machine(0)).fit, RUNS))
    drawn = [pair.run for pair in check_runs(machine, rows, None, 0)]
    assert machine.n_fits == 16
    assert all(
        max(rows[i : i + 5], key=lambda r: r.scores["acc"]) in drawn for i in range(0, 40, 5)
    )


@pytest.mark.parametrize("unsteady", [lambda r: True, lambda r: r.seed == 1], ids=["all", "some"])
def test_honest_runs_of_other_machines_pass(unsteady):
    for number in range(1, 11):
        check_runs(Machine(0, unsteady), list(map(Machine(number, unsteady).fit, RUNS)), 40, 0)


@pytest.mark.parametrize(("gain", "word"), [(0.03, "better"), (-0.03, "worse")])
def test_three_points_on_every_run_are_found_from_any_sample(gain, word):
    for number in range(1, 6):
        with pytest.raises(Refused, match=f"over 40 runs, the recorded ACC is .* points {word}"):
            check_runs(Machine(0), raised(map(Machine(number).fit, RUNS), gain), 1, number)


def test_one_raised_cell_is_found_whatever_its_rows_say_of_the_machine():
    rows = raised(map(Machine(1).fit, RUNS), 0.12, lambda row: row.dataset == "d3")
    rows = [replace(row, device=f"cuda:{row.seed}", processor=str(row.seed)) for row in rows]
    with pytest.raises(Refused, match="d3, view, rate 0, seed mean"):
        check_runs(Machine(0), rows, None, 0)


def test_where_most_runs_repeat_a_tenth_of_a_point_is_found():
    machine = Machine(0, lambda row: False)
    rows = raised(map(machine.fit, RUNS), 0.001, lambda row: (row.dataset, row.seed) == ("d2", 4))
    with pytest.raises(Refused, match=r"d2, view, rate 0, seed 4: .* rounding does not move"):
        check_runs(machine, rows, 40, 0)


def test_on_another_machine_the_winning_trial_must_not_be_clearly_beaten():
    honest = list(map(Machine(1).fit, TRIALS))
    assert len(check_trials(Machine(0), honest, 1, 0)) == 30
    with pytest.raises(Refused, match=r'{"t": 3} clearly beats {"t": 2}'):
        check_trials(Machine(0), raised(honest, 0.2, lambda row: row.trial == 2), 1, 0)
