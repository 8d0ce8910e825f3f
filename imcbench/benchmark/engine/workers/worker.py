"""The process in which one method runs. It is sent masked views, and never labels."""

import faulthandler
import gc
import os
import signal
import sys
import tempfile
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.job import Job, Result
from imcbench.benchmark.engine.meter import Meter
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.engine.protocol import run_job, seeded
from imcbench.benchmark.engine.workers.imports import ImportLog
from imcbench.data.tripwire import labels_forbidden
from imcbench.errors import NotApplicable
from imcbench.files import write_atomically
from imcbench.plugin.targets import is_file, resolve, split


def serve(descriptor: int, import_log: int, scratch: Path) -> None:
    """For each job, send the resident size when the fit starts, and then its result."""
    faulthandler.enable()
    # Shows where a hung method is, even in native code, and then ends the process.
    faulthandler.register(signal.SIGUSR1, chain=True)
    tempfile.tempdir = str(scratch)  # the keeper deletes it, also after a fit that was killed
    connection, pid, loaded = Connection(descriptor), os.getpid(), None
    while True:
        job, views = connection.recv()
        try:
            cls, log = loaded = loaded or _load(job, import_log, scratch / "code")
            log.start_fit(job.params.values())
            result = run_job(cls, job, views, Meter(connection.send))[1]
        except BaseException as error:
            result = result_of_error(error)
        if os.getpid() != pid:  # a copy that the method forked
            os._exit(0)
        del views
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        signal.alarm(0)
        connection.send(result)


def result_of_error(error: BaseException) -> Result:
    if isinstance(error, NotApplicable):
        return Result("skipped", str(error))
    message = f"{type(error).__name__}: {error}"[:1000]
    return Result("failed", message, traceback="".join(traceback.format_exception(error)))


def finish_importing_torch() -> None:
    """Its first optimiser imports as much again, which must not count towards a fit's time."""
    if torch := sys.modules.get("torch"):
        torch.optim.SGD([torch.zeros(1)])


def _load(job: Job, import_log: int, scratch: Path) -> tuple[Any, ImportLog]:
    """The method's class, from the very code that the run is stored under, and its log."""
    target = job.method.target
    is_absent = is_file(target) and not Path(split(target)[0]).exists()
    if is_absent or code_of(target).source_hash != job.code.source_hash:
        if not is_file(target):
            raise ImportError(
                f"this worker's source of {target} is missing or differs from the command's: "
                "it was edited meanwhile, or another version is installed here"
            )
        for name, content in job.code.files.items():
            write_atomically(scratch / name, content)
            (scratch / name).chmod(0o700)  # a program's executable may be among them
        target = f"{scratch / next(iter(job.code.files))}:{split(target)[1]}"
    log = ImportLog(code_of(target), import_log)
    gc.disable()  # libraries make so many objects that collecting, now or later, would take long
    try:
        with labels_forbidden(), seeded(0):
            cls = resolve(target)
        finish_importing_torch()
    finally:
        gc.freeze()
        gc.enable()
    return cls, log
