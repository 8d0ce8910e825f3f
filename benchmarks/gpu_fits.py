"""Times each neural method on a GPU against one CPU thread, under preset `tuned`.

    python benchmarks/gpu_fits.py [METHOD ...]

The data is Scene-15 at rate 0.5. Times are wall-clock seconds, after a short first fit that loads
the libraries. The fits on the CPU run meanwhile, so the machine needs five free cores.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context

import torch
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.methods.records.neural import RECORDS


def seconds(method, device):
    views = imcbench.hide(imcbench.load("scene-15").views, "view", 0.5, seed=100)
    params = {"n_clusters": 15, "random_state": 100, "device": device, "precision": "float32"}
    torch.set_num_threads(1)
    with threadpool_limits(1):
        imcbench.estimator(method, max_steps=1, **params).fit([view[::8] for view in views])
        started = time.perf_counter()
        imcbench.estimator(method, **params).fit(views)
        return time.perf_counter() - started


def main(names):
    print(f"{'':10} {'CPU':>8} {'GPU':>8} {'ratio':>6}")
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        on_cpu = pool.map(seconds, names, repeat("cpu"))
        on_gpu = [seconds(name, "cuda") for name in names]
        for name, cpu, gpu in zip(names, on_cpu, on_gpu, strict=True):
            print(f"{name:10} {cpu:6.1f} s {gpu:6.1f} s {cpu / gpu:6.2f}")


if __name__ == "__main__":
    main(sys.argv[1:] or [record.name for record in RECORDS])
