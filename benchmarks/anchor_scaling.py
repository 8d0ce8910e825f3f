"""How the time of `imvc-cbg` and `simvc-sa` grows, from 10,000 samples to 100,000.

    python benchmarks/anchor_scaling.py

Two views of 100 features, ten clusters, masking `view` at rate 0.5, and preset `fast`. Times are
CPU seconds on one thread, the least of two fits. Exits with 1 if a target is missed.
"""

import sys
import time

import numpy as np
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import imcbench

MAX_TIME_RATIO = 12


def fit_seconds(method, n_samples):
    data = imcbench.load("simulated", n_clusters=10, cluster_size=n_samples // 10, n_features=200)
    order = np.random.default_rng(0).permutation(n_samples)  # as the harness shuffles
    views = [view[order] for view in imcbench.hide(data.views, "view", 0.5)]
    model = imcbench.estimator(method, preset="fast", n_clusters=10, random_state=0)
    seconds = np.inf
    for _ in range(2):
        started = time.process_time()
        model.fit(views)
        seconds = min(seconds, time.process_time() - started)
    nmi = normalized_mutual_info_score(data.labels[order], model.labels_)
    rounds = len(model.objective_)
    print(f"{method} {n_samples:7,} samples: {seconds:5.2f} s, {rounds} rounds, NMI {nmi:.3f}")
    return seconds


def meets_target(method):
    small, large = (fit_seconds(method, n_samples) for n_samples in (10_000, 100_000))
    print(f"time for 10× the samples: {large / small:.1f}× (at most {MAX_TIME_RATIO})\n")
    return large / small <= MAX_TIME_RATIO


if __name__ == "__main__":
    with threadpool_limits(1):
        met = [meets_target(method) for method in ("imvc-cbg", "simvc-sa")]
    sys.exit(not all(met))
