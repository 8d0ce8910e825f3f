"""The published scores and the references that the records carry."""

import csv
import re
from importlib.resources import files

import pytest

from imcbench import Dataset, Method
from imcbench.plugin import registry
from imcbench_plugins.methods.records import ALL_RECORDS

RECORDS = {**{method.name: method for method in ALL_RECORDS}, **registry.records(Dataset)}


def test_completers_published_scores_all_come_from_its_own_paper():
    published = RECORDS["completer"].published
    assert len(published) == 8 and all("COMPLETER, CVPR" in score.source for score in published)


def test_each_score_from_the_dcp_table_is_in_that_methods_own_row(shared):
    with (shared / "published/dcp_rates.csv").open() as file:
        table = {
            (r["method"].lower().replace("-", ""), r["dataset"].lower(), float(r["rate"])): r
            for r in csv.DictReader(file)
            if r["metric"] == "acc"
        }
    ours = {
        (name, score.dataset, score.rate): 100 * score.scores["acc"]
        for name, record in registry.records(Method).items()
        for score in record.published
        if "DCP" in score.source
    }
    assert ours and ours == pytest.approx({key: float(table[key]["mean"]) for key in ours})


def test_a_methods_citation_and_its_bibtex_give_the_same_year():
    for record in registry.records(Method).values():
        if record.bibtex:
            assert f"year = {{{record.citation[-4:]}}}" in record.bibtex, record.name
    assert RECORDS["eerimvc"].citation.endswith("TPAMI 2021")


def test_scene_15_credits_those_who_brought_it_to_15_classes():
    for text in RECORDS["scene-15"].credit, RECORDS["scene-15"].bibtex:
        assert "Fei-Fei" in text and "Lazebnik" in text


def test_every_reference_is_cited_and_every_article_has_its_volume_and_pages():
    text = (files("imcbench_plugins.literature") / "references.bib").read_text("utf-8")
    cited = "".join(record.bibtex for record in RECORDS.values())
    for entry in re.findall(r"^@.*?^}", text, re.M | re.S):
        assert entry in cited
        if entry.startswith("@article"):
            assert "volume = " in entry and "pages = " in entry, entry
