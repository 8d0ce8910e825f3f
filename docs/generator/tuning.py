"""What the tuning of the built-in methods chose."""

import json
import runpy

import pandas as pd

from generator.common import (
    ROOT,
    means_of,
    runs_of,
    table,
)
from imcbench.benchmark.results.display_names import describe_params
from imcbench.methods.tunings import read_tunings
from imcbench_plugins.methods.records import TUNED_RECORDS

TUNING = ROOT / "leaderboards/tuning"


def tuned_settings():
    acc, tunings = means_of("tuning/trials")["acc"].unstack("method"), read_tunings(TUNING)

    def row(name):
        tuning = tunings[name]
        both = acc[[f"{name}@trial1", f"{name}@trial{tuning.trial}"]].dropna()
        setting = describe_params(json.dumps(tuning.params))
        return [f"`{name}`", setting, str(tuning.trials), *(f"{100 * x:.1f}" for x in both.mean())]

    header = ["Method", "Winning setting", "Trials", "ACC under `fast`", "ACC of the winner"]
    return table(header, [row(method.name) for method in TUNED_RECORDS], 2)


def near_chance():
    runs, tunings = runs_of("tuning/trials"), read_tunings(TUNING)
    floor = runs.groupby("dataset")["largest_class"].max()
    acc = runs.pivot(index="dataset", columns="method", values="acc")
    won = {name: acc[f"{name}@trial{tuning.trial}"] for name, tuning in tunings.items()}
    behind_front = runs[runs["params"].map(lambda text: json.loads(text)["front"] == "pca")]
    best = behind_front.groupby(["base_method", "dataset"])["acc"].max()
    rows = []
    for name, own in won.items():
        for dataset in floor.index[(won["mean-kmeans"] - floor > 0.2) & (own - floor < 0.15)]:
            scores = floor[dataset], won["mean-kmeans"][dataset], own[dataset], best[name, dataset]
            rows.append([f"`{name}`", f"`{dataset}`", *(f"{100 * x:.0f}" for x in scores)])
    header = ["Method", "Dataset", "One cluster", "`mean-kmeans`", "Winner", "Best behind `pca`"]
    return table(header, rows, 2)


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
