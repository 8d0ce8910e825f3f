"""One mask in a table: a row per sample and a column per view or feature, with 1 for observed."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.ids import rows_in_order
from imcbench.loading.readers.tables.parsing import read_table


def read_mask_table(path: Path, data: MultiViewData) -> list[Array]:
    """Per view, True at each row or entry to hide. A header and a column of IDs are optional."""
    n_samples, widths = data.n_samples, (len(data.views), sum(data.view_dims))
    cells, header = _cells_and_header(path, n_samples, widths)
    distinct = [at for at, column in enumerate(cells.T) if len(set(column)) == len(cells) > 2]
    has_ids = bool(distinct)
    if len(cells) != n_samples or cells.shape[1] - has_ids not in widths:
        raise InputError(
            f"{path} has {len(cells)} rows and {cells.shape[1]} columns. A mask needs a row for "
            f"each of {n_samples} samples, and a column for each of {widths[0]} views or of "
            f"{widths[1]} features."
        )
    if has_ids:
        if (rows := rows_in_order(cells[:, distinct[0]], data.ids)) is None:
            raise InputError(
                f"The column of IDs in {path} has neither the samples' IDs nor their numbers."
            )
        cells = np.delete(cells[rows], distinct[0], 1)
        header = [name for at, name in enumerate(header) if at != distinct[0]]
    if (bad := np.argwhere(~np.isin(flags := _flags(cells), (0, 1)))).size:
        row, column = bad[0]
        raise InputError(
            f"In {path}, sample {row + 1} has {str(cells[row, column])!r} in column "
            f"{column + 1 + (has_ids and distinct[0] <= column)}. "
            "A mask has 1 for observed and 0 for missing."
        )
    hidden: Array = flags == 0
    if hidden.shape[1] != widths[0]:
        return np.hsplit(hidden, np.cumsum(data.view_dims)[:-1])
    return list(hidden.T[_order_of_views(path, header, list(data.view_names or []), widths[0])])


def _cells_and_header(
    path: Path, n_samples: int, widths: Collection[int]
) -> tuple[Array, list[str]]:
    """With the samples in rows, if the shape allows it."""
    table = read_table(path)
    cells, header = table.cells.astype(str), table.columns if table.has_header else []
    if header and _is_mask_row(np.array(header)):  # such as TRUE, FALSE
        cells, header = np.vstack([header, cells]), []
    if not header and len(cells) == n_samples + 1 and _is_counted(cells[0]):
        return cells[1:], cells[0].tolist()
    is_turned = len(cells) != n_samples == cells.shape[1] and len(cells) in widths
    return (cells.T, []) if is_turned else (cells, header)


def _flags(cells: Array) -> Array:
    """As numbers, and NaN for other text."""
    text = pd.Series(cells.ravel()).astype(str).str.lower().str.replace(",", ".")
    numbers = pd.to_numeric(text.replace({"true": "1", "false": "0"}), errors="coerce")
    return numbers.to_numpy(float).reshape(cells.shape)


def _is_mask_row(row: Array) -> bool:
    return bool(np.isin(_flags(row), (0, 1)).all())


def _is_counted(row: Array) -> bool:
    """pandas calls its columns 0, 1 and so on."""
    return [cell for cell in row if cell] == list(map(str, range((row != "").sum())))


def _order_of_views(path: Path, header: list[str], names: list[str], n_views: int) -> list[int]:
    """By name if the header has the views' names, and else by position."""
    header, names = [name.lower() for name in header], [name.lower() for name in names]
    if header and sorted(header) == sorted(names) and len(set(names)) == n_views:
        return list(map(header.index, names))
    if any(name in names and name != names[at] for at, name in enumerate(header)):
        raise InputError(f"Name the columns of {path} after the views: {', '.join(names)}.")
    return list(range(n_views))
