"""Two settings of a method stand side by side, and are never ranked as one."""

import json
import re
import shlex

import pytest

from bench import scores
from boards import grid, report, section
from imcbench import InputError
from imcbench.cli import main


def test_variants_stand_side_by_side_and_their_command_repeats_them(bench):
    flags = ["--param=knn-kmeans@one.n_neighbors=1", "--seeds=1"]
    assert main([*bench.arguments("knn-kmeans", "knn-kmeans@one", datasets="wine"), *flags]) == 0
    saved = bench.saved()
    assert saved.method.tolist() == ["knn-kmeans", "knn-kmeans@one"] and saved.nmi.nunique() == 2
    ranking = section(bench.page(), "Overall ranking")
    assert "| knn-kmeans " in ranking and "| knn-kmeans@one " in ranking
    assert main([*shlex.split(saved.command[0])[1:], "--out=again"]) == 0
    assert scores(bench.saved(bench.folder / "again")) == scores(saved)


def test_a_variant_inherits_parameters_and_equal_settings_share_a_fit(bench):
    method = bench.method()
    params = {"Plain": {"pause": 0.001}, "Plain@slow": {"pause": 0.002}}
    runs = bench.run(method, f"{method}@same", f"{method}@slow", seeds=1, params=params)
    pauses = {run.method: json.loads(run.params)["pause"] for run in runs.itertuples()}
    assert pauses == {"Plain": 0.001, "Plain@same": 0.001, "Plain@slow": 0.002}
    assert len(bench.fits()) == 2 and set(runs.base_method) == {"Plain"}


def test_a_parameter_for_a_variant_that_does_not_run_is_refused(bench):
    with pytest.raises(InputError, match="Did you mean 'pic@few'"):
        bench.run("pic@few", params={"pic@fwe": {"n_neighbors": 3}})


@pytest.mark.parametrize(("common", "names"), [(None, 2), ("{}", 1)], ids=["given", "of a suite"])
def test_a_setting_per_dataset_is_one_method_only_if_a_suite_records_it(tmp_path, common, names):
    rows = grid({"m": [0.9, 0.9]}, common_params=common) + grid({"rival": [0.5, 0.5]})
    for width, row in enumerate(rows[:2]):
        row["params"] = json.dumps({"depth": 3, "width": width})
    page = report(tmp_path, rows)
    assert ("| m (width=0) |" in page and "| m (width=1) |" in page) == (names == 2)
    assert bool(re.search(r"\| 1 \| m \| \d+ \| 2 of 2 \| 100 %", page)) == (names == 1)


def test_the_number_of_clusters_is_withheld_from_methods_that_estimate_it(bench):
    (bench.folder / "counts.py").write_text(
        "class Counts:\n"
        "    def __init__(self, n_clusters=None, random_state=None): self.k = n_clusters or 7\n"
        "    def fit_predict(self, views): return [i % self.k for i in range(120)]\n"
    )
    runs = bench.run("counts.py:Counts", bench.method(), clusters="auto", seeds=1)
    assert dict(runs[["method", "clusters_found"]].values) == {"Counts@auto": 7, "Plain": 3}
    flags = "--methods=counts.py:Counts@auto", f"--datasets={bench.data}"
    assert main(["verify", str(bench.out), *flags]) == 0
