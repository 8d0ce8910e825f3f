"""Fits each method of suite `arena` on synthetic data of each dataset's shape, to find crashes.

    python benchmarks/arena_shapes.py FOLDER [METHOD ...]

A stand-in has the dataset's samples, classes, widths, share of zeros and signs, and none of its
values or labels. Fits are at rate 0.8 with few steps, under the settings of FOLDER's tuned.toml.
Exits with 1 if one has no result, unless the number of views excuses it.
"""

import sys
from pathlib import Path

import numpy as np

import imcbench
from imcbench.benchmark.report.ranking import is_excused
from imcbench.plugin import registry

ARENA = registry.find(imcbench.Suite, "arena")
FEW_STEPS = {"max_steps": 10, "max_iter": 3}


def stand_in(data):
    rng = np.random.default_rng(0)
    labels, views = np.arange(data.n_samples) % data.n_classes, {}
    for number, real in enumerate(data.views):
        view = rng.normal(size=(data.n_classes, real.shape[1]))[labels]
        view += rng.normal(size=real.shape)
        view = view if (real < 0).any() else abs(view)
        view[rng.random(real.shape) < np.mean(real == 0)] = 0
        view[rng.random(real.shape) < np.mean(np.isnan(real))] = np.nan
        views[f"view{number}"] = view
    return {**views, "labels": labels}


def few_steps(method):
    has = imcbench.estimator(method, n_clusters=2).get_params()
    return {name: value for name, value in FEW_STEPS.items() if name in has}


def main(folder, methods):
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"like-{name}.npz" for name in ARENA.datasets]
    for name, file in zip(ARENA.datasets, files, strict=True):
        np.savez(file, **stand_in(imcbench.load(name)))
    runs = imcbench.run(
        suite="arena",
        methods=methods,
        params={method: few_steps(method) for method in methods},
        datasets=files,
        rates=[0.8],
        seeds=[100],
        out=folder,
        quiet=True,
    )
    broken = runs[(runs["status"] != "ok") & ~is_excused(runs)]
    for run in broken.itertuples():
        print(run.method, run.dataset, run.status, run.message)
    print(f"{(runs['status'] == 'ok').sum()} fits finished, and {len(broken)} did not.")
    return not broken.empty


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or ARENA.methods))
