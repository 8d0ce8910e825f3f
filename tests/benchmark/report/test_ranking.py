"""The one ranking: its games, ratings and intervals."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from boards import grid, report, section
from imcbench import Dataset, Method
from imcbench.benchmark.report import figures, ratings


def table(page, heading="Overall ranking"):
    """Each method's row of a ranking, by column."""
    lines = section(page, heading).partition("| Place")[2].partition("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")][:-1] for line in lines)
    return {row[2]: dict(zip(header[1:], row[2:], strict=True)) for row in rows}


def win_rates(page, heading="Overall ranking"):
    return {method: row["Win rate"] for method, row in table(page, heading).items()}


def test_an_unbeaten_method_has_the_finite_rating_that_its_one_draw_allows(tmp_path):
    logit = brentq(lambda x: 3 * expit(-2 * x) + 0.5 - expit(x), 0, 9)
    rows = table(report(tmp_path, grid({"a": [0.9] * 3, "b": [0.1] * 3})))
    lead = 400 * logit / np.log(10)
    assert [rows[name]["Elo"] for name in "ab"] == [f"{1000 + lead:.0f}", f"{1000 - lead:.0f}"]


def test_the_ratings_are_the_logistic_regression_on_the_games():
    games = np.random.default_rng(0).random((4, 5, 5)) * (1 - np.eye(5))
    sides, points = np.eye(5), games.sum(axis=0)
    wins = [(sides[a] - sides[b], points[a, b]) for a, b in np.ndindex(5, 5)]
    wins += [(sign * side, 0.5) for side in sides for sign in (1, -1)]
    rows, weights = map(np.array, zip(*wins, strict=True))
    model = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10)
    model.fit(np.r_[rows, -rows], [1] * len(rows) + [0] * len(rows), np.r_[weights, weights])
    assert ratings.ratings(games) == pytest.approx(
        1000 + 400 * model.coef_[0] / np.log(10), abs=0.01
    )


def test_a_long_chain_of_unbeaten_methods_converges():
    elo = ratings.ratings(np.repeat(np.triu(np.ones((60, 60)), 1)[None], 16, axis=0))
    assert (np.diff(elo) < 0).all() and elo + elo[::-1] == pytest.approx(2000)


def test_a_dataset_weighs_the_same_however_many_rates_it_has(tmp_path):
    rows = grid({"a": [0.9, 0.1], "b": [0.5, 0.5]})
    rows += [row for rate in (0.1, 0.2) for row in grid({"a": [0.9], "b": [0.5]}, rate=rate)]
    assert {row["Elo"] for row in table(report(tmp_path, rows)).values()} == {"1000"}


def test_two_methods_play_on_the_seeds_that_both_have(tmp_path):
    rows = grid({"a": [0.5], "b": [0.4], "c": [0.45]}) + grid({"a": [0.1], "b": [0.9]}, seed=1)
    assert set(win_rates(report(tmp_path, rows)).values()) == {"50 %"}  # a > c > b > a


@pytest.mark.parametrize(
    ("outcome", "rate"),
    [
        ({"status": "failed"}, "50 %"),
        ({"status": "timeout"}, "50 %"),
        ({"status": "skipped", "loses": True}, "50 %"),
        ({"status": "skipped"}, "100 %"),
    ],
)
def test_only_a_declared_skip_costs_no_game(tmp_path, outcome, rate):
    rows = grid({"a": [0.9, 0.9], "b": [0.1, 0.1]}) + grid({"b": [0.1, 0.1]}, seed=1)
    rows += [*grid({"a": [0.9]}, seed=1), {"dataset": "d1", "method": "a", "seed": 1} | outcome]
    page = report(tmp_path, rows)
    assert win_rates(page)["a"] == rate and "no run on" not in page
    assert (table(page)["a"]["ACC"] == "–") == (rate == "50 %")


