"""What the harness costs beside the fits, as ratios. Needs two idle cores and a few minutes.

    python benchmarks/harness_cost.py [overhead] [resuming] [memory] [checks]

`checks` compares CPU times with release d9e14a8, which did not keep fits apart or follow the files
that they read. The variable OLD_PYTHON names the interpreter of an installation of it.

Exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import imcbench
from imcbench.benchmark.commands.from_options import grid_of
from imcbench.benchmark.engine.job import Execution, Result
from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.engine.session import open_session

RUNS = 200
METHOD = f"{__file__}:Busy"

CHECKED_RUNS = 50
# Both read a file of their own, save a checkpoint, and take 0.2 CPU seconds.
CHECKED = {
    "config.json": "{}",
    "saving.py": """
import time
from pathlib import Path

class Saving:
    def __init__(self, n_clusters, random_state): pass

    def fit_predict(self, views, start=None):
        end = (time.thread_time() if start is None else start) + 0.2
        Path("checkpoint").write_text((Path(__file__).parent / "config.json").read_text())
        while time.thread_time() < end:
            sum(range(10_000))
        return [0] * 178

if __name__ == "__main__":
    import sys
    print(*Saving(0, 0).fit_predict([], start=0), file=open(sys.argv[2], "w"))
""",
    "saving.toml": f'command = ["{sys.executable}", "saving.py", "{{input}}", "{{output}}"]',
}


class Busy:
    """Arithmetic for that many CPU seconds."""

    def __init__(self, n_clusters, random_state, seconds=0.2):
        self.n_clusters, self.seconds = n_clusters, seconds

    def fit_predict(self, views):
        end = time.thread_time() + self.seconds
        while time.thread_time() < end:
            sum(range(10_000))
        return np.arange(len(views[0])) % self.n_clusters


def timed(function, **options):
    started = time.perf_counter()
    function(**options)
    return time.perf_counter() - started


def grid(**options):
    return {"methods": METHOD, "datasets": "wine", "rates": 0.5} | options


def overhead(scratch):
    def bare():
        views = imcbench.load("wine").views
        for seed in range(RUNS):
            Busy(3, seed).fit_predict(views)

    def harness(jobs):
        """The time that RUNS more runs add to a grid which only starts its workers."""
        start_up, whole = (
            timed(imcbench.run, quiet=True, **grid(seeds=n, jobs=jobs, out=scratch / f"{jobs}-{n}"))
            for n in (jobs, jobs + RUNS)
        )
        return whole - start_up

    imcbench.run(quiet=True, **grid(seeds=1, out=scratch / "imports"))
    loop, one, two = timed(bare), harness(1), harness(2)
    print(f"{RUNS} runs: bare loop {loop:.1f} s, one job {one:.1f} s, two jobs {two:.1f} s")
    yield "one job over the bare loop", one / loop, 0, 1.15
    yield "two jobs' speed over one's", one / two, 1.7, np.inf


def checks(scratch):
    """The fits take the same CPU time under both versions, so the harness makes the difference."""
    (folder := scratch / "method").mkdir()
    for name, text in CHECKED.items():
        (folder / name).write_text(text)

    def seconds(python, method):
        """The CPU time that CHECKED_RUNS more runs add to a grid, with its workers."""
        options = {"methods": method, "datasets": "wine", "rates": 0.5, "jobs": 1, "quiet": True}
        code = f"""
import imcbench, os, tempfile
for seeds in 1, 1, 1 + {CHECKED_RUNS}:
    with tempfile.TemporaryDirectory() as out:
        runs = imcbench.run(seeds=seeds, out=out, **{options})
    assert set(runs.status) == {{"ok"}}
    print(sum(os.times()[:4]))
"""
        printed = subprocess.check_output([python, "-c", code], cwd=folder)
        start_up, whole = np.diff(np.array(printed.split(), float))
        return whole - start_up

    pythons = sys.executable, Path(os.environ["OLD_PYTHON"]).absolute()
    for what, method in ("a class", "saving.py:Saving"), ("a program", "saving.toml"):
        new, old = (seconds(python, method) for python in pythons)
        print(f"{CHECKED_RUNS} runs of {what}: {new:.2f} CPU seconds, and {old:.2f} under d9e14a8")
        yield f"the checks, for {what}", new / old, 0, 1.05


def resuming(scratch):
    def resume(n_runs):
        """Stores that many results without fitting them, and times the command that finds them."""
        options = grid(seeds=n_runs, out=scratch / f"stored{n_runs}")
        with open_session(
            grid_of(resolve_options(options)), Execution(), options["out"]
        ) as session:
            result = Result("ok", labels=np.arange(178) % 3, seconds=0.2, cpu_seconds=0.2)
            for run in session.pending:
                session.scorer.score(run.case.classes(), run.case, result)
                session.store.put(run.key, result, run.setup)
        seconds = timed(imcbench.run, quiet=True, **options)
        print(f"{n_runs:,} stored runs: resumed and reported in {seconds:.1f} s")
        return seconds

    small, large = resume(5_000), resume(50_000)
    yield "time for 10× the stored runs", large / small, 0, 12


def memory(scratch):
    def peak_mib(n_datasets):
        paths = [scratch / f"set{number}.npz" for number in range(n_datasets)]
        for number, path in enumerate(paths):
            first, second = np.random.default_rng(number).random((2, 5000, 500))
            np.savez(path, X1=first, X2=second, labels=np.arange(5000) % 3)
        options = grid(datasets=list(map(str, paths)), seeds=1, jobs=1, out=str(scratch / "large"))
        code = f"import imcbench; imcbench.run(quiet=True, **{options})"
        code += "; print(open('/proc/self/status').read())"
        status = subprocess.check_output([sys.executable, "-c", code], text=True)
        mib = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        print(f"{n_datasets} datasets of 38 MiB: the parent peaks at {mib:.0f} MiB")
        return mib

    few, many = peak_mib(4), peak_mib(24)
    yield "the parent's memory for 6× the datasets", many / few, 0, 1.1


if __name__ == "__main__":
    met = True
    everything = ["overhead", "resuming", "memory", *["checks"] * ("OLD_PYTHON" in os.environ)]
    for name in sys.argv[1:] or everything:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            for what, ratio, least, most in globals()[name](Path(folder)):
                print(f"{what}: {ratio:.3f} (target: {least} to {most})")
                met &= least <= ratio <= most
    sys.exit(not met)
