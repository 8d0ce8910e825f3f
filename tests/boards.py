"""Leaderboards made from scores that a test states."""

import os
import re
import shutil

import pandas as pd
import pytest

from imcbench.cli import main

DEFAULTS = {"masking": "view", "rate": 0.5, "seed": 0, "preset": "fast", "status": "ok"}
DEFAULTS |= {"metrics": "acc:max", "seconds": 1, "cpu_seconds": 1, "format": 1}
NAMES = ["a|b", "<script>", "50%_x", "=1+1", r"$\bad{&#~^", "[x](y)"]


def save_runs(folder, rows):
    pd.DataFrame([DEFAULTS | row for row in rows]).to_csv(folder / "runs.csv", index=False)


def report(folder, rows, *flags):
    """The full page for rows that are dicts, with its padding removed."""
    save_runs(folder, rows)
    assert main(["report", str(folder), *flags]) == 0
    return re.sub(" +", " ", (folder / "details.md").read_text("utf-8"))


def grid(scores, **columns):
    """Rows from each method's ACC on the datasets d0, d1, …"""
    return [
        {"dataset": f"d{d}", "method": method, "acc": acc} | columns
        for method, values in scores.items()
        for d, acc in enumerate(values)
    ]


def section(page, heading):
    return page.partition(heading)[2].partition("\n##")[0]


def awkward():
    """Rows whose methods and datasets have names that mean something in some format."""
    return [
        {"dataset": dataset, "method": method, "rate": rate, "acc": (m + 1) / 10 - rate / 10}
        for dataset in NAMES
        for m, method in enumerate(NAMES)
        for rate in (0, 0.5)
    ]


def program(name):
    """The path of a program that a test drives. Without it, the test fails in CI or is skipped."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return shutil.which(name) or give_up(f"{name} is not installed")
