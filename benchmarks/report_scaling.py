"""How fast `imcbench report` is beside release d9e14a8, and how its time grows with the rows.

    python benchmarks/report_scaling.py OLD_PYTHON

OLD_PYTHON is the interpreter of an installation of d9e14a8. Each report starts from a folder with
only a runs.csv: the first arena's, or one of 20 methods, four rates and five seeds on 10 or 100
datasets. Times are CPU seconds of the whole command. Exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import first_arena
import numpy as np
import pandas as pd

SAME = {"masking": "view", "preset": "fast", "status": "ok", "metrics": "acc:max,nmi:max,ari:max"}
IMPORTS = "import pandas, scipy.stats, matplotlib.pyplot"


def invented(n_datasets):
    random = np.random.default_rng(0)
    rows = [
        {"dataset": f"d{dataset}", "method": f"m{method}", "rate": rate / 4, "seed": seed, **SAME}
        | {name: method / 40 + random.random() / 2 for name in ("acc", "nmi", "ari", "cpu_seconds")}
        for dataset, method, rate, seed in np.ndindex(n_datasets, 20, 4, 5)
    ]
    return pd.DataFrame(rows).to_csv(index=False).encode()


def cpu_of_children():
    return os.times().children_user + os.times().children_system


def seconds(command, folder=None):
    before = cpu_of_children()
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, check=True, cwd=folder, env=one_thread, stdout=subprocess.DEVNULL)
    return cpu_of_children() - before


def report(python, runs, *flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "runs.csv").write_bytes(runs)
        return seconds([python, "-m", "imcbench", "report", ".", *flags], folder)


def holds(what, ours, theirs, limit):
    print(f"{what}: {ours:.1f} s / {theirs:.1f} s = {ours / theirs:.3f} (at most {limit})")
    return ours / theirs <= limit


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    new, old = sys.executable, Path(sys.argv[1]).absolute()
    arena, small, large = first_arena.runs_csv(), invented(10), invented(100)
    pages, paper = report(new, arena), report(new, large, "--format=latex")
    results = [
        holds("The arena / d9e14a8", pages, report(old, arena), 0.25),
        holds("The arena / the imports", pages, seconds([new, "-c", IMPORTS]), 8),
        holds("LaTeX, 40,000 rows / 4,000", paper, report(new, small, "--format=latex"), 10),
        holds("LaTeX, 40,000 rows / d9e14a8", paper, report(old, large, "--format=latex"), 0.25),
    ]
    for form in "markdown", "site":
        times = (report(new, runs, f"--format={form}") for runs in (large, small))
        results.append(holds(f"{form}, 40,000 rows / 4,000", *times, 10))
    sys.exit(not all(results))
