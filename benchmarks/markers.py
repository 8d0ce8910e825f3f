"""How often `imcbench.cluster` reports markers in noise, and how many real ones it finds.

    python benchmarks/markers.py [FIRST_SEED]

Each input has two views and 40 to 300 samples, of which every other input hides views. Noise is
forced into 2 to 5 clusters. Each run has the fewest shuffled copies, two, and is judged again
without any, as under `subsamples=0`. Exits with 1 if over 5 % of the runs on noise report a marker.
The test was designed on seeds under 2000.
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import imcbench
from imcbench.clustering.evidence.markers import confirmed, markers
from imcbench.clustering.evidence.separation import deepest
from imcbench.clustering.evidence.splits import Splits
from imcbench.clustering.evidence.trust import MIN_DEPTH

NOISES = "independent", "correlated in each view", "correlated across views", "skewed", "binary"
NOISES += ("flat",)
SHIFTS = 1, 1.5, 2.5  # of a marker in its group, in standard deviations
NOISE_RUNS, SIGNAL_RUNS, GROUPS, PER_GROUP = 30, 10, 3, 5


def noise(kind, n, rng):
    shared = rng.normal(size=(n, rng.integers(1, 5)))
    shared = rng.uniform(-2, 2, shared.shape) if kind == "flat" else shared
    views = []
    for width in rng.choice([20, 60, 300], 2):
        factors = rng.normal(size=shared.shape) if kind == "correlated in each view" else shared
        loadings = rng.normal(size=(shared.shape[1], width)) * (kind != "independent")
        view = rng.normal(size=(n, width)) + factors @ loadings
        views.append(np.exp(view / view.std() / 2) if kind == "skewed" else view)
    return [views[0], 1.0 * (views[1] > 1)] if kind == "binary" else views


def reported(views, count, seed):
    """The features that each way of testing reports, as pairs of view and column."""
    views = imcbench.hide(views, "view", 0.3 * (seed % 2))
    result = without = imcbench.cluster(views, count, seed=seed, subsamples=0)
    if deepest(without.stability.valleys) >= MIN_DEPTH:  # no copies confirm a shallower valley
        result = imcbench.cluster(views, count, seed=seed, subsamples=2)
    data, labels, count = result.data, result.labels, result.n_clusters
    tables = {
        "with copies": result.markers(),
        "without": without.markers(),
        "plain tests": markers(data, labels, Splits(np.arange(count), np.zeros(count))),
    }
    return {way: confirmed(t).drop_duplicates(["view", "column"]) for way, t in tables.items()}


def on_noise(kind, seed):
    rng = np.random.default_rng([seed, NOISES.index(kind)])
    views = noise(kind, rng.choice([40, 80, 150, 300]), rng)
    found = reported(views, int(rng.integers(2, 6)), seed)
    return {way: len(t) > 0 for way, t in found.items()}


def on_groups(shift, seed):
    """The first columns of each view are the markers."""
    rng = np.random.default_rng(seed)
    views = noise("independent", n := rng.choice([40, 80, 150, 300]), rng)
    signal = shift * np.eye(GROUPS).repeat(PER_GROUP, axis=1)[np.arange(n) % GROUPS]
    for view in views:
        view[:, : GROUPS * PER_GROUP] += signal
    found = reported(views, GROUPS, seed)
    real = {way: (t.column <= GROUPS * PER_GROUP).sum() for way, t in found.items()}
    false = 1 - real["with copies"] / len(t) if len(t := found["with copies"]) else 0
    return {way: count / (2 * GROUPS * PER_GROUP) for way, count in real.items()} | {"false": false}


def table(measure, kinds, seeds):
    return pd.DataFrame({k: pd.DataFrame(measure(k, s) for s in seeds).mean() for k in kinds}).T


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 2000
    with threadpool_limits(1):
        errors = table(on_noise, NOISES, range(first, first + NOISE_RUNS))
        print(f"Share of {NOISE_RUNS} runs on noise that report a marker\n{errors.round(3)}")
        found = table(on_groups, SHIFTS, range(first, first + SIGNAL_RUNS))
        print("\nShare of the real markers found, and of the reported ones that are false")
        print(found.round(2))
    sys.exit(int(errors[["with copies", "without"]].mean().max() > 0.05))
