"""Runs jobs in one worker process, enforces their limits, and stops it when a run breaks."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import IO

import psutil

from imcbench.benchmark.engine.job import OVER_MEMORY, Job, Limits, Result
from imcbench.benchmark.engine.meter import cpu_seconds_of
from imcbench.data.views import Views

POLL_SECONDS = 0.05
LISTING_SECONDS = 1  # between looks for new children, each of which reads all processes
IMPORT_SECONDS = 60  # the least that a method gets for its imports, under any time limit
GRACE_SECONDS = 2  # for a process that was told to end
OUTPUT_KEPT = 20_000
OUTPUT_LIMIT = 2**24
LEAK_BYTES = 2**30  # a worker that has grown by more between fits is replaced
# Helpers of Python's multiprocessing, which stay behind by design.
HARMLESS = ("multiprocessing.resource_tracker", "multiprocessing.forkserver", "loky.backend")


class Supervisor:
    """One worker process at a time, for as long as `alive`."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._import_log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._connection, theirs = Pipe()
        descriptors = [theirs.fileno(), self._import_log.fileno()]
        script = Path(__file__).with_name("keeper.py")
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-u", script, *map(str, descriptors)],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                pass_fds=descriptors,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the command, which then stops its workers
            )
        self.alive = True
        self._baselines: list[int] = []  # the resident size at the start of each fit

    def run(self, job: Job, views: Views, limits: Limits) -> Result | None:
        """The job's result, or None if a used worker ended before the fit: try a new one."""
        earlier_fits = len(self._baselines)
        _empty(self._output)
        try:
            self._connection.send((job, views))
            result = self._await_result(limits)
        except (EOFError, OSError):
            result = Result("failed", _describe_exit(code := self.stop()), exit_code=code)
            if 0 < earlier_fits == len(self._baselines):
                return None
        if self.alive and (strays := self._strays()):
            self.stop()
            cause = f"left child processes running: {', '.join(strays)}"
            result = result if result.status == "failed" else Result("failed", cause)
        if result.broke:
            result.output = self._tail().decode(errors="replace")
        if result.broke or (earlier_fits and self._baselines[-1] - self._baselines[0] > LEAK_BYTES):
            self.stop()
        self._import_log.seek(0)
        result.imports = dict(map(json.loads, self._import_log.readall().splitlines()))
        return result

    def replace_worker(self, libraries: Sequence[str]) -> None:
        """Get a new worker, which starts with these libraries imported. If that fails, stop."""
        assert self._keeper.stdin is not None
        try:
            os.write(self._keeper.stdin.fileno(), f"{' '.join(libraries)}\n".encode())
            self._connection.recv()
        except (EOFError, OSError, ValueError):
            self.stop()
        _empty(self._import_log)
        self._baselines.clear()

    def stop(self) -> int:
        """End the worker and all that it started, and return its exit status. Any thread may."""
        self.alive = False
        assert self._keeper.stdin is not None
        self._keeper.stdin.close()
        return self._keeper.wait()

    def __del__(self) -> None:
        for file in self._connection, self._output, self._import_log:
            file.close()

    def _await_result(self, limits: Limits) -> Result:
        started, baseline, peak, cpu_before = time.monotonic(), None, 0, 0.0
        is_watched = limits.memory or limits.cpu_limit or sys.platform != "linux"
        family, listed = list[psutil.Process](), started
        while True:
            if self._connection.poll(POLL_SECONDS):
                message = self._connection.recv()
                if isinstance(message, Result):
                    message.peak_memory_mb = max(message.peak_memory_mb or 0, peak / 2**20)
                    used = message.seconds or 0, message.cpu_seconds or 0, message.peak_memory_mb
                    return _breach(limits, *used) or message
                started, baseline = time.monotonic(), message
                self._baselines.append(baseline)
                if is_watched:
                    family, listed = self._family(), started
                    cpu_before = cpu_seconds_of(family)
                continue
            seconds, cpu = time.monotonic() - started, 0.0
            if baseline is None:
                seconds = seconds if seconds > IMPORT_SECONDS else 0
            elif is_watched:
                if time.monotonic() - listed > LISTING_SECONDS:
                    family, listed = self._family(), time.monotonic()
                cpu = cpu_seconds_of(family) - cpu_before
                if limits.memory or sys.platform != "linux":
                    peak = max(peak, _resident(family) - baseline)
            if breach := _breach(limits, seconds, cpu, peak / 2**20):
                self._ask_for_traceback()
                self.stop()
                return breach
            if os.fstat(self._output.fileno()).st_size > OUTPUT_LIMIT:
                tail = self._tail()
                _empty(self._output)
                self._output.write(tail)

    def _family(self) -> list[psutil.Process]:
        """The worker, then everything else below the keeper."""
        with suppress(psutil.Error):
            below = psutil.Process(self._keeper.pid).children(recursive=True)
            return sorted(below, key=lambda process: (process.create_time(), process.pid))
        return []

    def _strays(self) -> list[str]:
        deadline = time.monotonic() + GRACE_SECONDS
        while True:
            names = []
            for process in self._family()[1:]:
                with suppress(psutil.Error):
                    command = " ".join(process.cmdline())
                    if process.status() != "zombie" and not any(h in command for h in HARMLESS):
                        names.append(process.name())
            if not names or time.monotonic() > deadline:
                return names
            time.sleep(POLL_SECONDS)

    def _ask_for_traceback(self) -> None:
        for worker in self._family()[:1]:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                worker.send_signal(signal.SIGUSR1)
                self._keeper.wait(GRACE_SECONDS)

    def _tail(self) -> bytes:
        start = max(0, os.fstat(self._output.fileno()).st_size - OUTPUT_KEPT)
        return os.pread(self._output.fileno(), OUTPUT_KEPT, start)


def _resident(family: Sequence[psutil.Process]) -> int:
    total = 0
    for number, process in enumerate(family):
        with suppress(psutil.Error):
            # A forked child shares its parent's pages, which must not count twice.
            total += process.memory_full_info().uss if number else process.memory_info().rss
    return total


def _empty(file: IO[bytes]) -> None:
    """The worker shares the file's position, and would otherwise write on beyond a gap."""
    file.truncate(0)
    file.seek(0)


def _breach(limits: Limits, seconds: float, cpu: float, memory_mb: float) -> Result | None:
    if limits.memory and memory_mb > limits.memory / 2**20:
        cause = f"{OVER_MEMORY} of {limits.memory / 2**20:.0f} MiB"
        return Result("failed", cause, peak_memory_mb=memory_mb)
    clocks = ("wall", "time", limits.timeout, seconds), ("cpu", "CPU", limits.cpu_limit, cpu)
    for kind, name, limit, used in clocks:
        if limit and used > limit:
            cause = f"exceeded the {name} limit of {limit:g} s"
            return Result("timeout", cause, seconds=seconds, timeout=limit, timeout_kind=kind)
    return None


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"the process exited with status {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = ", perhaps for want of memory" if code == -signal.SIGKILL else ""
    return f"the process died of {name} ({signal.strsignal(-code)}){hint}"
