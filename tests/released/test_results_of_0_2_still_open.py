"""Version 0.2 wrote these files: a row for each way that a run ends. Never write them again."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench import Metric
from imcbench.benchmark.commands.tuning.rule import winning_trial
from imcbench.benchmark.engine import job
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.engine.store import Store
from imcbench.benchmark.results import runs_file, upgrade
from imcbench.benchmark.results.partial import is_partial
from imcbench.cli import main

BOARD = Path("board")


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    """The rows by method, with a copy of the files as the working folder."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "results-0.2", tmp_path / "copy"))
    monkeypatch.setattr(job, "PROTOCOL", 1)  # a later protocol rightly fits them again
    return {row.method: row for row in runs_file.read(BOARD)}


def run(methods, **options):
    grid = {"datasets": "wine", "rates": 0.5, "seeds": 1, "jobs": 1, "out": BOARD}
    return imcbench.run(methods=methods, quiet=True, **grid | options)


def as_text(folder):
    return pd.read_csv(folder / "runs.csv", dtype=str, na_filter=False)


@pytest.mark.parametrize("folder", [BOARD, BOARD / "trials"], ids=str)
def test_every_cell_and_stored_result_is_kept(folder):
    before, rows = as_text(folder), runs_file.read(folder)
    runs_file.write(folder, rows)
    assert runs_file.read(folder) == rows
    changed = before.set_index("method").compare(as_text(folder)[[*before]].set_index("method"))
    assert set(changed.columns.get_level_values(0)) <= {"params", "common_params", "key"}
    assert set(changed.index) <= {"daimc", "daimc@trial1", "daimc@trial2", "pic"}
    for row in (row for row in rows if row.method not in ("pic", "mean-kmeans")):
        result = Store(folder).get(row.key.partition("-")[0])
        assert (result.status, result.seconds) == (row.status, row.seconds)


def test_what_stood_in_messages_and_keys_has_its_columns(old):
    def filled(column):
        return {name: value for name, row in old.items() if (value := getattr(row, column))}

    assert filled("timeout_kind") == {"Sleeps": "wall", "Spins": "cpu"}
    assert filled("loses") == {"Declines": True, "pic": True}
    assert not old["pic"].key
    assert filled("failed_metrics") == {"Moody": "moody"}
    assert [row.trial for row in runs_file.read(BOARD / "trials")] == [1, 2, 1, 2]


def test_columns_that_a_user_added_are_not_taken_for_the_newer_ones():
    notes = {f"note{n}": "mine" for n in range(20)}
    as_text(BOARD).assign(**notes).to_csv(BOARD / "runs.csv", index=False)
    assert [row.user_columns for row in runs_file.read(BOARD)] == [notes] * 9


@pytest.mark.parametrize("lost", ["board/store", "board/runs.csv"])
@pytest.mark.parametrize(
    ("method", "limits", "status"),
    [
        ("Thirds", {}, "ok"),
        ("Declines", {}, "skipped"),
        ("Sleeps", {"timeout": 2}, "timeout"),
        ("Sleeps", {"timeout": 3, "cpu_limit": 1}, "pending"),
        ("Spins", {"cpu_limit": 0.5}, "timeout"),
        ("Spins", {"cpu_limit": 1, "timeout": 0.1}, "pending"),
    ],
)
def test_a_stored_result_answers_without_a_fit(old, lost, method, limits, status):
    shutil.move(lost, "elsewhere")
    [row] = run(f"mine.py:{method}", dry_run=True, **limits).itertuples()
    assert (row.status, row.key) == (status, old[method].key)
    if status == "ok":
        assert (row.acc, row.seconds) == (old[method].scores["acc"], old[method].seconds)


def test_a_row_whose_metric_failed_does_not_answer_for_it(register):
    register(Metric(name="moody", target="sklearn.metrics:rand_score"))
    shutil.rmtree("board/store")
    assert run("mine.py:Moody", dry_run=True).status.tolist() == ["ok"]
    assert run("mine.py:Moody", metrics="moody", dry_run=True).status.tolist() == ["pending"]


