"""The workers of one machine. Each serves one thread at a time, and is kept between runs."""

import os
import sys
import threading
from pathlib import Path

import numpy as np

from imcbench.data.masks import erase, shuffled_rows
from imcbench.data.views import Views
from imcbench.engine.cases import PackedMask, unpack
from imcbench.engine.job import Job, Limits, Result
from imcbench.engine.workers.supervisor import Supervisor

_THREAD_COUNTS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
_THREAD_COUNTS += ["VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS"]
_THREAD_COUNTS += ["TORCHINDUCTOR_COMPILE_THREADS"]


class Pool:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._workers: dict[int, Supervisor] = {}
        self._busy: set[int] = set()
        self._closed = False

    def run(self, job: Job, views: Views, mask: PackedMask) -> Result:
        """Mask and shuffle here, so that hidden values never enter the method's process."""
        order = shuffled_rows(len(views[0]), job.params["random_state"])
        shown = [view[order] for view in erase(views, unpack(mask, views))]
        result = None
        while result is None:
            slot, worker = self._borrow()
            try:
                result = worker.run(job, shown, self._limits)
            finally:
                self._busy.discard(slot)
        back = np.argsort(order)
        result.labels = None if result.labels is None else result.labels[back]
        result.arrays = {name: array[back] for name, array in result.arrays.items()}
        return result

    def close(self) -> None:
        """Stop every worker, busy or not."""
        with self._lock:
            self._closed = True
            for slot, worker in self._workers.items():
                worker.stop() if slot in self._busy else worker.close()

    def _borrow(self) -> tuple[int, Supervisor]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the pool is closed")
            slot = min(set(range(len(self._workers) + 1)) - self._busy)
            if slot in self._workers and not self._workers[slot].alive:
                self._workers.pop(slot).close()
            if slot not in self._workers:
                self._workers[slot] = Supervisor(_environment(slot, self._limits.device))
            self._busy.add(slot)
            return slot, self._workers[slot]


def _environment(slot: int, device: str) -> dict[str, str]:
    environment = {**os.environ, **dict.fromkeys(_THREAD_COUNTS, "1")}
    environment["JOBLIB_MULTIPROCESSING"] = "0"
    environment["PYTHONHASHSEED"] = "0"
    environment["PYTHONPATH"] = os.pathsep.join(path or str(Path.cwd()) for path in sys.path)
    if device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif ":" not in device and (gpus := _gpus()):
        environment["CUDA_VISIBLE_DEVICES"] = gpus[slot % len(gpus)]
    return environment


def _gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return visible.split(",")
    return [str(number) for number, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))]
