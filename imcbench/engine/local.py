"""Runs a grid on this machine."""

import warnings
from collections.abc import Generator, Sequence
from contextlib import closing

from joblib import Parallel, delayed

from imcbench.engine.grid import Run
from imcbench.engine.job import Limits, Result
from imcbench.engine.workers.pool import Pool


def run_locally(
    runs: Sequence[Run], limits: Limits, jobs: int
) -> Generator[tuple[Run, Result], None, None]:
    """Yield results as they finish. Joblib's threads only supervise, so no fault reaches them."""

    def supervise(run: Run) -> tuple[Run, Result]:
        assert run.case.data is not None and run.case.mask is not None
        return run, pool.run(run.job, run.case.data.views.get(), run.case.mask.get())

    parallel = Parallel(jobs, backend="threading", batch_size=1, return_as="generator_unordered")
    with warnings.catch_warnings(), closing(Pool(limits)) as pool:
        warnings.filterwarnings("ignore", module="joblib")  # it objects to being stopped early
        yield from parallel(delayed(supervise)(run) for run in runs)
