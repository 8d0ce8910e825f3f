"""The committed runs under presets `fast` and `paper`, and the values for many clusters."""

import pytest

import imcbench
from generator.budgets import SCRIPT, scores
from generator.common import runs_of
from generator.staleness import arguments
from imcbench.methods.search import class_arguments

RECORDS = SCRIPT["RECORDS"]
SLIDING = set(SCRIPT["SLIDING"])


@pytest.mark.parametrize("dataset", ["cub", "100leaves"])
def test_every_deep_method_has_two_seeds_under_both_presets(dataset):
    acc = scores().xs(dataset, level="dataset")[["paper", "fast"]].dropna()
    assert set(acc.index) == {(m, seed) for m in [*RECORDS, "mean-kmeans"] for seed in (0, 1)}


def test_fast_slides_just_where_paper_leads_by_over_three_points_on_100leaves():
    acc = scores().xs("100leaves", level="dataset")
    lead = (acc["paper"] - acc["fixed"].fillna(acc["fast"])).groupby("base_method").mean()
    assert set(lead.index[lead > 3]) == SLIDING | {"ghicmc"}  # which is wide for any number


def test_the_runs_under_fast_have_todays_values():
    runs = runs_of("tuning/paper-budgets")
    for run in runs[(runs["preset"] == "fast") & runs["method"].isin(RECORDS)].itertuples():
        record, n_clusters = RECORDS[run.method], int(run.n_clusters)
        expected = class_arguments(record, record.presets["fast"], n_clusters)
        assert arguments(run.method, run.params, n_clusters) == expected, run.method


@pytest.mark.parametrize("name", sorted(SLIDING))
def test_the_dataset_that_chose_the_values_is_marked(name):
    assert "100leaves" in RECORDS[name].tuned_on


def test_an_estimator_follows_its_number_of_clusters_unless_a_value_is_given():
    model = imcbench.estimator("divide", preset="fast", n_clusters=10)
    assert model.max_steps == 200
    assert model.set_params(n_clusters=100).max_steps == 1000
    assert model.set_params(max_steps=7).max_steps == 7
