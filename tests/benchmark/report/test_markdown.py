import re
import shlex

import pytest

from bench import scores
from boards import grid, report, section
from imcbench.cli import main


def test_a_cell_has_the_mean_and_sample_deviation_with_the_best_in_bold(tmp_path):
    rows = [row for s in range(3) for row in grid({"a": [0.2 * (s + 1)], "b": [0.5]}, seed=s)]
    page = report(tmp_path, rows)
    assert "| a | 40.00 ± 20.00 |" in page and "| b | **50.00 ± 0.00** |" in page


def test_a_ranking_names_the_methods_that_were_timed_on_a_gpu(tmp_path):
    on_cpu = grid({"a": [0.3], "b": [0.4]}, device="cpu")
    assert "GPU" not in report(tmp_path, on_cpu)
    page = report(tmp_path, on_cpu + grid({"deep": [0.5]}, device="cuda:1"))
    assert "do not compare with the others': deep." in section(page, "Overall ranking")
    marked = [line for line in section(page, "Overall ranking").splitlines() if "s (GPU)" in line]
    assert [line.split("|")[2].strip() for line in marked] == ["deep"]


def test_published_scores_stand_beside_ours_and_are_not_ranked(tmp_path):
    page = report(tmp_path, grid({"completer": [0.3], "mine": [0.35]}, dataset="scene-15"))
    assert "| completer | 30.00 | 39.50 | -9.5 |" in section(page, "Beside published")
    assert "| 2 | completer |" in section(page, "Overall ranking")


def test_runs_csv_alone_gives_the_same_page_and_its_command_the_same_scores(bench):
    runs = bench.run("mean-kmeans", datasets="wine", rates=[0.1, 0.3], masking="entry")
    page = bench.page()
    copy = bench.folder / "copy"
    copy.mkdir()
    (bench.out / "runs.csv").replace(copy / "runs.csv")
    assert main(["report", str(copy)]) == 0
    assert (copy / "details.md").read_text() == page
    _, *arguments = shlex.split(page.partition("```sh\n")[2].splitlines()[0])
    assert main([*arguments, "--out=again"]) == 0
    assert scores(bench.saved(bench.folder / "again")) == scores(runs)


@pytest.mark.parametrize("difference", ["data", "presets", "versions of the source"])
def test_folders_that_disagree_are_not_pooled(bench, capsys, difference):
    method = bench.method()
    bench.run(method, seeds=[0], out="one")
    if difference == "data":
        bench.dataset("planted", [[[n + 1, n % 7] for n in range(30)]] * 2, [0, 1, 2] * 10)
    elif difference != "presets":
        bench.method(body="pass")
    bench.run(method, seeds=[1], out="other", preset="paper" if difference == "presets" else None)
    assert main(["report", "one", "other", "--out=both"]) == 2
    assert f"different {difference}" in capsys.readouterr().err
    assert not (bench.folder / "both").exists()


def test_published_scores_are_not_given_to_a_variant(tmp_path):
    scores = {"completer": [0.3], "completer@small": [0.2]}
    page = report(tmp_path, grid(scores, dataset="scene-15", base_method="completer"))
    assert "| 2 | completer@small |" in section(page, "Overall ranking")
    published = section(page, "Beside published")
    assert "| completer | 30.00 | 39.50 |" in published and "@small" not in published


def with_rmse(scores, **columns):
    """Rows from each method's ACC and RMSE on the dataset d0."""
    return [
        {"dataset": "d0", "method": method, "acc": acc, "rmse": rmse, "metrics": "rmse:min,acc:max"}
        | columns
        for method, (acc, rmse) in scores.items()
    ]


def test_a_metric_that_is_no_percentage_keeps_its_scale_and_digits(tmp_path):
    rows = with_rmse(
        {"a": (0.5, 0.001234), "b": (0.6, 1.5), "c": (0.4, 2500)}, metrics="rmse:min+raw,acc:max"
    )
    page = report(tmp_path, rows, "--focus=a")
    assert "| a | **0.001234** | 50.00 |" in page and "| b | 1.500 | **60.00** |" in page
    assert "| c | 2500 |" in page and "RMSE is not a percentage." in page
    assert "| b | 1 | 0 | +1.499 |" in page


def test_an_unranked_metric_is_shown_but_never_ranked_bolded_or_tested(tmp_path):
    rows = with_rmse({"a": (0.5, 0.1), "b": (0.6, 0.2)}, metrics="rmse:min+unranked,acc:max")
    page = report(tmp_path, rows, "--focus=b", "--format=latex")
    assert "| b | 20.00 | **60.00** |" in page and "| a | 10.00 | 50.00 |" in page
    assert "| 1 | b |" in page and "Elo ratings by ACC over" in page
    assert "mean ACC, with Holm" in page and "RMSE is not ranked." in page
    assert r"a & 10.00 & \underline{50.00}" in (tmp_path / "leaderboard.tex").read_text("utf-8")


def test_a_score_that_one_seed_lacks_has_no_mean_and_plays_no_game(tmp_path):
    rows = with_rmse({"a": (0.5, 0.1), "b": (0.6, 0.2)}) + with_rmse({"b": (0.6, 0.2)}, seed=1)
    why = "metric rmse failed: ValueError: empty"
    rows += with_rmse({"a": (0.5, None)}, seed=1, message=why, log="logs/a.txt")
    page = report(tmp_path, rows, "--format=latex")
    assert "| a | n/a | 50.00 ± 0.00 |" in page and re.search(r"\| 1 \| b \|.*\| 100 % \|", page)
    assert f"| ok | a | d0, view at 0.5 (fast) | 1 | {why} (see logs/a.txt) |" in page
    latex = (tmp_path / "leaderboard.tex").read_text("utf-8")
    assert "a & n/a &" in latex


def test_a_ranking_without_a_metric_says_why(tmp_path):
    page = report(tmp_path, grid({"a": [0.5], "b": [None]}), "--format=latex", "--focus=a")
    assert "no two methods have a ranked score in the same cell" in page and "| Elo |" not in page


def test_a_cell_with_a_skipped_seed_has_no_mean(tmp_path):
    rows = grid({"a": [0.5]}) + grid({"a": [None]}, seed=1, status="skipped")
    assert "| a | – | 1.00 s | 1.00 s | 1 | skipped 1/2 |" in report(tmp_path, rows)
