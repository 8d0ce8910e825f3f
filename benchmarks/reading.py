"""What reading costs, by CPU time and peak memory. Needs a few minutes and 4 GiB.

    python benchmarks/reading.py [tables] [cells]

`cells` needs the extra `anndata`. Exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import imcbench

# Samples, features, and how the file is written.
TABLES = {
    "long": (200_000, 20, {}),
    "long, no IDs": (200_000, 20, {"index": False}),
    "long, 17 digits": (100_000, 20, {"float_format": None}),
    "long, 10 % gaps": (200_000, 20, {"gaps": 0.1}),
    "square": (2_000, 2_000, {}),
    "wide": (200, 20_000, {}),
    "genes in rows": (200, 20_000, {"samples_in": "columns"}),
}
# Prints the peak memory of the process, in KiB, before and after it reads.
MEMORY = """
import re, sys, imcbench.loading.readers
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
before = peak()
imcbench.load(sys.argv[1], samples_in=sys.argv[2])
print(before, peak())
"""


def cpu_seconds(function, *args, **options):
    started = time.process_time()
    function(*args, **options)
    return time.process_time() - started


def write_table(path, n_samples, n_features, gaps=0, samples_in="rows", **layout):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_samples, n_features))
    values[rng.random(values.shape) < gaps] = np.nan
    values = values if "float_format" in layout else values.round(4)
    table = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    (table if samples_in == "rows" else table.T).to_csv(path, **layout)
    return values


def tables(scratch):
    met, path = True, scratch / "table.csv"
    print("table | MB | pandas s | ours s | ratio (target 2) | memory / array (target 4)")
    for name, (n_samples, n_features, layout) in TABLES.items():
        values = write_table(path, n_samples, n_features, **layout)
        way = layout.get("samples_in", "rows")
        times = [
            (cpu_seconds(pd.read_csv, path), cpu_seconds(imcbench.load, path, samples_in=way))
            for _ in range(3)
        ]
        theirs, ours = np.min(times, axis=0)
        np.testing.assert_array_equal(imcbench.load(path, samples_in=way).views[0], values)
        peaks = subprocess.check_output([sys.executable, "-c", MEMORY, path, way])
        before, after = map(int, peaks.split())
        memory = (after - before) * 1024 / values.nbytes
        figures = [path.stat().st_size / 1e6, theirs, ours, ours / theirs, memory]
        print(name, *(f"{figure:.2f}" for figure in figures), sep=" | ", flush=True)
        met &= ours <= 2 * theirs and memory <= 4
    return met


def write_cells(path, n_cells=50_000, n_genes=20_000, n_types=8):
    """Counts with about 1,000 genes seen in each cell, and 100 proteins for 70 % of the cells."""
    import anndata
    import mudata

    rng = np.random.default_rng(0)
    types = rng.integers(n_types, size=n_cells)
    rates = rng.gamma(0.3, 0.2, n_genes) * np.where(rng.random((n_types, n_genes)) < 0.03, 5, 1)
    blocks = [
        sparse.csr_matrix(rng.poisson(rates[part]), dtype=np.float32)
        for part in np.array_split(types, 100)
    ]
    cells = pd.DataFrame(index=[f"cell{number}" for number in range(n_cells)])
    rna = anndata.AnnData(sparse.vstack(blocks, "csr"), cells)
    proteins = rng.poisson(rng.gamma(2, 5, (n_types, 100))[types]).astype(np.float32)
    adt = anndata.AnnData(proteins, cells)[rng.random(n_cells) < 0.7].copy()
    adt.var_names = [f"protein{number}" for number in range(100)]
    mudata.MuData({"rna": rna, "adt": adt}).write(path)
    print(f"{rna.X.nnz:,} counts above zero")
    return types


def command(*arguments):
    """The exit status, CPU seconds and peak MiB of an `imcbench` command."""
    child = subprocess.Popen([sys.executable, "-m", "imcbench", *map(str, arguments)])
    _, status, usage = os.wait4(child.pid, 0)
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{arguments[0]}: {seconds:.0f} CPU s, {peak:,.0f} MiB", flush=True)
    return os.waitstatus_to_exitcode(status), seconds, peak


def cells(scratch):
    path, out = scratch / "cells.h5mu", scratch / "labels.csv"
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
        types = pool.submit(write_cells, path).result()
    cut = ["--transform", "rna=cpm,log,adt=clr", "--top-features", "rna=1000"]
    refused = command("inspect", path)[0] == 2
    command("inspect", path, *cut)
    status, _, peak = command("cluster", path, *cut, "--clusters=8", "--subsamples=0", "--out", out)
    if status == 0:
        print(f"ARI {adjusted_rand_score(types, pd.read_csv(out)['cluster']):.2f}")
    return refused and status == 0 and peak <= 4096


if __name__ == "__main__":
    parts = {"tables": tables, "cells": cells}
    with tempfile.TemporaryDirectory() as folder:
        results = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    sys.exit(not all(results))
