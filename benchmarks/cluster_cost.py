"""What the whole of `imcbench cluster` costs, beside release d9e14a8 and beside one fit.

    python benchmarks/cluster_cost.py OLD_PYTHON [report] [covariates] [large]

OLD_PYTHON is the interpreter of an installation of d9e14a8. The words choose parts; by default all
run. The data is two CSV files, with masking `view` at rate 0.5. Commands are timed from start-up to
the written files. Times are CPU seconds on one core, except on two cores, where they are the
clock's, so the machine must be idle. Needs Linux. Exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faiss  # noqa: F401  (loaded now, so that the thread limit reaches it too)
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import imcbench

MAX_FITS, MIN_SPEED_UP = 4, 1.6


def write_views(folder, n_samples, n_clusters, width):
    size = n_samples // n_clusters
    data = imcbench.load(
        "simulated", n_clusters=n_clusters, cluster_size=size, n_features=2 * width
    )
    views = imcbench.hide(data.views, "view", 0.5)
    (folder / "views").mkdir(exist_ok=True)
    for name, view in zip("ab", views, strict=True):
        table = pd.DataFrame(view).add_prefix(name).dropna().rename_axis("id")
        table.round(4).to_csv(folder / "views" / f"{name}.csv")
    return views


def seconds(python, folder, *flags, cores=1):
    command = [python, "-m", "imcbench", "cluster", "views", "--out=labels.csv", *flags]
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(cores))
    clock = time.perf_counter if cores > 1 else lambda: sum(os.times()[2:4])
    started = clock()
    subprocess.run(
        ["taskset", "-c", ",".join(map(str, allowed)), *command],
        check=True,
        cwd=folder,
        env=os.environ | threads,
        capture_output=True,
    )
    return clock() - started


def holds(what, ours, theirs, limit):
    print(f"{what}: {ours:.1f} s / {theirs:.1f} s = {ours / theirs:.2f} (at most {limit:.2f})")
    return ours / theirs <= limit


def report(folder, old):
    write_views(folder, 1000, 4, 100)
    for clusters in 4, "auto":
        flags = f"--clusters={clusters}", "--report=report.html"
        for cores, limit in (1, 1), (2, 1 / MIN_SPEED_UP):
            times = (
                seconds(python, folder, *flags, cores=cores) for python in (sys.executable, old)
            )
            yield holds(f"1,000 samples, {flags[0]}, {cores} cores / d9e14a8", *times, limit)


def covariates(folder, _):
    write_views(folder, 300, 3, 10)
    flags = "--clusters=3", "--subsamples=0", "--covariates=facts.csv", "--report=report.html"
    times = []
    for count in 1, 500, 2000:
        facts = np.random.default_rng(0).normal(size=(300, count))
        facts[:, ::2] = facts[:, ::2] > 0
        pd.DataFrame(facts).add_prefix("c").rename_axis("id").to_csv(folder / "facts.csv")
        times.append(seconds(sys.executable, folder, *flags))
    yield holds("What 2,000 covariates add / 500", times[2] - times[0], times[1] - times[0], 6)


def large(folder, _):
    for width in 20, 100:
        views = write_views(folder, 50_000, 10, width)
        model = imcbench.estimator("kcca-diffusion", n_clusters=10, random_state=0)
        model.fit([view[::50] for view in views])  # loads the libraries
        started = time.process_time()
        model.fit(views)
        fit = time.process_time() - started
        for flag in "--clusters=10", "--clusters=auto":
            ours = seconds(sys.executable, folder, flag)
            yield holds(f"50,000 samples of 2 × {width}, {flag} / one fit", ours, fit, MAX_FITS)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (report, covariates, large)}
    old, results = Path(sys.argv[1]).absolute(), []
    for name in sys.argv[2:] or parts:
        with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
            results += parts[name](Path(folder), old)
    sys.exit(not all(results))
