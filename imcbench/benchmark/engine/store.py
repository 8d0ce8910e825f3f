"""One small file per run, named by everything that decides its outcome."""

import io
import json
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.benchmark.engine.hashes import canonical, digest
from imcbench.benchmark.engine.job import Result
from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.schema import FORMAT, RUN_NAME, Setup
from imcbench.errors import InputError
from imcbench.files import write_atomically

_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


class Store:
    """The results below a leaderboard's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "store"
        self.damaged: set[str] = set()  # the keys that `get` found so
        self.marker = self.folder / "format.json"
        if self.marker.is_file():
            try:
                version = int(json.loads(self.marker.read_bytes())["format"])
            except (ValueError, KeyError, TypeError):
                return  # each result states its own format too
            upgrade.check_format(version, self.marker)

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    @staticmethod
    def log_name(key: str) -> str:
        """Where the cause, traceback and output of a run that broke are kept for people."""
        return f"logs/{key}.txt"

    def put(self, key: str, result: Result, run: Setup) -> None:
        """Store a result, but no failure over a finished one. `run` names it for people."""
        if not self.marker.exists():
            write_atomically(self.marker, canonical({"format": FORMAT}).encode())
        log = self.folder.parent / self.log_name(key)
        if result.broke:
            text = "\n\n".join(filter(None, [result.message, result.traceback, result.output]))
            write_atomically(log, text.encode(errors="replace"))
            if (stored := self.get(key)) and not stored.broke:
                return
        else:
            log.unlink(missing_ok=True)
        fields = {**vars(result), "arrays": list(result.arrays)}
        if result.arrays:
            np.savez_compressed(archive := io.BytesIO(), allow_pickle=False, **result.arrays)
            write_atomically(self.path(key).with_suffix(".npz"), archive.getvalue())
        content = {
            "format": FORMAT,
            "run": dict(zip(RUN_NAME, run.name, strict=True)),
            "result": fields,
        }
        content["checksum"] = _checksum(key, fields)
        write_atomically(self.path(key), canonical(content).encode(errors="backslashreplace"))

    def get(self, key: str) -> Result | None:
        """The stored result, or None if there is none or it is damaged, which is reported."""
        path = self.path(key)
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_bytes())
            upgrade.check_format(content["format"], path)
            fields = content["result"]
            if content["checksum"] != _checksum(key, fields):
                raise ValueError("wrong checksum")
            arrays = _arrays(path, fields["arrays"])
        except InputError:
            raise
        except _DAMAGE:
            warnings.warn(f"The result {path} is damaged, so its run is repeated.", stacklevel=1)
            self.damaged.add(key)
            return None
        labels = None if fields["labels"] is None else np.array(fields["labels"])
        return Result(**upgrade.stored_result({**fields, "labels": labels, "arrays": arrays}))


def _arrays(path: Path, names: list[str]) -> dict[str, Any]:
    archive = np.load(io.BytesIO(path.with_suffix(".npz").read_bytes())) if names else {}
    return {name: archive[name] for name in names}


def _checksum(key: str, fields: dict[str, Any]) -> str:
    return digest([key.encode(), canonical(fields).encode(errors="backslashreplace")])
