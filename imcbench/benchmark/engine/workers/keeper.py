"""Starts a worker, and sees that neither it nor its descendants outlive the command.

Run as a script, with the descriptors of the worker's connection and import log as arguments. It
watches its standard input, which ends when the supervisor closes it or dies, even by SIGKILL. The
keeper runs no method's code, so nothing can hang it. It ends with the worker's own exit status.

A line on standard input asks for a new worker, and names the slow libraries that it will need. The
keeper imports those once, and every later worker is forked with them.
"""

import ctypes
import gc
import os
import resource
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # adopt orphans, so that not even a daemon gets away
    connection, import_log = map(int, sys.argv[1:])
    requests: list[bytes] = []
    while True:
        status = _keep_worker(connection, import_log, requests)
        if not any(requests):
            _exit_as(os.waitstatus_to_exitcode(status))
        _import_libraries(requests.pop().split())
        Connection(os.dup(connection)).send("ready")


def _keep_worker(connection: int, import_log: int, requests: list[bytes]) -> int:
    """One worker's life, until it and all that it started are gone. Returns its wait status."""
    with tempfile.TemporaryDirectory(prefix="imcbench-") as scratch:
        worker = os.fork()
        if worker == 0:
            _become_worker(connection, import_log, Path(scratch))
        signal.signal(signal.SIGTERM, lambda *_: _kill_all(worker))
        watcher = threading.Thread(target=_watch_supervisor, args=[worker, requests], daemon=True)
        watcher.start()
        while (ended := os.wait())[0] != worker:
            pass
        with suppress(ChildProcessError):
            while True:
                _kill_all(worker)
                os.wait()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if requests:
        watcher.join()
    return ended[1]


def _import_libraries(names: list[bytes]) -> None:
    from imcbench.benchmark.engine.workers.worker import finish_importing_torch

    if b"sklearn" in names:
        import_module("sklearn.cluster")
    if b"torch" in names:
        import_module("torch")
        finish_importing_torch()
    gc.freeze()


def _become_worker(connection: int, import_log: int, scratch: Path) -> None:
    try:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # in case the keeper itself is killed
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.set_inheritable(connection, False)
        from imcbench.benchmark.engine.workers.worker import serve

        serve(connection, import_log, scratch)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _watch_supervisor(worker: int, requests: list[bytes]) -> None:
    requests.append(os.read(0, 1024))
    _kill_all(worker)


def _kill_all(worker: int) -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    with suppress(OSError):
        os.killpg(worker, signal.SIGKILL)


def _exit_as(code: int) -> None:
    if code < 0:
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    main()
