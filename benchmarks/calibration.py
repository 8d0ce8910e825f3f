"""Whether `confidence` means what it says, and which samples `assign` leaves unplaced.

    python benchmarks/calibration.py [FIRST_SEED]

Each invented cohort is clustered with the default method, and new samples are drawn from the same
groups and from one more. A sample is right if its cluster is matched to its planted group.
The constants of the model were chosen on seeds under 1000. Exits with 1 if a target is missed.
"""

import numpy as np

import imcbench

COHORTS, NEW, UNSEEN = 40, 600, 40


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
        apart *= max(width / 40, 1) ** 0.25
        views.append(axes.T[groups] * apart / 2**0.5 + noise / noise.std())
    masking, rate = [("view", 0), ("view", 0.3), ("view", 0.6), ("entry", 0.2)][rng.integers(4)]
    views = imcbench.hide(views, masking, rate)
    parts = np.split(np.arange(len(groups)), [n, n + NEW])
    return [([view[rows] for view in views], groups[rows]) for rows in parts]
