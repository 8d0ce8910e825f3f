"""The workers of one machine. Each runs one method, so no method meets another's leftovers."""

import os
import sys
import tempfile
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from imcbench.benchmark.engine.job import Job, Limits, Result
from imcbench.benchmark.engine.workers.supervisor import Supervisor
from imcbench.data.views import Views
from imcbench.plugin.targets import is_file, split
from imcbench.plugin.user_files import own_search_path

_THREAD_COUNTS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
_THREAD_COUNTS += ["VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS"]
_THREAD_COUNTS += ["TORCHINDUCTOR_COMPILE_THREADS"]
_SLOW_LIBRARIES = ["sklearn", "torch"]


class WorkerPool:
    """Gives each thread that calls `run` a worker, and keeps it while the method is the same."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._workers: dict[int, Supervisor] = {}
        self._thread = threading.local()
        self._closed = False

    def run(self, job: Job, views: Views) -> Result:
        while (result := self._worker(job).run(job, views, self._limits)) is None:
            pass
        return result

    def close(self) -> None:
        """Stop every worker, busy or not."""
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.stop()

    def _worker(self, job: Job) -> Supervisor:
        serves, thread = (job.method.target, job.code.source_hash, job.device), self._thread
        worker = self._workers.get(threading.get_ident())
        if worker and worker.alive and thread.serves != serves:
            if _can_share_libraries(thread.serves[0], job.method.target):
                code = b"".join(job.code.files.values())
                worker.replace_worker([name for name in _SLOW_LIBRARIES if name.encode() in code])
                thread.serves = serves
            else:
                worker.stop()
        if worker and worker.alive:
            return worker
        if not hasattr(thread, "gpu"):
            thread.gpu, thread.gpu_lock = _claim_gpu()
        with self._lock:
            if self._closed:
                raise RuntimeError("the pool is closed")
            environment = worker_environment(job.device or self._limits.device, thread.gpu)
            worker = self._workers[threading.get_ident()] = Supervisor(environment)
        thread.serves = serves
        return worker


def _can_share_libraries(target: str, other: str) -> bool:
    """Among the methods of one package, where forking after those imports is safe."""
    has_gpu = any(gpus()) or Path("/dev/dxg").exists()  # the latter under WSL
    if sys.platform != "linux" or has_gpu or is_file(target) or is_file(other):
        return False
    return split(target)[0].partition(".")[0] == split(other)[0].partition(".")[0]


def gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return visible.split(",")
    return [str(number) for number, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))]


def _claim_gpu() -> tuple[str | None, BaseFileLock | None]:
    """The next GPU in turn. Turns are lock files, so that several processes spread out too."""
    for turn in count() if len(visible := gpus()) > 1 else ():
        lock = FileLock(Path(tempfile.gettempdir(), f"imcbench-{os.getuid()}-gpu-{turn}.lock"))
        with suppress(Timeout):
            return visible[turn % len(visible)], lock.acquire(blocking=False).lock
    return None, None


def worker_environment(device: str, gpu: str | None) -> dict[str, str]:
    # Dask sets MALLOC_TRIM_THRESHOLD_, with which a fit can take three times as long.
    environment = {name: v for name, v in os.environ.items() if not name.startswith("MALLOC_")}
    environment |= dict.fromkeys(_THREAD_COUNTS, "1")
    environment["JOBLIB_MULTIPROCESSING"] = "0"
    environment["PYTHONHASHSEED"] = "0"
    environment["PYTHONPATH"] = os.pathsep.join(p or str(Path.cwd()) for p in own_search_path())
    if device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif gpu and ":" not in device:
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    return environment
