"""A submission, and its folder."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w

from imcbench.benchmark.commands.tuning.trials import TRIALS
from imcbench.benchmark.results import runs_file, upgrade
from imcbench.benchmark.results.schema import FORMAT, RunRecord
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin.toml_files import check_types, read_toml
from imcbench.text import file_name

ENTRIES = "entries"  # in a leaderboard's folder, with a folder per submission
STATEMENT, PREDICTIONS = "entry.toml", "predictions.npz"
MOST_BYTES = 2**28  # of the predictions, unpacked

_DAMAGE = OSError, ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error
_STATED = {"method": str, "run_by": str, "source": str, "min_views": int, "max_views": int}


class Refused(InputError):
    """A submission failed a check."""


@dataclass(frozen=True, kw_only=True)
class Submission:
    """One method's runs under one preset.

    Attributes:
        min_views, max_views: those of the method's record, for where it is not installed.
        predictions: the labels of each finished run and trial by its `run_name`, if it has any.
    """

    method: str
    preset: str
    run_by: str
    source: str
    min_views: int | None = None
    max_views: int | None = None
    runs: list[RunRecord]
    trials: list[RunRecord]
    predictions: Mapping[str, Array] | None = None

    @property
    def folder_name(self) -> str:
        return f"{file_name(self.method)}.{self.preset}"


def run_name(row: RunRecord) -> str:
    part = f"trial{row.trial}" if row.trial else "run"
    return f"{part}/{file_name(row.dataset)}/{row.rate!r}/{row.seed}"


def is_submission(folder: Path) -> bool:
    return (folder / STATEMENT).exists() or (folder / PREDICTIONS).exists()


def submissions_in(leaderboard: Path) -> dict[Path, Submission]:
    folders = sorted((leaderboard / ENTRIES).glob("*/"))
    return {folder: read(folder) for folder in folders}


def read(folder: Path) -> Submission:
    path = folder / STATEMENT
    stated = read_toml(path, "statement of a submission")
    check_types({"format": stated.get("format", FORMAT)}, {"format": int}, path)
    upgrade.check_format(stated.pop("format", FORMAT), path)
    check_types(stated, _STATED, path)
    if empty := [key for key in ("method", "run_by", "source") if not stated.get(key, "").strip()]:
        raise InputError(f"{path} gives no {empty[0]}.")
    runs = runs_file.read_existing(folder)
    return Submission(
        **stated,
        preset=runs[0].preset,
        runs=runs,
        trials=runs_file.read(folder / TRIALS),
        predictions=_read_predictions(folder / PREDICTIONS),
    )


def write(folder: Path, submission: Submission) -> list[Path]:
    """Returns the files. Nothing stays of a submission that the folder had before."""
    assert submission.predictions is not None
    small = {n: x.astype(np.min_scalar_type(x.max())) for n, x in submission.predictions.items()}
    np.savez_compressed(archive := io.BytesIO(), allow_pickle=False, **small)
    write_atomically(folder / PREDICTIONS, archive.getvalue())
    runs_file.write(folder, submission.runs)
    (trials := folder / TRIALS / runs_file.NAME).unlink(missing_ok=True)
    if submission.trials:
        runs_file.write(trials.parent, submission.trials)
    stated = {key: value for key in _STATED if (value := getattr(submission, key)) is not None}
    write_atomically(folder / STATEMENT, tomli_w.dumps({"format": FORMAT, **stated}).encode())
    files = folder / STATEMENT, folder / runs_file.NAME, trials, folder / PREDICTIONS
    return [file for file in files if file.exists()]


def _read_predictions(path: Path) -> dict[str, Array] | None:
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_BYTES // 2**20} MiB")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays}
    except _DAMAGE as error:
        raise InputError(f"Cannot read {path}: {error}") from error
