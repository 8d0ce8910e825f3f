"""`daimc` and `eerimvc` beside iMML's DAIMC and EEIMVC, on the same masks.

    pip install '.[imml]' && python benchmarks/against_imml.py

LandUse-21, masking `view` at rate 0.5, preset `fast`, and means over three seeds. Times are CPU
seconds on one thread. Exits with 1 if a target is missed.
"""

import sys
import time
from functools import partial

import numpy as np
from imml.cluster import DAIMC, EEIMVC
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.methods.shared.algebra import unit_rows

SEEDS, MAX_NMI_LOSS = range(3), 1


def unit_samples(views):
    return list(map(unit_rows, views))


# Ours, theirs, the scaling that theirs leaves to the caller, and the least speed-up.
PAIRS = [("eerimvc", EEIMVC, imcbench.scale, 2), ("daimc", DAIMC, unit_samples, 10)]


def measure(name, build, data, scale=list):
    seconds, scores = [], []
    for seed in SEEDS:
        views = scale(imcbench.hide(data.views, "view", 0.5, seed=seed))
        model = build(n_clusters=len(set(data.labels)), random_state=seed)
        started = time.process_time()
        labels = model.fit_predict(views)
        seconds.append(time.process_time() - started)
        scores.append(100 * normalized_mutual_info_score(data.labels, labels))
    print(f"{name:12} {np.mean(seconds):7.2f} s, NMI {np.mean(scores):.1f}", flush=True)
    return np.mean(seconds), np.mean(scores)


def meets_targets(data, ours, theirs, scale, least):
    seconds, nmi = measure(ours, partial(imcbench.estimator, ours), data)
    their_seconds, their_nmi = measure(f"iMML {theirs.__name__}", theirs, data, scale)
    speed, gain = their_seconds / seconds, nmi - their_nmi
    print(f"{speed:.1f}× (at least {least}), NMI {gain:+.1f} (at least -{MAX_NMI_LOSS})\n")
    return speed >= least and gain >= -MAX_NMI_LOSS


if __name__ == "__main__":
    landuse = imcbench.load("landuse-21")
    with threadpool_limits(1):
        met = [meets_targets(landuse, *pair) for pair in PAIRS]
    sys.exit(not all(met))
