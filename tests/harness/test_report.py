import re
import shlex

import pandas as pd
import pytest

from bench import scores
from imcbench.cli import main

METRICS = "acc:max"


def report(folder, rows):
    """The page for rows of (dataset, method, seed, status, acc)."""
    table = pd.DataFrame(rows, columns=["dataset", "method", "seed", "status", "acc"])
    table = table.assign(masking="view", rate=0.5, preset="fast", metrics=METRICS, format=1)
    table.to_csv(folder / "runs.csv", index=False)
    assert main(["report", str(folder)]) == 0
    return re.sub(" +", " ", (folder / "leaderboard.md").read_text())


def test_a_cell_has_the_mean_and_sample_deviation_with_the_best_in_bold(tmp_path):
    values = {"a": [0.2, 0.4, 0.6], "b": [0.5, 0.5, 0.5]}
    page = report(tmp_path, [("d", m, s, "ok", values[m][s]) for m in values for s in range(3)])
    assert "| a | 40.00 ± 20.00 |" in page and "| b | **50.00 ± 0.00** |" in page


def test_a_skip_narrows_the_cells_and_a_failure_ranks_last(tmp_path):
    rows = [("d", "a", 0, "ok", 0.9), ("d", "b", 0, "ok", 0.8), ("d", "c", 0, "ok", 0.7)]
    rows += [("d", "a", 1, "failed", None), ("d", "b", 1, "ok", 0.8), ("d", "c", 1, "ok", 0.7)]
    rows += [("e", "a", 0, "ok", 0.9), ("e", "b", 0, "ok", 0.1), ("e", "c", 0, "skipped", None)]
    overall = report(tmp_path, rows).partition("Overall ranking")[2].partition("###")[0]
    assert "1 common cell;" in overall
    assert re.findall(r"\| (\w) \| ([\d.]+)", overall) == [
        ("b", "1.00"),
        ("c", "2.00"),
        ("a", "3.00"),
    ]


def test_names_stay_text(tmp_path):
    page = report(tmp_path, [("<b>d</b>", "a|*b*", 0, "ok", 0.5)])
    assert "<b>" not in page and r"a\|\*b\*" in page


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
