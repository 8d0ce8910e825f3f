"""How the time and memory of `fusion-penalty` grow with the number of samples.

    python benchmarks/fusion_scaling.py            simulated data, 2,000 to 20,000 samples
    python benchmarks/fusion_scaling.py --mnist    also all of Noisy MNIST; takes minutes

Times are CPU seconds on one thread. Exits with 1 if a target is missed.
"""

import argparse
import resource
import sys
import time
import tracemalloc

from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.methods.fusion.neighbour_graph import FusionPenalty

SIZES = [2_000, 6_000, 20_000]
MAX_TIME_RATIO, MAX_MEMORY_RATIO, MAX_MNIST_GIB = 25, 10, 2


def measure(data, masking, seed=0):
    """CPU seconds, peak MiB of arrays and NMI of one fit at rate 0.5."""
    views = imcbench.hide(data.views, masking, 0.5, seed)
    model = FusionPenalty(n_clusters=data.n_classes, random_state=seed)
    tracemalloc.start()
    start = time.process_time()
    model.fit(views)
    seconds = time.process_time() - start
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return seconds, peak, normalized_mutual_info_score(data.labels, model.labels_)


def simulated(n_samples):
    return imcbench.load("simulated", n_clusters=4, cluster_size=n_samples // 4)


def within(what, value, limit):
    print(f"{what}: {value:.2f} (at most {limit})")
    return value <= limit


def growth():
    measure(simulated(SIZES[0]), "entry")  # libraries set themselves up on first use
    results = []
    print("samples  seconds  peak MiB    NMI")
    for size in SIZES:
        results.append(measure(simulated(size), "entry"))
        print("{:7,}  {:7.2f}  {:8.1f}  {:.3f}".format(size, *results[-1]))
    (small_time, small_peak, _), *_, (large_time, large_peak, _) = results
    return [
        within("time for 10× the samples", large_time / small_time, MAX_TIME_RATIO),
        within("memory for 10× the samples", large_peak / small_peak, MAX_MEMORY_RATIO),
    ]


def mnist():
    seconds, peak, nmi = measure(imcbench.load("noisy-mnist"), "view")
    print(f"Noisy MNIST: {seconds:.0f} s, {peak:.0f} MiB of arrays in the fit, NMI {nmi:.3f}")
    unit = 1 if sys.platform == "darwin" else 1024
    resident = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30
    return [within("peak GiB of the whole process, data included", resident, MAX_MNIST_GIB)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--mnist", action="store_true")
    with_mnist = parser.parse_args().mnist
    import faiss  # noqa: F401  (loaded now, so that the limit reaches its threads too)

    with threadpool_limits(1):
        met = growth() + (mnist() if with_mnist else [])
    sys.exit(not all(met))
