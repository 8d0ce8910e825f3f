"""Runs the deep methods under presets `fast` and `paper`, to show what the smaller budget costs.

    python benchmarks/paper_budgets.py fast|paper [METHOD ...]

The runs go to leaderboards/tuning/paper-budgets, and are resumed from there. A method whose preset
`fast` slides with the number of clusters also runs as `NAME@fixed`, with the values for few
clusters. docs/methods.md has the results.
"""

import sys
from pathlib import Path

import imcbench
from imcbench.methods.search import class_arguments
from imcbench_plugins.methods.records import neural

FOLDER = Path(__file__).resolve().parents[1] / "leaderboards/tuning/paper-budgets"
RECORDS = {record.name: record for record in neural.RECORDS}
TWO_VIEWS = {"100leaves": {"views": ["margin", "shape"]}, "pie": {"max_views": 2}}
TWO_VIEWS["buaa"] = TWO_VIEWS["cub"] = {}


def sliding_values(method, n_clusters):
    """For that many clusters, the values of preset `fast` that depend on their number."""
    fast = RECORDS[method].presets["fast"]
    arguments, _ = class_arguments(RECORDS[method], fast, n_clusters)
    return {name: value for name, value in arguments.items() if value != fast[name]}


SLIDING = [name for name in RECORDS if sliding_values(name, 2)]


def fit(preset, methods, datasets, seeds):
    """`methods` has each one's parameters."""
    params = methods | {name: TWO_VIEWS[name] for name in datasets}
    grid = {"methods": list(methods), "datasets": datasets, "rates": [0.5], "seeds": seeds}
    imcbench.run(**grid, params=params, preset=preset, precision="float32", out=FOLDER, quiet=True)


def main(preset, methods):
    fit(preset, {name: {} for name in [*methods, "mean-kmeans"]}, ["cub", "100leaves"], seeds=2)
    sliding = [name for name in methods if name in SLIDING]
    if preset == "fast" and sliding:
        fixed = {f"{name}@fixed": sliding_values(name, 2) for name in sliding}
        fit(preset, fixed, ["100leaves"], seeds=2)
        fit(preset, fixed | {name: {} for name in sliding}, ["pie", "buaa"], seeds=1)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or list(RECORDS))
