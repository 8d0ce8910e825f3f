"""How the time and memory of `kcca-diffusion` grow, from 20,000 samples to 200,000.

    python benchmarks/kcca_scaling.py

Two views of 100 features, ten clusters, masking `view` at rate 0.5. Times are CPU seconds on one
thread. Exits with 1 if a target is missed.
"""

import resource
import sys
import time

import faiss  # noqa: F401  (loaded now, so that the thread limit reaches it too)
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.methods.kcca_diffusion import KCCADiffusion

MAX_TIME_RATIO, MAX_GIB = 15, 4


def fit_seconds(n_samples):
    data = imcbench.load("simulated", n_clusters=10, cluster_size=n_samples // 10, n_features=200)
    views = imcbench.hide(data.views, "view", 0.5)
    started = time.process_time()
    labels = KCCADiffusion(n_clusters=10, random_state=0).fit_predict(views)
    seconds = time.process_time() - started
    nmi = normalized_mutual_info_score(data.labels, labels)
    print(f"{n_samples:7,} samples: {seconds:5.1f} s, NMI {nmi:.3f}")
    return seconds


if __name__ == "__main__":
    with threadpool_limits(1):
        _, small, large = map(fit_seconds, [2_000, 20_000, 200_000])
    unit = 1 if sys.platform == "darwin" else 1024
    gib = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30
    print(f"time for 10× the samples: {large / small:.1f}× (at most {MAX_TIME_RATIO})")
    print(f"peak of the whole process, data included: {gib:.2f} GiB (at most {MAX_GIB})")
    sys.exit(large / small > MAX_TIME_RATIO or gib > MAX_GIB)
