"""The process in which methods run. It is sent masked views, and never labels."""

import faulthandler
import gc
import os
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from imcbench.engine.job import Job, Result
from imcbench.engine.source import source_of
from imcbench.engine.workers.fit import fit
from imcbench.engine.workers.memory import PeakMemory
from imcbench.engine.workers.residue import Residue
from imcbench.errors import NotApplicable
from imcbench.files import write_atomically
from imcbench.methods import prepare
from imcbench.targets import resolve, split


def serve(descriptor: int, scratch: Path) -> None:
    """For each job, send the resident size when the fit starts, and then its result.

    Returns without an answer if the job needs a new process.
    """
    faulthandler.enable()
    # Shows where a hung method is, even in native code, and then ends the process.
    faulthandler.register(signal.SIGUSR1, chain=True)
    connection, folder, pid = Connection(descriptor), Path.cwd(), os.getpid()
    loaded: tuple[tuple[str, str], Any] | None = None
    residue = Residue()
    while True:
        job, views = connection.recv()
        if residue.endangers(job.method.target):
            return
        os.chdir(folder)
        try:
            if loaded is None or loaded[0] != (job.method.target, job.source_hash):
                loaded = (job.method.target, job.source_hash), _load(job, scratch)
                gc.collect()
                gc.freeze()  # libraries hold so many objects that collecting would take long
            views = prepare(job.method, views)
            memory = PeakMemory()
            connection.send(memory.baseline)
            result = fit(loaded[1], job, views)
            result.peak_memory_mb = memory.growth() / 2**20
        except NotApplicable as error:
            result = Result("skipped", str(error))
        except BaseException as error:
            message = f"{type(error).__name__}: {error}"
            result = Result("failed", message[:1000], traceback=traceback.format_exc())
        if os.getpid() != pid:  # a copy that the method forked
            os._exit(0)
        del views
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        residue.note_run(job.method.target)
        connection.send(result)


def _load(job: Job, scratch: Path) -> Any:
    """The method's class, from the very source that the run is stored under."""
    target = job.method.target
    if source_of(target).hash != job.source_hash:
        if not job.files:
            raise ImportError(
                f"this worker's source of {target} is missing or differs from the command's: "
                "it was edited meanwhile, or another version is installed here"
            )
        for name, content in job.files.items():
            write_atomically(scratch / job.source_hash / name, content)
        target = f"{scratch / job.source_hash / next(iter(job.files))}:{split(target)[1]}"
    return resolve(target)
