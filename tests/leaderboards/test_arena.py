"""The committed arena has today's data and masks, and says which methods have changed."""

import re
from dataclasses import replace
from pathlib import Path

import imcbench
from generator.staleness import is_current, stale_methods
from imcbench.benchmark.results import runs_file

ARENA = Path(__file__).parents[2] / "leaderboards/arena"
ROWS = runs_file.read(ARENA)


def test_a_row_with_another_setting_than_the_shipped_one_is_out_of_date():
    row = next(row for row in runs_file.read(ARENA.parent / "quick") if is_current(row))
    assert stale_methods([replace(row, common_params='{"a": 1}')]) == [row.method]
    assert not is_current(replace(row, device="cuda"))
    assert not is_current(replace(row, imports='{"imcbench_plugins/__init__.py": "edited"}'))
    assert is_current(replace(row, imports='{"a_library.py": "any"}'))


def test_the_page_names_each_method_that_has_changed_since_its_runs():
    notice = re.search(r"Out of date.*: (.*)\.", (ARENA / "leaderboard.md").read_text("utf-8"))
    assert (notice[1].split(", ") if notice else []) == stale_methods(ROWS)


def test_the_data_and_masks_have_not_changed(catalogue, tmp_path):
    grid = {"suite": "arena", "methods": "mean-kmeans"}
    planned = imcbench.run(**grid, dry_run=True, out=tmp_path)
    columns = ["dataset", "rate", "seed", "n_clusters", "data_hash", "mask_hash"]
    recorded = {tuple(getattr(row, name) for name in columns) for row in ROWS}
    assert recorded == set(planned[columns].itertuples(index=False, name=None))
