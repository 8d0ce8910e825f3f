"""Fits each method on invented data shaped like each dataset of the second arena, to find crashes.

    python benchmarks/arena_shapes.py FOLDER [METHOD ...]

A stand-in has the dataset's widths and shares of classes, its gaps and repeated rows, and each
column's size, sign and share of zeros. It has none of its values, and at most 1,000 samples, so it
says nothing about time or memory. Fits are at rate 0.8 with few steps, under preset `tuned`.
Exits with 1 if one has no result, unless the number of views excuses it.
"""

import sys
from pathlib import Path

import numpy as np

import imcbench
from imcbench.benchmark.report.ranking import is_excused
from imcbench_plugins.datasets.records import second_arena
from imcbench_plugins.suites.arena import ARENA

MOST_SAMPLES = 1000
FEW_STEPS = {"max_steps": 10, "max_iter": 3}


def stand_in(data):
    rng = np.random.default_rng(0)
    rows = rng.permutation(data.n_samples)[:MOST_SAMPLES]
    labels = rng.permutation(np.unique(data.labels[rows], return_inverse=True)[1])
    views = [invented_like(view[rows], labels, rng) for view in data.views]
    return {f"view{number}": view for number, view in enumerate(views)} | {"labels": labels}


def invented_like(real, labels, rng):
    is_gap, real = np.isnan(real), np.nan_to_num(real)
    view = rng.normal(size=(labels.max() + 1, real.shape[1]))[labels] + rng.normal(size=real.shape)
    view = np.where((real < 0).any(axis=0), view, abs(view)) * abs(real).max(axis=0) / 4
    view = np.ceil(view) if (real % 1 == 0).all() else view
    view[rng.random(real.shape) < np.mean(real == 0, axis=0)] = 0
    view[~real.any(axis=1)] = 0
    _, first, copy_of = np.unique(real, axis=0, return_index=True, return_inverse=True)
    return np.where(is_gap, np.nan, view[first[copy_of]])


def few_steps(method):
    has = imcbench.estimator(method, n_clusters=2).get_params()
    return {name: value for name, value in FEW_STEPS.items() if name in has}


def main(folder, methods):
    folder.mkdir(parents=True, exist_ok=True)
    files = {r.name: folder / f"like-{r.name}.npz" for r in second_arena.RECORDS}
    for name, file in files.items():
        np.savez(file, **stand_in(imcbench.load(name)))
    params = {method: few_steps(method) for method in methods}
    params |= {file.stem: {"keep": "0"} for file in files.values()}  # a row of zeros is no gap
    runs = imcbench.run(
        suite="arena",
        methods=methods,
        params=params,
        datasets=[*files.values()],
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