def test_two_view_methods_narrow_nobody_and_have_their_own_view(tmp_path):
    rows = grid({"a": [0.5, 0.9], "b": [0.6, 0.1], "pair": [0.7]})
    rows += [{"dataset": "d1", "method": "pair", "status": "skipped"}]
    page = report(tmp_path, [row | {"n_views": 2 + (row["dataset"] == "d1")} for row in rows])
    overall = {name: (row["Datasets"], row["ACC"]) for name, row in table(page).items()}
    assert overall == {"pair": ("1 of 2", "–"), "a": ("2 of 2", "70.0"), "b": ("2 of 2", "35.0")}
    assert win_rates(page, "the two-view datasets") == {"pair": "100 %", "b": "50 %", "a": "0 %"}


def test_no_second_view_repeats_the_overall_ranking(tmp_path):
    rows = grid({"a": [0.5, 0.9], "pair": [0.7]})
    page = report(tmp_path, [row | {"n_views": 2 + (row["dataset"] == "d1")} for row in rows])
    assert win_rates(page) == {"pair": "100 %", "a": "0 %"} and "two-view" not in page


def test_a_gap_is_named(tmp_path):
    rows = grid({"a": [0.9] * 3, "b": [0.5] * 3, "c": [0.1] * 2, "d": [0.2] * 2})
    page = report(tmp_path, rows + grid({"a": [0.9], "c": [0.1], "d": [0.2]}, rate=0.3))
    assert "c, d have no run on d2." in page and "b has no run on d0 at rate 0.3." in page


def test_a_cell_without_a_rival_changes_nothing_in_the_ranking(tmp_path):
    shared = grid({"a": [0.9], "b": [0.1]}, rate=0.5, cpu_seconds=2)
    page = report(tmp_path, shared + grid({"a": [0.5]}, rate=0, cpu_seconds=100))
    assert "over 1 dataset, in 1 cell." in page and table(page)["a"]["Typical time"] == "2.00 s"
    assert table(page) == table(report(tmp_path, shared))


def test_groups_that_never_met_are_not_presented_as_comparable(tmp_path):
    rows = grid({"a": [0.9], "b": [0.5]})
    assert "never met" not in report(tmp_path, rows)
    assert "never met" in report(tmp_path, rows + grid({"c": [0.9], "d": [0.5]}, dataset="far"))


@pytest.mark.parametrize("n_datasets", [9, 10])
def test_an_interval_needs_ten_datasets(tmp_path, n_datasets):
    row = table(report(tmp_path, grid({"a": [0.9, 0.1, 0.9] * 4, "b": [0.5] * n_datasets})))["a"]
    assert ("95 % interval" in row) == (n_datasets == 10)
    if n_datasets == 10:
        low, high = map(int, re.findall(r"\d+", row["95 % interval"]))
        assert low < 1000 < int(row["Elo"]) < high


def test_the_interval_holds_the_true_rating_in_nine_of_ten_simulated_boards():
    rng, skills = np.random.default_rng(0), np.linspace(0, 1.5, 5)
    true = ratings.ratings(10 * (expit(skills[:, None] - skills) * (1 - np.eye(5)))[None])
    held = []
    for _ in range(100):  # with Gumbel noise, the chance of a win is exactly logistic
        scores = skills + rng.gumbel(size=(10, 5))
        games = 1.0 * (scores[:, :, None] > scores[:, None])
        low, high = ratings.intervals(ratings.resampled(games, 400), len(games)).T
        held.append((low <= true) & (true <= high))
    assert 0.9 <= np.mean(held) < 0.99


def test_the_year_comes_from_the_record_and_the_floor_from_the_classes(bench):
    bench.run("k-pod", "mean-kmeans", datasets="wine", seeds=1, debug=True)
    rows = table(re.sub(" +", " ", bench.page()))
    assert (rows["k-pod"]["Year"], rows["mean-kmeans"]["Year"]) == ("2016", "–")
    assert f"One cluster for everyone has an accuracy of {100 * 71 / 178:.2f}." in bench.page()


