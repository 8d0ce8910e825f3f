"""`imcbench report`: a leaderboard from the runs.csv of one folder or of several."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from imcbench.api.running import check_writable
from imcbench.errors import InputError
from imcbench.report import runs_file
from imcbench.report.folder import add_rows, merged


def report(folders: Sequence[Path], out: Path | None) -> pd.DataFrame:
    """Pool the folders' runs. With `out`, its own runs join them and its files are written."""
    for folder in folders:
        if not (folder / runs_file.NAME).is_file():
            raise InputError(f"There is no {runs_file.NAME} in {folder}.")
    rows = {folder: runs_file.read(folder) for folder in [*folders, *filter(None, [out])]}
    text = merged(rows)
    if out is None:
        return runs_file.typed(text)
    check_writable(out)
    return add_rows(out, text if len(rows) > 1 else text[:0])
