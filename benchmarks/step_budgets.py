"""Gives more steps to the tuned deep methods that gain from them.

    python benchmarks/step_budgets.py [FOLDER]

FOLDER is the `--out` of `imcbench tune`, by default leaderboards/tuning. The runs go to its folders
`steps` and `times`, and are resumed from there. `budgeted/tuned.toml` gets every setting, with the
steps that were chosen. docs/tuning.md states the rule.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import imcbench
from imcbench.benchmark.report.scores import complete_means
from imcbench.benchmark.results import runs_file
from imcbench.methods.tunings import add_tunings, read_tunings
from imcbench_plugins.methods.records import neural

COMMITTED = Path(__file__).resolve().parents[1] / "leaderboards/tuning"
DATASETS = ["scene-15", "handwritten", "ngs"]
CASES = {"suite": "dev", "datasets": DATASETS, "rates": [0.5], "seeds": [100, 101]}
TIMED = {"datasets": ["scene-15"], "rates": [0.5], "seeds": [100], "precision": "float32"}
CASES["preset"] = TIMED["preset"] = "fast"  # each winner comes on top of it
FACTORS = [1, 4, 16]
GAIN, MAX_SECONDS = 3, 40  # points of ACC, and CPU seconds of a fit on the whole of Scene-15


def deep_methods(folder):
    tunings = read_tunings(folder)
    return [record.name for record in neural.RECORDS if record.name in tunings]


def lengthened(method, factor):
    """The parameters that make each phase of preset `fast` that many times as long."""
    fast = imcbench.estimator(method, preset="fast", n_clusters=2).get_params()
    lengths = [name for name in fast if name.endswith("epochs") or name == "max_steps"]
    return {name: multiplied(factor, fast[name]) for name in lengths if factor > 1}


def multiplied(factor, length):
    """A length is a number, or slides as in "200..1000 for K in 20..100"."""
    if isinstance(length, str):
        return re.sub(r"\d+", lambda number: str(factor * int(number[0])), length, count=2)
    return factor * length


def fit(folder, into, methods, factors, options):
    winners = read_tunings(folder)
    params = {
        f"{method}@x{factor}": winners[method].params | lengthened(method, factor)
        for method in methods
        for factor in factors
    }
    if variants := list(params):
        params |= {name: {"max_views": 2} for name in options["datasets"]}
        imcbench.run(methods=variants, params=params, out=folder / into, quiet=True, **options)


def means(folder, column):
    """Methods × factors. A run without a result leaves a gap."""
    if not (rows := runs_file.read(folder)):
        return pd.DataFrame(columns=FACTORS, dtype=float)
    runs = runs_file.to_frame(rows)
    factors = runs["method"].str.extract(r"@x(\d+)$")[0].astype(int)
    levels = ["base_method", "factor"]
    values = runs.assign(factor=factors).set_index(levels)[[column]]
    return complete_means(values, levels)[column].unstack().reindex(columns=FACTORS)


def gaining(folder):
    acc = 100 * means(folder / "steps", "acc")
    return list(acc.index[acc[4] - acc[1] > GAIN])


def budgets(folder):
    """Per deep method: ACC at 1, 4 and 16 times its steps, its `factor`, and if it is `held_back`.

    The cap on the factor, and the `seconds` on Scene-15, lie on the line through the times at 1
    and 4.
    """
    acc = 100 * means(folder / "steps", "acc")
    times = means(folder / "times", "cpu_seconds").reindex(acc.index)
    slope = (times[4] - times[1]) / 3
    cap = (1 + (MAX_SECONDS - times[1]) / slope).round().clip(1)
    wanted = pd.Series(np.where(acc[16] - acc[4] > GAIN, 16, 4), acc.index)
    factor = wanted.clip(upper=cap).where(acc.index.isin(gaining(folder)), 1).astype(int)
    seconds = times[1] + slope * (factor - 1)
    return acc.assign(factor=factor, seconds=seconds, held_back=cap < wanted)


def budgeted_tunings(folder):
    tunings = read_tunings(folder)
    for method, factor in budgets(folder)["factor"].items():
        params = tunings[method].params | lengthened(method, factor)
        tunings[method] = replace(tunings[method], params=params)
    return tunings


def main(folder):
    fit(folder, "steps", deep_methods(folder), [1, 4], CASES)
    fit(folder, "steps", gaining(folder), [16], CASES)
    fit(folder, "times", gaining(folder), [1, 4], TIMED)
    print(budgets(folder).round(1))
    (folder / "budgeted").mkdir(exist_ok=True)
    add_tunings(folder / "budgeted", budgeted_tunings(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else COMMITTED)
