"""What the tuning of the built-in methods chose."""

import json
import runpy

import pandas as pd

from generator.common import (
    ROOT,
    runs_of,
    table,
)
from generator.staleness import has_current_tuning
from imcbench.benchmark.commands.tuning.rule import final_scores, mean_scores
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import describe_params
from imcbench.methods.tunings import read_tunings
from imcbench_plugins.methods.records import ALL_RECORDS

TUNING = ROOT / "leaderboards/tuning"


def tuned_settings():
    trials, tunings = runs_file.read(TUNING / "trials"), read_tunings(TUNING)

    def row(method):
        tuning = tunings[method.name]
        own = [run for run in trials if run.base_method == method.name]
        pair = mean_scores([run for run in own if run.trial in (1, tuning.trial)])
        return [
            f"`{method.name}`" + " †" * (not has_current_tuning(method)),
            describe_params(json.dumps(tuning.params)),
            str(tuning.trials),
            str(len(tuning.datasets)),
            f"{100 * final_scores(own)[tuning.trial]:.1f}",
            f"{100 * (pair[tuning.trial] - pair[1]):+.1f}",
        ]

    header = ["Method", "Winning setting", "Trials", "Datasets", "Mean score", "Over `fast`"]
    return table(header, [row(method) for method in ALL_RECORDS if method.name in tunings], 2)


def near_chance_cases():
    """By method and dataset, the ACC of one cluster, k-means, the winner and the best trial.

    Only tunings of today's code count.
    """
    runs, tunings = runs_of("tuning/trials"), read_tunings(TUNING)
    current = [method.name for method in ALL_RECORDS if has_current_tuning(method)]
    runs = runs[runs["base_method"].isin(current)]
    is_winner = runs["trial"] == runs["base_method"].map({n: t.trial for n, t in tunings.items()})
    by = ["base_method", "dataset"]
    cases = runs[is_winner].set_index(by)[["largest_class", "acc"]]
    cases.insert(1, "k-means", cases["acc"]["mean-kmeans"].reindex(cases.index, level="dataset"))
    cases["best"] = runs.groupby(by)["acc"].max()
    lead = cases.sub(cases["largest_class"], axis=0)
    return cases[(lead["k-means"] > 0.2) & (lead["acc"] < 0.15)]


def near_chance():
    rows = [
        [f"`{method}`", f"`{dataset}`", *(f"{100 * x:.0f}" for x in scores)]
        for (method, dataset), scores in near_chance_cases().iterrows()
    ]
    header = ["Method", "Dataset", "One cluster", "`mean-kmeans`", "Winner", "Best trial"]
    return table(header, rows, 2) if rows else "There is no such case."


def step_budgets():
    def shown(value, form):
        return "" if pd.isna(value) else form.format(value)

    budgets = runpy.run_path(str(ROOT / "benchmarks/step_budgets.py"))["budgets"](TUNING)
    rows = [
        [
            f"`{name}`",
            *(shown(own[factor], "{:.1f}") for factor in (1, 4, 16)),
            f"{own['factor']}×" + ", held back" * own["held_back"],
            shown(own["seconds"], "{:.0f} s"),
        ]
        for name, own in budgets.iterrows()
    ]
    header = ["Method", "ACC at 1×", "At 4×", "At 16×", "Steps under `tuned`", "CPU on Scene-15"]
    return table(header, rows, 1)