def test_the_stopped_command_is_complete_once_its_last_run_is_there():
    assert main(["report", "board"]) == 0
    assert "is partial" in Path("board/leaderboard.md").read_text("utf-8")
    run("mine.py:Stopped", preset="fast", seeds=[1], debug=True)
    assert not is_partial(runs_file.read(BOARD))


def test_a_second_name_of_a_parameter_still_counts(old):
    assert json.loads(old["daimc"].params) == {"starts": 2}
    assert imcbench.reproduce(BOARD, method="daimc").estimator.starts == 2
    tuned = run("daimc,mine.py:Thirds", preset="tuned", dry_run=True)
    settings = dict(zip(tuned.method, map(json.loads, tuned.params), strict=True))
    assert settings == {"daimc": {"front": "none", "starts": 2}, "Thirds": {"front": "none"}}
    assert tuned.stale_tuning.all()  # the file does not say what it was made for
    trials = [row for row in runs_file.read(BOARD / "trials") if row.base_method == "daimc"]
    assert json.loads(winning_trial(trials)) == settings["daimc"]


@pytest.mark.parametrize(
    ("method", "stored", "now"),
    [
        ("kcca-diffusion@few", {"n_neighbors": 3, "n_neighbours": 9}, {"n_neighbours": 3}),
        ("ueaf", {"n_init": None, "starts": 9}, {"starts": 9}),
        ("pic", {"n_neighbors": 3}, {"n_neighbors": 3}),
    ],
)
def test_only_a_second_name_that_counted_replaces_the_first(method, stored, now):
    assert upgrade.method_params(method, stored) == now


def test_a_row_is_verified():
    assert main(["verify", "board", "--methods=mine.py:Thirds", "--tolerance=0"]) == 0


@pytest.mark.parametrize("file", ["wine_view_0.5", "wine_entry_0.3"])
@pytest.mark.parametrize("ending", ["mat", "npz"])
def test_exported_masks_are_those_of_today(file, ending):
    _, masking, rate = file.split("_")
    drawn = run("mine.py:Thirds", masking=masking, rates=rate, dry_run=True)
    read = run("mine.py:Thirds", masks=f"masks/{file}.{ending}", rates=None, dry_run=True)
    assert read.key.tolist() == drawn.key.tolist()


def test_rows_and_masks_with_the_old_names_of_views_get_the_same_columns(catalogue):
    """This dataset may not be shipped, so today's files are given the names that 0.2 took."""
    now, then = json.dumps(["lbp59", "phog40"]), json.dumps(["phog", "lbp"])
    params = {"scene-15": {"views": json.loads(now), "max_samples": 90}}
    run("mine.py:Thirds", datasets="scene-15", params=params, debug=True, out="scenes")
    rows = as_text(Path("scenes")).assign(dataset_params=f'{{"max_samples": 90, "views": {then}}}')
    rows.to_csv("scenes/runs.csv", index=False)
    again = imcbench.reproduce("scenes", method="mine.py:Thirds")
    assert again.scores == again.recorded

    flags = "--param=scene-15.views=lbp59,phog40", "--param=scene-15.max_samples=90"
    assert main(["masks", "--datasets=scene-15", "--rates=0.5", "--seeds=1", *flags]) == 0
    variables = dict(np.load(file := "masks/scene-15_view_0.5.npz"))
    origin = variables["imcbench"].item()
    assert now in origin
    np.savez(file, **variables | {"imcbench": origin.replace(now, then)})
    np.savez("found.npz", labels=again.labels)
    assert main(["score", "found.npz", f"--masks={file}", "--name=found", "--out=scenes"]) == 0
    fitted, scored = runs_file.read(Path("scenes"))
    assert (scored.scores, scored.dataset_params) == (fitted.scores, fitted.dataset_params)


@pytest.mark.parametrize(("scaled", "is_reused"), [(False, False), (True, True)])
def test_a_filled_run_is_fitted_again_if_its_method_may_have_scaled_the_filled_values(
    scaled, is_reused
):
    method = imcbench.Method(name="m", target="mine.py:Thirds", gaps="none", scaled=scaled)
    before = job.Job(method=method, params={}, device=None, code=code_of(method.target))
    assert (replace(before, filled=True).key("d", "m") == before.key("d", "m")) == is_reused
