"""One small file per run, named by everything that decides its outcome."""

import hashlib
import io
import json
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.engine.hashes import canonical, digest
from imcbench.engine.job import Job, Result
from imcbench.errors import InputError
from imcbench.files import write_atomically

FORMAT = 1  # of the stored files and runs.csv; raising it needs a migration
PROTOCOL = 1  # of shuffling, scaling and filling; raising it reruns everything

_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


def run_key(job: Job, data_hash: str, mask_hash: str) -> str:
    """The job's parameters hold the seed and the precision. The device is no part of a result."""
    method = job.method
    params = {k: v for k, v in job.params.items() if k != "device" or not method.accelerated}
    code = [method.target.rpartition(":")[2], job.source_hash, method.scaled, method.gaps]
    parts = [PROTOCOL, data_hash, mask_hash, code, params, job.keep]
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:24]


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise InputError(
            f"{path} has format version {version}, and this imcbench reads up to {FORMAT}. "
            "Upgrade imcbench, or use another folder. Nothing was changed."
        )


class Store:
    """The results below a leaderboard's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "store"
        self.marker = self.folder / "format.json"
        if self.marker.is_file():
            try:
                version = int(json.loads(self.marker.read_bytes())["format"])
            except (ValueError, KeyError, TypeError):
                return  # each result states its own format too
            check_format(version, self.marker)

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def log(self, key: str) -> Path:
        """Where the cause, traceback and output of a run that broke are kept for people."""
        return self.folder.with_name("logs") / f"{key}.txt"

    def files(self, key: str) -> list[Path]:
        """Those that a run has here, in the order in which to write them."""
        paths = self.log(key), self.path(key).with_suffix(".npz"), self.path(key)
        return [path for path in paths if path.is_file()]

    def put(self, key: str, result: Result, cell: dict[str, Any]) -> None:
        """Store a result. `cell` only tells a person who opens the file which run it is."""
        if not self.marker.exists():
            write_atomically(self.marker, canonical({"format": FORMAT}).encode())
        if result.broke:
            log = "\n\n".join(filter(None, [result.message, result.traceback, result.output]))
            write_atomically(self.log(key), log.encode(errors="replace"))
        else:
            self.log(key).unlink(missing_ok=True)
        fields = {**vars(result), "arrays": list(result.arrays)}
        if result.arrays:
            np.savez_compressed(archive := io.BytesIO(), allow_pickle=False, **result.arrays)
            write_atomically(self.path(key).with_suffix(".npz"), archive.getvalue())
        content = {"format": FORMAT, "cell": cell, "result": fields}
        content["checksum"] = _checksum(key, fields)
        write_atomically(self.path(key), canonical(content).encode(errors="backslashreplace"))

    def get(self, key: str) -> Result | None:
        """The stored result, or None if there is none or it is damaged, which is reported."""
        path = self.path(key)
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_bytes())
            check_format(content["format"], path)
            fields = content["result"]
            if content["checksum"] != _checksum(key, fields):
                raise ValueError("wrong checksum")
            arrays = _arrays(path, fields["arrays"])
        except InputError:
            raise
        except _DAMAGE:
            warnings.warn(f"The result {path} is damaged, so its run is repeated.", stacklevel=1)
            return None
        labels = None if fields["labels"] is None else np.array(fields["labels"])
        return Result(**{**fields, "labels": labels, "arrays": arrays})


def is_final(result: Result, timeout: float | None) -> bool:
    """A failure is always tried again, and a time-out only under a longer limit."""
    if result.status == "timeout":
        return timeout is not None and timeout <= (result.timeout or 0)
    return result.status != "failed"


def _arrays(path: Path, names: list[str]) -> dict[str, Any]:
    archive = np.load(io.BytesIO(path.with_suffix(".npz").read_bytes())) if names else {}
    return {name: archive[name] for name in names}


def _checksum(key: str, fields: dict[str, Any]) -> str:
    return digest([key.encode(), canonical(fields).encode(errors="backslashreplace")])
