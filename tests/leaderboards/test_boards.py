"""What the committed leaderboards promise about their runs."""

import pytest

from generator.common import BOARDS, runs_of
from imcbench.benchmark.engine.job import OVER_MEMORY
from imcbench.benchmark.report.ranking import is_excused
from imcbench.benchmark.results.schema import CASE

TUNED = [board.name for board in BOARDS if board.name != "paper"]


def built_in_runs_of(board):
    runs = runs_of(board)
    return runs[runs["run_by"].fillna("") == ""]


@pytest.mark.parametrize("board", TUNED)
def test_a_leaderboard_has_only_preset_tuned(board):
    assert set(built_in_runs_of(board)["preset"]) == {"tuned"}


@pytest.mark.parametrize("board", TUNED)
def test_every_method_has_the_same_cells_and_seeds(board):
    runs = built_in_runs_of(board)
    assert set(runs.groupby([*CASE, "seed"]).size()) == {runs["method"].nunique()}
    assert "pending" not in set(runs["status"])


@pytest.mark.parametrize("board", TUNED)
def test_there_are_five_seeds(board):
    assert set(built_in_runs_of(board)["seed"]) == set(range(5))


def test_completer_is_within_four_points_of_its_published_nmi_on_noisy_mnist():
    runs = built_in_runs_of("paper").query("method == 'completer' and dataset == 'noisy-mnist'")
    assert sorted(runs["seed"]) == [0, 1, 2]
    assert 100 * runs["nmi"].mean() == pytest.approx(75.2, abs=4)


def test_in_entries_each_method_met_the_gaps_itself():
    runs = built_in_runs_of("entries")
    assert set(runs["status"]) == {"ok"}
    assert not runs["params"].str.contains("pca").any() and not runs["filled"].any()


def test_in_the_arena_every_method_has_a_row_for_every_cell_and_seed():
    cases = built_in_runs_of("arena").groupby([*CASE, "seed"]).size()
    assert cases.tolist() == [38] * ((10 * 3 + 7) * 5)


def test_at_most_one_arena_run_in_a_hundred_broke_where_the_first_seed_kept_the_limits():
    runs = built_in_runs_of("arena")
    runs = runs[~is_excused(runs)]
    is_over = (runs["status"] == "timeout") | runs["message"].str.startswith(OVER_MEMORY, na=False)
    runs = runs.assign(given_up=is_over & (runs["seed"] == 0))
    tried = runs[~runs.groupby(["method", *CASE])["given_up"].transform("any")]
    assert (tried["status"] != "ok").mean() <= 0.01
