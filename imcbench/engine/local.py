"""Runs a grid on this machine."""

import warnings
from collections.abc import Generator, Sequence

from joblib import Parallel, delayed

from imcbench.engine.grid import Run
from imcbench.engine.job import Limits, Result
from imcbench.engine.workers.pool import Pool


class Machine:
    """This machine's workers. Closing it ends their fits."""

    def __init__(self, jobs: int, limits: Limits) -> None:
        self.jobs = jobs
        self._pool = Pool(limits)

    def close(self) -> None:
        self._pool.close()

    def run(self, runs: Sequence[Run]) -> Generator[tuple[Run, Result], None, None]:
        """Yield results as they finish. Joblib's threads only supervise: no fault reaches them."""
        parallel = Parallel(
            self.jobs, backend="threading", batch_size=1, return_as="generator_unordered"
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # it objects to being stopped early
            yield from parallel(delayed(self._supervise)(run) for run in runs)

    def _supervise(self, run: Run) -> tuple[Run, Result]:
        assert run.case.data is not None and run.case.mask is not None
        return run, self._pool.run(run.job, run.case.data.views.get(), run.case.mask.get())
