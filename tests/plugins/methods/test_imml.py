"""A stranger's estimators plug in unchanged."""

import pytest

from imcbench.plugin.targets import resolve
from imcbench_plugins import imml


def test_without_the_package_there_are_no_such_methods(monkeypatch):
    monkeypatch.setattr(imml, "find_spec", lambda name: None)
    assert imml.imcbench_methods() == []


def test_each_record_names_a_class_of_imml_that_takes_its_preset():
    package = pytest.importorskip("imml.cluster")
    for record in imml.imcbench_methods():
        cls = resolve(record.target)
        assert cls is getattr(package, record.name.removeprefix("imml-").upper())
        assert cls(n_clusters=3, random_state=0, **record.presets["fast"]).n_clusters == 3


def test_its_clusterers_find_planted_clusters_through_the_harness(bench):
    pytest.importorskip("imml.cluster")
    runs = bench.run("imml-nemo", "imml-eeimvc", rates=0.2, seeds=1)
    assert runs.status.tolist() == ["ok", "ok"] and runs.acc.min() > 0.9


def test_daimc_is_not_handed_the_scaling_that_leaves_it_at_chance(bench):
    pytest.importorskip("imml.cluster")
    assert bench.run("imml-daimc", datasets="wine", seeds=1).nmi.item() > 0.15
