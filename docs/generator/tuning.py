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
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import describe_params
from imcbench.methods.tunings import read_tunings
from imcbench_plugins.methods.records import ALL_RECORDS

TUNING = ROOT / "leaderboards/tuning"
OUT_OF_DATE = "† Tuned for earlier code or another search space, and left out of the next table."


def winners_runs():
    """The trials that won, among the tunings of today's code."""
    runs, tunings = runs_of("tuning/trials"), read_tunings(TUNING)
    won = {m.name: tunings[m.name].trial for m in ALL_RECORDS if has_current_tuning(m)}
    return runs[runs["trial"] == runs["base_method"].map(won)]


def development_ratings(runs):
    """Elo by method. As in the arena, none plays on a dataset with more views than it takes."""
    runs = runs[runs["n_views"] == runs.groupby("dataset")["n_views"].transform("max")]
    [section] = sections_of(runs.assign(method=runs["base_method"], dataset_params="{}"))
    return section.rankings[0].methods["rating"]


def tuned_settings():
    trials, tunings = runs_file.read(TUNING / "trials"), read_tunings(TUNING)
    ratings = development_ratings(winners_runs()).map("{:.0f}".format)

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
            ratings.get(method.name, ""),
        ]

    header = ["Method", "Winning setting", "Trials", "Datasets", "Mean score", "Over `fast`"]
    rows = [row(method) for method in ALL_RECORDS if method.name in tunings]
    is_marked = any(row[0].endswith("†") for row in rows)
    return table([*header, "Elo"], rows, 2) + f"\n\n{OUT_OF_DATE}" * is_marked


def near_chance_cases():
    """By method and dataset, the ACC of one cluster, k-means, the winner and the best trial."""
    by = ["base_method", "dataset"]
    cases = winners_runs().set_index(by)[["largest_class", "acc"]]
    cases.insert(1, "k-means", cases["acc"]["mean-kmeans"].reindex(cases.index, level="dataset"))
    cases["best"] = runs_of("tuning/trials").groupby(by)["acc"].max()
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
    filled = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    header, *rows = zip(*filled, strict=True)
    return table(header, rows, 1)
