"""What a Dask worker keeps for one command: its datasets, and a pool of supervised workers.

Dask's threads only supervise, so a method can neither crash nor hang the Dask worker.
"""

import pickle
import threading
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from distributed import get_worker

from imcbench.data.views import Views
from imcbench.engine.job import Limits, Result
from imcbench.engine.shelf import Shelf, Shelved
from imcbench.engine.workers.pool import Pool

VERSION = version("imcbench")
WATCH_SECONDS = 1


@dataclass(frozen=True)
class Command:
    """One command, known to the scheduler as the `client`."""

    client: str
    limits: Limits
    version: str = VERSION


@dataclass(frozen=True)
class NeedsData:
    """A task's answer when the Dask worker at this address lacks the dataset."""

    address: str


class _Station:
    def __init__(self, limits: Limits) -> None:
        self.pool, self.shelf = Pool(limits), Shelf()
        self.datasets: dict[str, Shelved[Views]] = {}
        self.parts: dict[str, dict[int, bytes]] = defaultdict(dict)


_stations: dict[Command, _Station] = {}
_lock = threading.Lock()


def fit(command: Command, data_hash: str, parcel: bytes) -> Result | NeedsData:
    """The task of one run. The parcel holds its job and its mask."""
    worker = get_worker()
    if command.version != VERSION:
        cause = f"has imcbench {VERSION}, and the command has {command.version}"
        return Result("failed", f"the Dask worker {worker.address} {cause}")
    with _lock:
        if command not in _stations:
            _stations[command] = _Station(command.limits)
            threading.Thread(target=_watch, args=[command, worker], daemon=True).start()
        station = _stations[command]
    if data_hash not in station.datasets:
        return NeedsData(worker.address)
    job, mask = pickle.loads(zlib.decompress(parcel))
    return station.pool.run(job, station.datasets[data_hash].get(), mask)


def holds(command: Command, data_hash: str) -> bool:
    return data_hash in _stations[command].datasets


def receive(command: Command, data_hash: str, part: bytes, index: int, count: int) -> None:
    """Take one of the `count` parts of a dataset's pickled views."""
    station = _stations[command]
    station.parts[data_hash][index] = part
    if len(station.parts[data_hash]) == count:
        parts = station.parts.pop(data_hash)
        views = pickle.loads(b"".join(parts[index] for index in range(count)))
        station.datasets[data_hash] = station.shelf.put(views)


def _watch(command: Command, worker: Any) -> None:
    """Close the station once its command or the scheduler is gone, however it ended."""
    with suppress(Exception):
        while worker.client.run_on_scheduler(_is_connected, command.client):
            time.sleep(WATCH_SECONDS)
    with _lock:
        station = _stations.pop(command)
    station.pool.close()
    station.shelf.close()


def _is_connected(client: str, dask_scheduler: Any) -> bool:
    return client in dask_scheduler.clients
