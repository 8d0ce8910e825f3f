"""What reading costs, by CPU time and peak memory. Needs a few minutes and 4 GiB.

    python benchmarks/reading.py [tables] [limits] [10x] [cells]

`cells` needs the extra `anndata`. Exits with 1 if a target is missed.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

import imcbench

MAX_TIME, MAX_MEMORY = 1.5, 4
# Prints the peak memory of the process, in KiB, before and after it reads.
MEMORY = """
import re, sys, warnings, imcbench.loading.readers
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
warnings.simplefilter("ignore")
before = peak()
imcbench.load(sys.argv[1])
print(before, peak())
"""


def cpu_seconds(function, *args):
    started = time.process_time()
    function(*args)
    return time.process_time() - started


def numbers(n_samples, n_features, digits=4, gaps=0):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_samples, n_features))
    values[rng.random(values.shape) < gaps] = np.nan
    return values if digits is None else values.round(digits)


def counts(n_samples, n_features):
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.5, 400, n_features), (n_samples, n_features))


def frame(values):
    return pd.DataFrame(values).add_prefix("gene").add_prefix("s", axis=0)


# Each of these writes a table, and returns its values and a way for pandas to read it.
def plain(folder, values, name="a.csv", title="", **layout):
    text = title + frame(values).to_csv(**layout)
    opener = partial(gzip.open, compresslevel=1) if name.endswith(".gz") else open
    with opener(folder / name, "wt") as file:
        file.write(text)
    options = {key: layout[key] for key in ("sep", "decimal") if key in layout}
    options |= {"skiprows": title.count("\n"), "na_values": layout.get("na_rep")}
    return values, partial(pd.read_csv, folder / name, **options)


def annotated(folder, values, corner, before, prefixes=("",), separator="\t"):
    parts = [frame(values).T.add_prefix(prefix) for prefix in prefixes]
    table = pd.concat([pd.DataFrame(before, parts[0].index), *parts], axis=1)
    table.to_csv(folder / "a.txt", sep=separator, index_label=corner)
    return values, partial(pd.read_csv, folder / "a.txt", sep=separator)


def per_sample(folder, values):
    for name, sample in frame(values).iterrows():
        text = sample.to_csv(sep="\t", header=False) + "__no_feature\t9\n"
        (folder / f"{name}.txt").write_text(text)
    read = partial(pd.read_csv, sep="\t", header=None, index_col=0)
    return values, lambda: pd.concat(map(read, folder.iterdir()), axis=1)


LONG, WIDE = (200_000, 20), (200, 20_000)
PLACE = {"Chr": "1;1;1", "Start": "100;200;300", "End": "150;250;350", "Strand": "+", "Length": 9}
TABLES = {
    "long": lambda f: plain(f, numbers(*LONG)),
    "long, no IDs": lambda f: plain(f, numbers(*LONG), index=False),
    "long, 17 digits": lambda f: plain(f, numbers(100_000, 20, None)),
    "long, with gaps": lambda f: plain(f, numbers(*LONG, gaps=0.1), na_rep="[Not Available]"),
    "long, with a title": lambda f: plain(f, numbers(*LONG), title="Study of 2024\n\n"),
    "long, decimal commas": lambda f: plain(f, numbers(*LONG), sep=";", decimal=","),
    "long, gzipped": lambda f: plain(f, numbers(*LONG), "a.csv.gz"),
    "square": lambda f: plain(f, numbers(2_000, 2_000)),
    "wide": lambda f: plain(f, numbers(*WIDE)),
    "genes in rows": lambda f: annotated(f, numbers(*WIDE), "gene", {}),
    "genes, annotated": lambda f: annotated(
        f, numbers(*WIDE), "gene", {"about": "a kinase, putative", "Length": 9}, separator=","
    ),
    "featureCounts": lambda f: annotated(f, counts(60, 60_000), "Geneid", PLACE),
    "MaxQuant": lambda f: annotated(
        *(f, 1 + counts(300, 10_000), "Protein IDs", {"Majority protein IDs": "P1;P2"}),
        prefixes=["Intensity ", "LFQ intensity "],
    ),
    "htseq-count": lambda f: per_sample(f, counts(60, 60_000)),
}


def tables(scratch):
    met = True
    print(f"table | pandas s | ours s | ratio ({MAX_TIME}) | memory / array ({MAX_MEMORY})")
    for number, (name, write) in enumerate(TABLES.items()):
        (folder := scratch / str(number)).mkdir()
        values, with_pandas = write(folder)
        times = [(cpu_seconds(with_pandas), cpu_seconds(imcbench.load, folder)) for _ in range(3)]
        theirs, ours = np.min(times, axis=0)
        np.testing.assert_array_equal(imcbench.load(folder).views[0], values)
        peaks = subprocess.check_output([sys.executable, "-c", MEMORY, folder])
        before, after = map(int, peaks.split())
        memory = (after - before) * 1024 / (8 * values.size)
        figures = [theirs, ours, ours / theirs, memory]
        print(name, *(f"{figure:.2f}" for figure in figures), sep=" | ", flush=True)
        met &= ours <= MAX_TIME * theirs and memory <= MAX_MEMORY
    return met


def limits(scratch):
    """Each refusal may take a second longer than reading a tiny file does."""
    (scratch / "tiny.csv").write_text("x,y\n1,2\n")
    (scratch / "samples.csv").write_text("x,y,z\n" + "1.25,2.5,3.75\n" * 2_100_000)
    (scratch / "samples.csv.gz").write_bytes(gzip.compress((scratch / "samples.csv").read_bytes()))
    np.save(scratch / "samples.npy", np.ones((2_100_000, 2), "u1"))
    with (scratch / "bytes.csv").open("w") as file:
        file.truncate(1_100_000_000)
    (scratch / "views").mkdir()
    for number in range(150):
        (scratch / f"views/{number}.csv").write_text("x,y\n" + "1.5,2.5\n" * 20_000)
    met, start_up = True, command("inspect", scratch / "tiny.csv")[1]
    for name in "samples.csv", "samples.csv.gz", "samples.npy", "bytes.csv", "views":
        status, seconds, _ = command("inspect", scratch / name)
        met &= status == 2 and seconds <= start_up + 1
    return met


def write_10x(folder, n_cells=50_000, n_genes=20_000, n_proteins=100):
    """The same counts in both forms, with about 1,000 genes seen in each cell."""
    rng, n = np.random.default_rng(0), n_genes + n_proteins
    rates = np.append(rng.gamma(0.3, 0.2, n_genes), rng.gamma(2, 5, n_proteins))
    some = sparse.csr_array(rng.poisson(rates, (n_cells // 50, n)), dtype=np.int32)
    matrix = sparse.vstack([some] * 50, "csr")
    names = [f"gene{number}" for number in range(n)]
    types = ["Gene Expression"] * n_genes + ["Antibody Capture"] * n_proteins
    features = pd.DataFrame({"id": names, "name": names, "feature_type": types})
    barcodes = pd.Series([f"cell{number}-1" for number in range(n_cells)])
    with h5py.File(folder / "cells.h5", "w") as file:
        file["matrix/data"], file["matrix/shape"] = matrix.data, (n, n_cells)
        file["matrix/indices"], file["matrix/indptr"] = matrix.indices.astype(int), matrix.indptr
        file["matrix/barcodes"] = barcodes.to_numpy("S")
        for name, column in features.items():
            file[f"matrix/features/{name}"] = column.to_numpy("S")
    (folder := folder / "cells").mkdir()
    io.mmwrite(folder / "matrix.mtx", matrix.T)
    features.to_csv(folder / "features.tsv", sep="\t", header=False, index=False)
    barcodes.to_csv(folder / "barcodes.tsv", header=False, index=False)
    print(f"{matrix.nnz:,} counts above zero")


READINGS = {
    "imcbench.load": "import sys, imcbench; imcbench.load(sys.argv[1])",
    "cluster's reading": "import sys, imcbench.clustering.preparing.views as views;"
    "views.read_prepared(sys.argv[1], {})",
}


def ten_x(scratch):
    """With no option, each form must fit into 2 GiB."""
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
        pool.submit(write_10x, scratch).result()
    runs = [command("inspect", scratch / name) for name in ("cells.h5", "cells")]
    runs += [measured(name, "-c", code, scratch / "cells.h5") for name, code in READINGS.items()]
    return all(status == 0 and peak <= 2048 for status, _, peak in runs)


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
    return measured(f"{arguments[0]} {arguments[1].name}", "-m", "imcbench", *arguments)


def measured(name, *arguments):
    """The exit status, CPU seconds and peak MiB of a run of Python."""
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{name}: {seconds:.1f} CPU s, {peak:,.0f} MiB", flush=True)
    return os.waitstatus_to_exitcode(status), seconds, peak


def cells(scratch):
    from sklearn.metrics import adjusted_rand_score

    path, out = scratch / "cells.h5mu", scratch / "labels.csv"
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
        types = pool.submit(write_cells, path).result()
    cut = ["--transform", "rna=cpm,log,adt=clr", "--top-features", "rna=1000"]
    command("inspect", path, *cut)
    status, _, peak = command("cluster", path, *cut, "--clusters=8", "--subsamples=0", "--out", out)
    if status == 0:
        print(f"ARI {adjusted_rand_score(types, pd.read_csv(out)['cluster']):.2f}")
    return status == 0 and peak <= 4096


if __name__ == "__main__":
    parts = {"limits": limits, "10x": ten_x, "cells": cells, "tables": tables}
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        results = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    sys.exit(not all(results))
