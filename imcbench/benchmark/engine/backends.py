"""Where a grid's fits run: in this machine's workers, on Dask, or in this very process."""

import sys
import threading
from bdb import BdbQuit
from collections.abc import Generator, Sequence
from contextlib import closing
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import Any

from threadpoolctl import threadpool_limits

from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.job import Execution, Limits, Result
from imcbench.benchmark.engine.meter import Meter
from imcbench.benchmark.engine.protocol import run_job, seeded
from imcbench.benchmark.engine.workers.pool import WorkerPool, gpus
from imcbench.benchmark.engine.workers.run_queue import RunQueue
from imcbench.benchmark.engine.workers.worker import result_of_error
from imcbench.errors import InputError
from imcbench.plugin.targets import resolve

JOBS_PER_GPU = 4  # each holds up to 1 GB of the GPU's memory

Results = Generator[tuple[Run, Result], None, None]


def results_of(runs: Sequence[Run], execution: Execution) -> Results:
    """Yields each run as it finishes. Closing the generator ends the fits that are under way."""
    if execution.debug:
        return _in_this_process(runs)
    if not execution.scheduler:
        return _in_workers(runs, execution)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: install imcbench with its extra `dask`.")
    from imcbench.benchmark.engine.dask_backend import run_on_dask

    return run_on_dask(runs, execution.limits, execution.scheduler)


def fit_here(run: Run) -> tuple[Any, Result]:
    """The estimator and its result, fitted on one thread as in a worker."""
    with seeded(0):
        cls = resolve(run.job.method.target)
    torch = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    try:
        if torch:
            torch.set_num_threads(1)
        with threadpool_limits(1):
            return run_job(cls, run.job, run.views(), Meter())
    finally:
        if torch:
            torch.set_num_threads(threads)


def _in_this_process(runs: Sequence[Run]) -> Results:
    for run in runs:
        try:
            result = fit_here(run)[1]
        except BdbQuit:
            raise KeyboardInterrupt from None
        except (Exception, SystemExit) as error:
            result = result_of_error(error)
            print(result.traceback, end="", file=sys.stderr)
        yield run, result


def _in_workers(runs: Sequence[Run], execution: Execution) -> Results:
    """Threads only supervise the workers, so no fault of a method reaches them."""
    gpu_jobs = execution.gpu_jobs or JOBS_PER_GPU * max(1, len(gpus()))
    for kind, jobs in ("cpu", execution.jobs), ("cuda", min(execution.jobs, gpu_jobs)):
        if share := [run for run in runs if run.job.device_kind == kind]:
            yield from _in_pool(share, execution.limits, min(jobs, len(share)))


def _in_pool(runs: Sequence[Run], limits: Limits, jobs: int) -> Results:
    queue = RunQueue((run.job.method.target, run) for run in runs)

    def fit_next(_: int) -> tuple[Run, Result]:
        run = queue.take(threading.get_ident())
        return run, pool.run(run.job, run.views())

    with ThreadPool(jobs) as threads, closing(WorkerPool(limits)) as pool:
        yield from threads.imap_unordered(fit_next, range(len(runs)))
