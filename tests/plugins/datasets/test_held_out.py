"""The test track is loaded here, and never clustered."""

import csv
import re
import sys

import numpy as np
import pytest

import imcbench
from imcbench_plugins.datasets.records.held_out import RECORDS

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_a_dataset_is_what_its_summary_says(record, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    data = imcbench.load(record.name)
    views = [f"{name} {dim}" for name, dim in zip(data.view_names, data.view_dims, strict=True)]
    views = ", ".join(views) if len(views) < 12 else f"{len(views)} views of {data.view_dims[0]}"
    classes = f"{data.n_classes} classes" if data.n_classes else "no labels"
    assert re.fullmatch(f"{data.n_samples:,} [a-z ]+, {classes}; {views}(;.*)?", record.summary)
    assert imcbench.presence(data.views).all() == (record.name != "tcga-brca")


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


def test_every_file_is_pinned_to_its_source(shared):
    with (shared / "data/test-track/sources.csv").open() as table:
        rows = csv.DictReader(table)
        sources = {(r["dataset"], f"test-track/{r['file']}", r["url"], r["sha256"]) for r in rows}
    assert {(r.name, f.path, f.url, f.sha256) for r in RECORDS for f in r.files} == sources
