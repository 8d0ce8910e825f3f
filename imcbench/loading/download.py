"""The dataset folder, and downloads into it.

pooch is imported late, since every worker imports this module and none downloads.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin.records import Download

_RETRY_SECONDS = (1, 4, 15)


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
    waits = list(_RETRY_SECONDS)
    while True:
        try:
            return _download(file, path)
        except (OSError, ValueError) as error:
            if not (waits and _is_temporary(error)):
                state = "has the wrong checksum" if path.exists() else "is not here"
                raise Unavailable(
                    f"{file.path} {state} and could not be downloaded ({error}). "
                    f"Get it from {file.url} (SHA-256 {file.sha256}) and put it at {path}, "
                    "or set IMCBENCH_DATA to a folder that has it."
                ) from error
        time.sleep(waits.pop(0))


def _download(file: Download, path: Path) -> None:
    import pooch

    print(f"Downloading {file.path}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=30)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, folder, None, downloader)
        # Only its owner can read pooch's file. A copy gets the mode that the umask gives.
        write_atomically(path, Path(folder, path.name).read_bytes())


def _is_temporary(error: Exception) -> bool:
    """Whether the server is busy, or the connection was cut or stalled. Being offline is not."""
    from urllib3.exceptions import ProtocolError, ReadTimeoutError  # slow to import

    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code == 429 or response.status_code >= 500)
    return any(isinstance(cause, ProtocolError | ReadTimeoutError) for cause in error.args)
