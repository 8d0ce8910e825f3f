"""How much quicker one tiny run is than with release d9e14a8, in CPU seconds with its workers.

    python benchmarks/tiny_run.py PYTHON

PYTHON is the interpreter of an installation of that release. Exits with 1 if the target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET, REPEATS = 1.5, 5
RUN = "-m imcbench run --methods mean-kmeans --datasets wine --rates 0.5 --seeds 1"


def cpu_seconds(python):
    with tempfile.TemporaryDirectory() as folder:
        before = sum(os.times()[2:4])
        subprocess.run([python, *RUN.split()], cwd=folder, check=True, capture_output=True)
        return sum(os.times()[2:4]) - before


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pythons = Path(sys.argv[1]).absolute(), sys.executable
    # The two take turns, so that both meet the same load. The first turn only fills caches.
    turns = [list(map(cpu_seconds, pythons)) for _ in range(1 + REPEATS)][1:]
    old, new = map(statistics.median, zip(*turns, strict=True))
    print(f"d9e14a8 {old:.2f} s, now {new:.2f} s: {old / new:.2f} times as fast (target: {TARGET})")
    sys.exit(old / new < TARGET)
