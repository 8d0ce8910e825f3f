"""Runs a grid through a Dask scheduler. Labels, hidden values and the store stay here."""

import pickle
import signal
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Sequence

from distributed import Client, Future, as_completed

from imcbench.benchmark.engine import machine
from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.job import Limits, Result
from imcbench.benchmark.engine.workers.dask_worker import run_task
from imcbench.errors import InputError

CONNECT_SECONDS = 10
RETRIES = 2  # of a run that Dask or a machine's shutdown, and not its method, may have broken


def run_on_dask(
    runs: Sequence[Run], limits: Limits, address: str
) -> Generator[tuple[Run, Result], None, None]:
    """Yield results as they finish. A task holds its views, so only a few wait at a time."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        if not client.nthreads():
            warnings.warn(f"The scheduler {address} has no workers yet. Waiting.", stacklevel=1)
        waiting = deque((run, RETRIES) for run in runs)
        sent: dict[Future, tuple[Run, int]] = {}
        finished = as_completed(loop=client.loop, with_results=True, raise_errors=False)
        while waiting or sent:
            room = 2 * max(1, sum(client.nthreads().values()))
            while waiting and len(sent) < room:
                future = _submit(client, waiting[0][0], limits)
                sent[future] = waiting.popleft()
                finished.add(future)
            future, result = next(finished)
            run, retries = sent.pop(future)
            if future.status == "cancelled":
                raise ConnectionError(f"The scheduler {address} is gone, or was restarted")
            if lost := future.status == "error":
                result = Result("failed", f"on Dask: {result[1]!r}"[:1000])
            if retries and (lost or result.exit_code in (-signal.SIGKILL, -signal.SIGTERM)):
                waiting.appendleft((run, retries - 1))
            else:
                yield run, result
    finally:
        client.close()  # which ends this command's fits on every worker


def _submit(client: Client, run: Run, limits: Limits) -> Future:
    # Dask balances the load by the mean duration of the tasks whose keys begin alike.
    key = f"imcbench_{run.setup.method}-{uuid.uuid4().hex}"
    version, content = machine.versions()["imcbench"], pickle.dumps((run.job, run.views()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(run_task, client.id, version, limits, content, key=key)