@rc_context({"font.size": 9})
def test_the_names_of_crowded_points_do_not_overlap():
    places = np.random.default_rng(0).normal(size=(2, 25)).round(1)
    columns = {"cpu_seconds": np.exp(places[0]), "rating": 1000 + 100 * places[1]}
    columns |= {"elsewhere": False, "on_gpu": np.arange(25) == 24}
    points = pd.DataFrame(columns, [f"method-{m}" for m in range(25)])
    figure = figures.against_time(points, "")
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    texts = figure.axes[0].texts
    assert [text.get_text() for text in texts] == [*points.index[:-1], "method-24 (GPU)"]
    boxes = [Text.get_window_extent(text, renderer).padded(-1) for text in texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_second_ranking_leaves_out_the_flawed_datasets(tmp_path, register):
    register(Dataset(name="d1", target="", flawed=True))
    page = report(tmp_path, grid({"a": [0.9, 0.1], "b": [0.5, 0.5]}))
    assert win_rates(page) == {"a": "50 %", "b": "50 %"}
    assert win_rates(page, "without a known flaw") == {"a": "100 %", "b": "0 %"}
    assert "It leaves out d1." in section(page, "without a known flaw")


def test_large_small_and_naturally_incomplete_datasets_have_rankings_of_their_own(tmp_path):
    rows = grid({"a": [0.9] * 3 + [0.1] * 4, "b": [0.5] * 7})
    for row, d in ((row, int(row["dataset"][1])) for row in rows):
        row |= {"n_samples": 5001 if d < 3 else 5000, "native_missing_samples": 0.1 * (1 < d < 6)}
    page = report(tmp_path, rows)
    headings = ["of over 5,000 samples", "of up to 5,000 samples", "naturally incomplete"]
    assert [win_rates(page, heading)["a"] for heading in headings] == ["100 %", "0 %", "25 %"]
    assert "5,000" not in report(tmp_path, [row for row in rows if row["dataset"] != "d0"])


def test_a_ranking_under_tuned_shows_the_methods_caveats(tmp_path, register):
    register(*(Method(name=name, target="", caveats="It wants more.") for name in "ac"))
    scores = {"a": [0.9], "b": [0.5], "c": [0.1]}
    page = report(tmp_path, grid(scores, preset="tuned"))
    assert [row["Note"] for row in table(page).values()] == ["1", "", "1"]
    assert "Note 1 (a, c): It wants more." in section(page, "Overall ranking")
    assert "It wants more." not in report(tmp_path, grid(scores))


@pytest.mark.parametrize(
    ("on_wine", "reason"),
    [
        ({"a": {}}, "b has no run there"),
        ({"a": {}, "b": {"status": "skipped"}}, "b was skipped there"),
        ({"a": {"status": "skipped"}}, "every run there was skipped"),
        ({"a": {}, "b": {"seed": 1}}, "no two methods have a ranked score there at the same rate"),
    ],
)
def test_a_dataset_that_is_left_out_is_named_with_the_reason(tmp_path, capsys, on_wine, reason):
    wine = [{"dataset": "wine", "method": m, "acc": 0.5} | own for m, own in on_wine.items()]
    page = report(tmp_path, grid({"a": [0.9, 0.9], "b": [0.5, 0.5]}) + wine)
    short, web = ((tmp_path / f"leaderboard.{end}").read_text("utf-8") for end in ("md", "html"))
    for text in page, short, web, " ".join(capsys.readouterr().out.split()):
        assert f"wine is left out: {reason}" in text


def test_a_tier_ends_where_its_first_method_is_clearly_better(tmp_path):
    turns = np.tile([0.01, -0.01], 6)
    scores = {"a": 0.8 + turns, "b": 0.8 - turns, "c": 0.5 + turns, "d": 0.5 - turns}
    rows = table(report(tmp_path, grid(scores | {"e": 0.1 + turns})))
    assert [rows[name]["Tier"] for name in "abcde"] == list("11223")


def test_every_page_counts_the_same_wins(tmp_path):
    """On d0 a has the better mean, though b wins two of the three cells."""
    rows = grid({"a": [0.9, 0.5, 0.6], "b": [0.1, 0.6, 0.6]}, rate=0)
    for rate in 0.2, 0.5:
        rows += grid({"a": [0.4, 0.5, 0.6], "b": [0.5, 0.6, 0.6]}, rate=rate)
    page = report(tmp_path, rows, "--format=site", "--focus=a")
    assert "| b | 1 | 1 |" in page
    row = (tmp_path / "site/method-a.html").read_text("utf-8").partition("method-b.html")[2]
    assert re.findall(r"<td[^>]*>([^<]+)</td>", row)[:4] == ["1", "1", "1", "d1"]
