"""The committed arena is what today's methods, settings, data and masks give."""

import json
from pathlib import Path

import pytest

import imcbench
from imcbench.benchmark.engine.job import Job
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.report.ranking import is_excused
from imcbench.benchmark.results import runs_file
from imcbench.methods.finding import preset_params
from imcbench.methods.search import class_arguments
from imcbench_plugins.methods.records import ALL_RECORDS

ROWS = runs_file.read(Path(__file__).parents[2] / "leaderboards/arena")


def key_now(method, preset, code, row):
    """The key of the row's run under this preset and code. It needs no data."""
    params, components = class_arguments(method, preset, row.n_clusters)
    params |= {"n_clusters": row.n_clusters, "random_state": row.seed}
    params |= {"precision": "float32"} if method.accelerated else {}
    job = Job(method=method, params=params, device=None, code=code, components=components)
    return job.keys(row.data_hash, row.mask_hash)[0]


@pytest.mark.parametrize("method", ALL_RECORDS, ids=lambda method: method.name)
def test_a_method_has_not_changed_since_its_runs(method):
    """If this fails, see "Suite `arena`" in docs/tuning.md."""
    fitted = [row for row in ROWS if row.method == method.name and row.status != "skipped"]
    assert fitted
    preset, code = preset_params(method, "tuned"), code_of(method.target)
    expected = [key_now(method, preset, code, row) for row in fitted]
    assert [row.key.partition("-")[0] for row in fitted] == expected
    for imports in {row.imports for row in fitted if row.imports}:
        assert code.is_current(json.loads(imports))


def test_the_data_and_masks_have_not_changed(catalogue, tmp_path):
    planned = imcbench.run(suite="arena", methods="mean-kmeans", dry_run=True, out=tmp_path)
    columns = ["dataset", "rate", "seed", "n_clusters", "data_hash", "mask_hash"]
    recorded = {tuple(getattr(row, name) for name in columns) for row in ROWS}
    assert recorded == set(planned[columns].itertuples(index=False, name=None))


def test_every_method_met_the_whole_grid_and_at_most_one_run_in_a_hundred_broke():
    runs = runs_file.to_frame([row for row in ROWS if not row.run_by])
    cases = runs.groupby(["dataset", "rate", "seed"]).size()
    assert cases.tolist() == [len(ALL_RECORDS)] * (16 * 3 * 5)
    assert (runs["status"][~is_excused(runs)] != "ok").mean() <= 0.01
