"""The dataset folder, and downloads into it.

pooch is imported late, since every worker imports this module and none downloads.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin.records import Download

_RETRIES = 3  # pooch waits 1, 2 and 3 seconds before them


class Unavailable(InputError):
    """A dataset's file is not here and cannot be downloaded."""


def data_folder() -> Path:
    """Where datasets are kept: `IMCBENCH_DATA`, or else the user's cache folder."""
    import pooch

    return Path(os.environ.get("IMCBENCH_DATA") or pooch.os_cache("imcbench")).expanduser()


def fetch(file: Download) -> None:
    """Download the file unless it is there with the right checksum. No partial file is left."""
    import pooch

    path = data_folder() / file.path
    if path.is_file() and pooch.file_hash(str(path)) == file.sha256.lower():
        return
    print(f"Downloading {file.path}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            hashes, urls = {path.name: f"sha256:{file.sha256}"}, {path.name: file.url}
            store = pooch.create(folder, "", registry=hashes, urls=urls, retry_if_failed=_RETRIES)
            # Only its owner can read pooch's file. A copy gets the mode that the umask gives.
            write_atomically(path, Path(store.fetch(path.name, downloader=_download)).read_bytes())
    except (OSError, ValueError) as error:
        state = "has the wrong checksum" if path.exists() else "is not here"
        raise Unavailable(
            f"{file.path} {state} and could not be downloaded ({error}). "
            f"Get it from {file.url} (SHA-256 {file.sha256}) and put it at {path}, "
            "or set IMCBENCH_DATA to a folder that has it."
        ) from error


def _download(*arguments: Any) -> None:
    """If no connection can be made, as when offline, raise an error that pooch does not retry."""
    import pooch
    from urllib3.exceptions import MaxRetryError

    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=30)(*arguments)
    except OSError as error:
        if any(isinstance(cause, MaxRetryError) for cause in error.args):
            raise ConnectionError(error) from error
        raise
