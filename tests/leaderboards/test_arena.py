"""The committed arena has today's settings, data and masks, and says which code has changed."""

import json
import re
from pathlib import Path

import pytest

import imcbench
from generator.staleness import stale_methods
from imcbench.benchmark.report.ranking import is_excused
from imcbench.benchmark.results import runs_file
from imcbench.methods.finding import preset_params
from imcbench_plugins.methods.records import TUNED_RECORDS

ARENA = Path(__file__).parents[2] / "leaderboards/arena"
ROWS = runs_file.read(ARENA)


@pytest.mark.parametrize("method", TUNED_RECORDS, ids=lambda method: method.name)
def test_a_method_ran_with_its_shipped_setting(method):
    settings = {row.params for row in ROWS if row.method == method.name}
    assert list(map(json.loads, settings)) == [preset_params(method, "tuned")]


def test_the_page_names_each_method_that_has_changed_since_its_runs():
    notice = re.search(r"Out of date.*: (.*)\.", (ARENA / "leaderboard.md").read_text("utf-8"))
    assert (notice[1].split(", ") if notice else []) == stale_methods(ROWS)


def test_the_data_and_masks_have_not_changed(catalogue, tmp_path):
    planned = imcbench.run(suite="arena", methods="mean-kmeans", dry_run=True, out=tmp_path)
    columns = ["dataset", "rate", "seed", "n_clusters", "data_hash", "mask_hash"]
    recorded = {tuple(getattr(row, name) for name in columns) for row in ROWS}
    assert recorded == set(planned[columns].itertuples(index=False, name=None))


def test_every_method_met_the_whole_grid_and_at_most_one_run_in_a_hundred_broke():
    runs = runs_file.to_frame([row for row in ROWS if not row.run_by])
    cases = runs.groupby(["dataset", "rate", "seed"]).size()
    assert cases.tolist() == [len(TUNED_RECORDS)] * (16 * 3 * 5)
    assert (runs["status"][~is_excused(runs)] != "ok").mean() <= 0.01
