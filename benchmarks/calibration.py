"""Whether `confidence` means what it says, and which samples `assign` leaves unplaced.

    python benchmarks/calibration.py [FIRST_SEED]

Each invented cohort is clustered with the default method, and new samples are drawn from the same
groups and from one more. A sample is right if its cluster is matched to its planted group. The
target is for the cohorts with a clear valley between their clusters.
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
from imcbench.clustering.evidence.separation import deepest
from imcbench.clustering.evidence.trust import MIN_DEPTH

COHORTS, NEW, UNSEEN = 40, 600, 40
AMONG, ALONE = 200, 5  # new samples that are placed with the unseen; and of each, one at a time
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
    result = imcbench.cluster(views, int(groups.max()) + 1, seed=seed, subsamples=0)
    matches = linear_sum_assignment(confusion_matrix(result.labels, groups), maximize=True)[1]

    def predicted(views, groups, rows=slice(None)):
        table = result.predict([view[rows] for view in views], same_units=True)
        return table.assign(group=groups[rows])

    both = [np.vstack(pair) for pair in zip(new[0], unseen[0], strict=True)]
    mixed = predicted(both, np.r_[new[1], unseen[1]], slice(NEW - AMONG, None))
    tables = {
        "cohort": result.table().assign(group=groups),
        "new": predicted(*new),
        "new, beside the unseen": mixed[:AMONG],
        "new, one at a time": pd.concat(predicted(*new, [row]) for row in range(ALONE)),
        "unseen": predicted(*unseen),
        "unseen, among the new": mixed[AMONG:],
        "unseen, one at a time": pd.concat(predicted(*unseen, [row]) for row in range(ALONE)),
    }
    table = pd.concat(tables, names=["samples"]).reset_index("samples")
    right = table.cluster.astype(float).map(dict(enumerate(matches))) == table.group
    return table.assign(
        seed=seed, right=right, doubted=deepest(result.stability.valleys) < MIN_DEPTH
    )


def errors(table):
    """The samples of a cohort share its model, so the intervals resample whole cohorts."""
    for samples in "cohort", "new":
        for level, width in LEVELS.items():
            near = table[(table.samples == samples) & ((table.confidence - level).abs() <= width)]
            counts = near.groupby("seed").right.agg(["sum", "size"]).to_numpy()
            draws = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(axis=1)
            low, high = np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])
            share = f"{near.right.mean():.1%} ({low:.1%} to {high:.1%})"
            print(f"  {samples} at {level}: {share} of {len(near):,} are right")
            yield abs(near.right.mean() - level)


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 2000
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        table = pd.concat(map(placed, range(first, first + COHORTS)))
    clear = table[~table.doubted]
    print(f"{clear.seed.nunique()} cohorts with a clear valley")
    worst = max(errors(clear))
    print(f"All {COHORTS} cohorts")
    list(errors(table))
    table = table.assign(unplaced=table.cluster.isna(), sure=table.confidence >= 0.8)
    by_cohort = table.groupby(["samples", "seed"])[["unplaced", "sure"]].mean().groupby("samples")
    shares = by_cohort.mean().assign(most_unplaced=by_cohort.unplaced.max()).drop("cohort")
    print(
        f"Percent unplaced, and placed with a confidence of 0.8 or more\n{(100 * shares).round(1)}"
    )
    sys.exit(bool(worst > MAX_ERROR or shares.unplaced["new"] > MAX_UNPLACED))
