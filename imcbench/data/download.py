"""The dataset folder, and downloads into it."""

import hashlib
import os
from pathlib import Path

import pooch
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TextColumn

from imcbench.errors import InputError
from imcbench.records import Download


class Unavailable(InputError):
    """A dataset's file is not here and cannot be downloaded."""


def data_folder() -> Path:
    """Where datasets are kept: `IMCBENCH_DATA`, or else the user's cache folder."""
    return Path(os.environ.get("IMCBENCH_DATA") or pooch.os_cache("imcbench")).expanduser()


def fetch(file: Download) -> None:
    """Download the file unless it is there with the right checksum. No partial file is left."""
    path = data_folder() / file.path
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256.lower():
        return
    pooch.get_logger().setLevel("WARNING")
    try:
        with _Bar(file.path) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=30)
            pooch.retrieve(
                file.url, f"sha256:{file.sha256}", path.name, path.parent, None, downloader
            )
    except (OSError, ValueError) as error:
        state = "has the wrong checksum" if path.exists() else "is not here"
        raise Unavailable(
            f"{file.path} {state} and could not be downloaded ({_cause(error)}). "
            f"Get it from {file.url} (SHA-256 {file.sha256}) and put it at {path}, "
            "or set IMCBENCH_DATA to a folder that has it."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValueError):
        return "the download has another checksum"
    response = getattr(error, "response", None)
    return type(error).__name__ if response is None else f"HTTP {response.status_code}"


class _Bar:
    """A progress bar with the interface that pooch calls."""

    def __init__(self, name: str) -> None:
        self.total = 0
        columns = TextColumn(f"Downloading {name}", markup=False), DownloadColumn()
        self.progress = Progress(
            *Progress.get_default_columns(), *columns, console=Console(stderr=True)
        )
        self.task = self.progress.add_task("", total=None)

    def __enter__(self) -> "_Bar":
        return self

    def __exit__(self, *_: object) -> None:
        if self.progress.live.is_started:
            self.progress.stop()

    def update(self, size: int) -> None:
        self.progress.start()
        self.progress.update(self.task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self.progress.update(self.task, completed=0)

    def close(self) -> None:
        self.progress.stop()
