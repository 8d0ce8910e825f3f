"""The cells that a run has where its flags name none."""

import shlex

import pandas as pd
import pytest

import imcbench
from imcbench.cli import main

QUICK = {("noisy-digits", 0.5), ("wine", 0), ("wine", 0.5)}


def cells(runs):
    return set(zip(runs["dataset"], runs["rate"], strict=True))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, QUICK),
        ({"rates": [0]}, {("noisy-digits", 0), ("wine", 0)}),
        ({"datasets": "noisy-digits"}, {("noisy-digits", 0), ("noisy-digits", 0.5)}),
        ({"datasets": "noisy-digits", "suite": "quick"}, {("noisy-digits", 0.5)}),
    ],
)
def test_a_datasets_own_rates_hold_only_in_its_suite(tmp_path, options, expected):
    runs = imcbench.run(methods="mean-kmeans", out=tmp_path, dry_run=True, quiet=True, **options)
    assert cells(runs) == expected


def test_the_recorded_command_repeats_the_default_grid(tmp_path):
    runs = imcbench.run(methods="mean-kmeans", seeds=1, out=tmp_path, debug=True, quiet=True)
    _, *words = shlex.split(runs["command"][0])
    assert main([*words, "--debug", "--out", str(tmp_path / "again")]) == 0
    assert cells(pd.read_csv(tmp_path / "again/runs.csv")) == QUICK
