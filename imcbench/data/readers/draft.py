"""Data as read, before the checks that every format shares."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from imcbench.data.container import MultiViewData
from imcbench.data.readers.numbers import codes
from imcbench.data.readers.options import Options
from imcbench.data.views import Array, presence
from imcbench.errors import InputError

_USUAL_CODES = (-99, -999, -9999)


@dataclass(kw_only=True)
class Draft:
    """`cell(view, sample, feature)` and `row(sample)` say where in the files those are."""

    views: list[Array]
    view_names: list[str]
    labels: Array | None
    ids: list[str] | None
    notes: list[str]
    cell: Callable[[int, int, int], str]
    row: Callable[[int], str]
    feature_names: Sequence[Sequence[str] | None] = ()
    image_shapes: Sequence[tuple[int, int] | None] = ()

    def finish(self, options: Options) -> MultiViewData:
        for v, view in enumerate(self.views):
            if (infinite := np.argwhere(np.isinf(view))).size:
                raise InputError(
                    f"{self.cell(v, *infinite[0])}: the value is infinite ({len(infinite)} in the "
                    "view). Correct it, or read it as missing with --na-values inf,-inf."
                )
            self._mind_zero_rows(v, options)
            self._mind_codes(v)
            if np.isnan(view).all():
                raise InputError(f"View {self.view_names[v]!r} has no value at all.")
        if (empty := np.flatnonzero(~presence(self.views).any(axis=1))).size:
            name = f"sample {self.ids[empty[0]]!r}" if self.ids else "this sample"
            raise InputError(
                f"{self.row(empty[0])}: {name} has no value in any view ({empty.size} such in "
                "all). Remove it, or give it a value."
            )
        return MultiViewData(
            self.views,
            self.labels,
            self.ids,
            self.view_names,
            self.feature_names,
            self.image_shapes,
            self.notes,
        )

    def _mind_zero_rows(self, v: int, options: Options) -> None:
        view = self.views[v]
        if not (zero := np.flatnonzero(~view.any(axis=1))).size:
            return
        if options.zero_rows_missing:
            view[zero] = np.nan
        else:
            warnings.warn(
                f"View {self.view_names[v]!r} has {zero.size} all-zero rows, the first at "
                f"{self.cell(v, zero[0], 0)}. They count as observed; "
                "--zero-rows-missing takes them as missing.",
                stacklevel=1,
            )

    def _mind_codes(self, v: int) -> None:
        """Warn of a value such as -99 that is its column's only negative one."""
        view = self.views[v]
        for column in np.flatnonzero(np.isin(np.fmin.reduce(view), _USUAL_CODES)):
            rows = np.flatnonzero(view[:, column] < 0)
            if np.ptp(view[rows, column]) == 0:
                code = f"{view[rows[0], column]:g}"
                warnings.warn(
                    f"{self.cell(v, rows[0], int(column))}: {code} counts as a number. "
                    f"If it stands for a missing value, give --na-values {code}.",
                    stacklevel=1,
                )
                return


def erase_codes(values: Array, options: Options) -> Array:
    """Put NaN in place of the numbers among `na_values`."""
    if options.na_values:
        values[np.isin(values, codes(options.na_values))] = np.nan
    return values
