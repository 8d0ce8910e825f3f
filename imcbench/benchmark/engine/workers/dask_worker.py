"""The task that a Dask worker runs. It only supervises, so no method can crash or hang it."""

import pickle
import threading
import time
from typing import Any

from distributed import get_worker

from imcbench.benchmark.engine import machine
from imcbench.benchmark.engine.job import Limits, Result
from imcbench.benchmark.engine.workers.pool import WorkerPool

WATCH_SECONDS = 1

_pools: dict[str, WorkerPool] = {}  # by the Dask client of the command that they serve
_lock = threading.Lock()


def run_task(client: str, version: str, limits: Limits, job_and_views: bytes) -> Result:
    worker, here = get_worker(), machine.versions()["imcbench"]
    if version != here:
        cause = f"has imcbench {here}, and the command has {version}"
        return Result("failed", f"the Dask worker {worker.address} {cause}")
    with _lock:
        if client not in _pools:
            _pools[client] = WorkerPool(limits)
            threading.Thread(target=_close_after, args=[client, worker], daemon=True).start()
        pool = _pools[client]
    return pool.run(*pickle.loads(job_and_views))


def _close_after(client: str, worker: Any) -> None:
    """Close the pool once its command or the scheduler is gone, however it ended."""
    try:
        while worker.client.run_on_scheduler(_is_connected, client):
            time.sleep(WATCH_SECONDS)
    finally:
        _pools.pop(client).close()


def _is_connected(client: str, dask_scheduler: Any) -> bool:
    return client in dask_scheduler.clients
