"""Runs a grid on a Dask cluster. Labels, scores and the store stay on this machine.

A task names its dataset, and a worker that lacks it says so and is sent it. Dask's own `scatter`
would lose the data with the worker, and would drop and resend copies as it saw fit.
"""

import pickle
import uuid
import warnings
import zlib
from collections import Counter
from collections.abc import Generator, Sequence
from heapq import heappop, heappush
from typing import Any

from distributed import Client, Future, as_completed

from imcbench.engine.cases import Loaded
from imcbench.engine.grid import Run
from imcbench.engine.job import Limits, Result
from imcbench.engine.workers import station
from imcbench.engine.workers.supervisor import was_killed
from imcbench.errors import InputError

CONNECT_SECONDS = 10
PART_BYTES = 2**26  # a Dask message has a largest size, and holds up the scheduler while it passes
RETRIES = 2  # of a run that the cluster, and not its method, may have broken


class Cluster:
    """A connection to a scheduler. Closing it ends this command's fits on every worker."""

    def __init__(self, address: str, limits: Limits) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._address = address
        self._command = station.Command(self._client.id, limits)
        self.jobs: int = sum(self._client.nthreads().values())
        if not self.jobs:
            warnings.warn(f"The scheduler {address} has no workers yet. Waiting.", stacklevel=1)

    def close(self) -> None:
        self._client.close()

    def run(self, runs: Sequence[Run]) -> Generator[tuple[Run, Result], None, None]:
        """Yield results as they finish. Only a few tasks per thread are under way at a time."""
        waiting, retries = list(range(len(runs))), Counter[int]()
        numbers: dict[Future, int] = {}
        finished = as_completed(loop=self._client.loop, with_results=True, raise_errors=False)
        while waiting or numbers:
            while waiting and len(numbers) < max(32, 3 * self.jobs):
                number = heappop(waiting)
                future = self._submit(runs[number], priority=-number)
                numbers[future] = number
                finished.add(future)
            future, answer = next(finished)
            number = numbers.pop(future)
            if future.status == "cancelled":
                raise ConnectionError(f"The scheduler {self._address} is gone, or was restarted")
            result, suspect = self._settle(runs[number], future, answer)
            retries[number] += suspect
            if result is None or (suspect and retries[number] <= RETRIES):
                heappush(waiting, number)
            else:
                yield runs[number], result

    def _submit(self, run: Run, priority: int) -> Future:
        assert run.case.data is not None and run.case.mask is not None
        parcel = zlib.compress(pickle.dumps((run.job, run.case.mask.get())), 1)
        # Dask balances the load by the mean duration of the tasks whose keys begin alike.
        key = f"imcbench_{run.entry.record.name}-{uuid.uuid4().hex}"
        arguments = self._command, run.case.data.hash, parcel
        return self._client.submit(station.fit, *arguments, key=key, priority=priority)

    def _settle(self, run: Run, future: Future, answer: Any) -> tuple[Result | None, bool]:
        """A task's result, if it has one yet, and whether the cluster may be to blame for it."""
        if isinstance(answer, Result):
            return answer, was_killed(answer)
        if future.status == "error":
            return _cluster_failure(answer[1]), True
        assert run.case.data is not None
        try:
            self._deliver(run.case.data, answer.address)
        except Exception as error:
            return _cluster_failure(error), True
        return None, False

    def _deliver(self, data: Loaded, address: str) -> None:
        def ask(function: Any, *arguments: Any) -> Any:
            arguments = self._command, data.hash, *arguments
            return self._client.run(function, *arguments, workers=[address])[address]

        threads = self._client.nthreads()
        self.jobs = sum(threads.values())  # a worker that joins always asks for data
        if address in threads and not ask(station.holds):
            content = pickle.dumps(data.views.get(), protocol=5)
            starts = range(0, len(content), PART_BYTES)
            for index, start in enumerate(starts):
                ask(station.receive, content[start : start + PART_BYTES], index, len(starts))


def _cluster_failure(error: BaseException) -> Result:
    return Result("failed", f"on the Dask cluster: {type(error).__name__}: {error}"[:1000])
