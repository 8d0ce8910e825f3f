"""The arenas' datasets are loaded here, and never clustered."""

import csv
import re
import runpy
import sys

import numpy as np
import pytest

import imcbench
from imcbench_plugins.datasets.records import first_arena, second_arena

pytestmark = pytest.mark.usefixtures("catalogue")


def check_summary(record, data):
    views = [f"{name} {dim}" for name, dim in zip(data.view_names, data.view_dims, strict=True)]
    views = ", ".join(views) if len(views) < 12 else f"{len(views)} views of {data.view_dims[0]}"
    classes = f"{data.n_classes} classes" if data.n_classes else "no labels"
    n_complete = imcbench.presence(data.views).all(axis=1).sum()
    gaps = f"; {n_complete:,} [a-z]+ are complete" if n_complete < data.n_samples else ""
    assert re.fullmatch(f"{data.n_samples:,} [a-z ]+, {classes}; {views}{gaps}", record.summary)


@pytest.mark.parametrize("record", first_arena.RECORDS, ids=lambda record: record.name)
def test_a_dataset_of_the_first_is_what_its_summary_says(record, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    check_summary(record, imcbench.load(record.name))


@pytest.mark.parametrize("record", second_arena.RECORDS, ids=lambda record: record.name)
def test_a_dataset_of_the_second_has_the_arrays_that_were_fixed_for_it(record, shared):
    check_summary(record, data := imcbench.load(record.name))
    fixed = runpy.run_path(str(shared / "data/second-arena/views.py"))
    views, classes = fixed["load_named"](record.name)
    assert data.view_names == list(views) and data.ids is None
    for view, expected in zip(data.views, views.values(), strict=True):
        assert np.array_equal(view, expected, equal_nan=True)
    assert (np.unique(data.labels, return_inverse=True)[1] == classes).all()


@pytest.mark.parametrize(
    ("name", "params", "smallest", "largest"),
    [
        ("tcga-kipan", {}, ("chromophobe", 66), ("clear cell", 317)),
        ("tcga-brca", {"subtyped": True}, ("Her2", 63), ("LumA", 380)),
        ("rosmap", {}, (0, 169), (1, 182)),
    ],
)
def test_the_classes_have_their_known_sizes(name, params, smallest, largest):
    classes, sizes = np.unique(imcbench.load(name, **params).labels, return_counts=True)
    found = sorted(zip(classes.tolist(), sizes.tolist(), strict=True), key=lambda pair: pair[1])
    assert (found[0], found[-1]) == (smallest, largest)


def test_the_cohorts_patients_keep_their_own_views():
    present = imcbench.presence(imcbench.load("tcga-brca").views)
    assert np.bincount(present @ [1, 2]).tolist() == [0, 120, 251, 635]


@pytest.mark.parametrize(
    ("folder", "records"),
    [("test-track", first_arena.RECORDS), ("second-arena", second_arena.RECORDS)],
)
def test_every_file_is_pinned_to_its_source(shared, folder, records):
    with (shared / "data" / folder / "sources.csv").open() as table:
        rows = csv.DictReader(table)
        sources = {(r["dataset"], f"{folder}/{r['file']}", r["url"], r["sha256"]) for r in rows}
    assert {(r.name, f.path, f.url, f.sha256) for r in records for f in r.files} == sources
