"""Whether `confidence` means what it says, and which samples `assign` leaves unplaced.

    python benchmarks/calibration.py [FIRST_SEED]

Each invented cohort is clustered with the default method, and new samples are drawn from the same
groups and from one more. A sample is right if its cluster is matched to its planted group. Cohorts
whose clusters get a warning about their separation are counted apart, with no target.
The constants of the model were chosen on seeds under 2000. Exits with 1 if a target is missed.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix
from threadpoolctl import threadpool_limits

import imcbench

COHORTS, NEW, UNSEEN = 40, 600, 40
LEVELS = {0.8: 0.05, 0.9: 0.025, 0.95: 0.015}  # each with how near a confidence must be to count
MAX_ERROR, MAX_UNPLACED = 0.05, 0.03


def planted(rng):
    """Views and groups of a cohort, of new samples, and of a group that the cohort lacks."""
    n, count = rng.choice([90, 150, 300, 600]), rng.integers(2, 6)
    count = min(count, n // 30)
    groups = np.r_[rng.choice(count, n + NEW, p=rng.dirichlet([10] * count)), [count] * UNSEEN]
    views = []
    for number, width in enumerate(rng.choice([6, 20, 60, 200], rng.integers(2, 4))):
        noise = rng.standard_t(rng.choice([5, 100]), (len(groups), width))
        if rng.random() < 0.3:  # neighbouring features are correlated
            noise = noise + 0.5 * np.roll(noise, 1, axis=1)
        apart = rng.uniform(3, 5) if number < 2 else rng.choice([0, 2])  # standard deviations
        axes = np.linalg.qr(rng.normal(size=(width, count + 1)))[0]
        axes[:, count] *= 2
        apart *= max(width / 40, 1) ** 0.25  # so that a wide view tells about as much
        views.append(axes.T[groups] * apart / 2**0.5 + noise / noise.std())
    masking, rate = [("view", 0), ("view", 0.3), ("view", 0.6), ("entry", 0.2)][rng.integers(4)]
    views = imcbench.hide(views, masking, rate)
    parts = np.split(np.arange(len(groups)), [n, n + NEW])
    return [([view[rows] for view in views], groups[rows]) for rows in parts]


def placed(seed):
    """A row per sample of the cohort, of the new samples and of the unseen group."""
    (views, groups), new, unseen = planted(np.random.default_rng(seed))
    result = imcbench.cluster(views, int(groups.max()) + 1, seed=seed, subsamples=2)
    matches = linear_sum_assignment(confusion_matrix(result.labels, groups), maximize=True)[1]
    tables = {"cohort": result.table().assign(group=groups)}
    for name, (views, groups) in {"new": new, "unseen": unseen}.items():
        tables[name] = result.predict(views).assign(group=groups)
    table = pd.concat(tables, names=["samples"]).reset_index("samples")
    right = table.cluster.astype(float).map(dict(enumerate(matches))) == table.group
    return table.assign(seed=seed, right=right, doubted=bool(result.stability.doubts))


def errors(table):
    for samples in "cohort", "new":
        for level, width in LEVELS.items():
            near = table[(table.samples == samples) & ((table.confidence - level).abs() <= width)]
            print(f"  {samples} at {level}: {near.right.mean():.1%} of {len(near):,} are right")
            yield abs(near.right.mean() - level)


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 2000
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        table = pd.concat(map(placed, range(first, first + COHORTS)))
    worst = {}
    for doubted, part in table.groupby("doubted"):
        print(f"{part.seed.nunique()} cohorts {'with' if doubted else 'without'} a warning")
        worst[doubted] = max(errors(part))
    new, unseen = (table[table.samples == name] for name in ("new", "unseen"))
    unplaced = new.cluster.isna().groupby(new.seed).mean()
    print(f"new samples unplaced: {unplaced.mean():.1%}, and {unplaced.max():.1%} at most")
    print(f"unseen group: {unseen.cluster.isna().mean():.1%} unplaced")
    print(f"  and {(unseen.confidence >= 0.8).mean():.1%} placed with a confidence of 0.8 or more")
    sys.exit(bool(worst[False] > MAX_ERROR or unplaced.mean() > MAX_UNPLACED))
