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


def test_a_skip_narrows_the_cells_and_a_failure_ranks_last(tmp_path):
    rows = grid({"a": [0.9, 0.9], "b": [0.8, 0.1], "c": [0.7]})
    rows += [{"dataset": "d1", "method": "c", "status": "skipped"}]
    rows += grid({"b": [0.8], "c": [0.7]}, seed=1) + grid({"a": [None]}, seed=1, status="failed")
    overall = section(report(tmp_path, rows), "Overall ranking")
    assert "in 1 common cell;" in overall
    assert re.findall(r"\| ([a-c]) \| ([\d.]+)", overall) == [
        ("b", "1.00"),
        ("c", "2.00"),
        ("a", "3.00"),
    ]


def test_two_view_methods_do_not_narrow_the_table_of_the_others(tmp_path):
    rows = grid({"a": [0.5, 0.9], "b": [0.6, 0.1], "pair": [0.7]})
    rows = [row | {"n_views": 2 if row["dataset"] == "d0" else 3} for row in rows]
    page = report(tmp_path, rows)
    assert "| 1 | pair | 1.00 | 100 % |" in section(page, "ranking: two-view datasets")
    everywhere = section(page, "ranking: all datasets")
    assert "| 1 | a | 1.50 | 1.00 to 2.00 | 50 % |" in everywhere and "pair" not in everywhere


def test_a_dataset_weighs_the_same_however_many_rates_it_has(tmp_path):
    rows = grid({"a": [0.9, 0.1], "b": [0.5, 0.5]})
    rows += [row for rate in (0.1, 0.2) for row in grid({"a": [0.9], "b": [0.5]}, rate=rate)]
    assert "| 1 | a | 1.50 |" in report(tmp_path, rows)


def test_published_scores_stand_beside_ours_and_are_not_ranked(tmp_path):
    page = report(tmp_path, grid({"completer": [0.3], "mine": [0.35]}, dataset="scene-15"))
    assert "| completer | 30.00 | 39.50 | -9.5 |" in section(page, "Beside published")
    assert "| 2 | completer | 2.00 |" in section(page, "Overall ranking")


def test_the_figures_are_those_that_the_page_links(tmp_path):
    values = {"a": [0.9] * 5, "b": [0.5] * 5, "c": [0.1] * 5}
    for rows, count in [(grid(values) + grid({"a": [1]}, rate=0), 3), (grid(values)[:5], 0)]:
        linked = re.findall(r"^!\[.*\]\((.*)\)$", report(tmp_path, rows), re.M)
        assert sorted(tmp_path / name for name in linked) == sorted(tmp_path.glob("figures/*"))
        assert len(linked) == count


def test_runs_csv_alone_gives_the_same_page_and_its_command_the_same_scores(bench):
    runs = bench.run("mean-kmeans", datasets="wine", rates=[0.1, 0.3], masking="entry")
    page = bench.page()
    copy = bench.folder / "copy"
    copy.mkdir()
    (bench.out / "runs.csv").replace(copy / "runs.csv")
    assert main(["report", str(copy)]) == 0
    assert (copy / "leaderboard.md").read_text() == page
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
