"""Numbers that stand for a missing value: codes such as -999, and zeros that are no measurement."""

from collections.abc import Callable
from typing import Any

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.numbers import erase_codes, missing_codes

Place = Callable[[Any, Any], str]  # names an entry by its row and column

LARGEST_LOGARITHM = 64
_R_MISSING_INTEGER = -(2.0**31)
_REPEATED = [int(str(digit) * length) for digit in (7, 8, 9) for length in range(2, 9)]
_FILLERS = [997, 998, 9998, 999.9, 999.99, 9999.9, 9999.99, 1e9, 2**31 - 1, 1e20, 1e30, 9.96921e36]
_FILLERS += [3.402823e38, 3.4028235e38, float(np.finfo("f4").max)]
_LARGE_CODES = [code for code in _REPEATED + _FILLERS if code > 99]
_LARGE_CODES += [-code for code in [*_REPEATED, *_FILLERS, 97, 98, 666, 1000, 10_000, 2**15, 2**31]]
_SMALL_CODES = [-9, -1, 99]
_CODES = _LARGE_CODES + _SMALL_CODES
# Any other code could be a measurement if it occurs only once.
_SURE_CODES = [c for c in _LARGE_CODES if c <= -99 or c > 1e8 or {*str(c)} <= {*"9."}]
_NEAR, _FAR = 0.5, 3  # times the range of the column's other values
_TRIED_VALUES = 100_000
_FEW, _SMALL_TOTAL = 5, 20  # a row with fewer values, or counts, is nearly one of zeros


def erase_gaps(name: str, view: Array, options: ReadOptions, place: Place) -> list[float]:
    """Put NaN, in place, for the codes that the view shows or the options name; and return them."""
    given = [text[len(name) + 1 :] for text in options.na_values if text.startswith(f"{name}=")]
    erase_codes(view, given)
    low, high = np.fmin.reduce(view, axis=None), np.fmax.reduce(view, axis=None)
    if np.isinf([low, high]).any():
        infinite = np.argwhere(np.isinf(view))
        raise InputError(
            f"{place(*infinite[0])}: the value is infinite ({len(infinite)} in the view). "
            "Correct it, or read it as missing with --na-values inf,-inf."
        )
    codes = erase_far_codes(view, options, place) if low in _CODES or max(-low, high) >= 9 else []
    may_be_logs = (low == 0 or codes) and 0 not in missing_codes(options.keep)
    if may_be_logs and _has_zeros_among_logs(name, view):
        codes.append(0.0)
        _erase(view, view == 0, "lies far below the view's other values", place)
    return codes


def erase_far_codes(view: Array, options: ReadOptions, place: Place) -> list[float]:
    """The same for codes such as -999 alone, where they lie far outside a column's other values."""
    extremes = [np.fmin.reduce(view), np.fmax.reduce(view)]
    suspects, codes = np.flatnonzero(np.isin(extremes, _CODES).any(axis=0)), []
    present = np.unique(view[:, suspects])
    for code in np.intersect1d(present, _CODES).tolist():
        if code not in missing_codes(options.keep) and (
            found := _far_outside(view, suspects, code)
        ):
            is_code = np.zeros(view.shape, bool)
            is_code[:, found] = view[:, found] == code
            _erase(view, is_code, "lies far outside its column's other values", place)
            codes += [] if (view == code).any() else [code]  # a model erases it in every column
    return codes


def erase_zero_rows(
    views: dict[str, Array], options: ReadOptions, place: Callable[[str, int, int], str]
) -> None:
    """Put NaN, in place, where a row of zeros stands for a view that the sample lacks."""
    zero: dict[str, Any] = {name: _is_zero_row(view) for name, view in views.items()}
    if options.zero_rows_missing:
        for name, rows in zero.items():
            views[name][rows] = np.nan
    elif 0 not in missing_codes(options.keep) and any(map(np.any, zero.values())):
        # A sample has some view, so zeros are its data if it has nothing else.
        has_values = np.any([np.nan_to_num(view).any(axis=1) for view in views.values()], axis=0)
        for name, view in views.items():
            rows = np.flatnonzero(zero[name] & has_values)
            if rows.size and _are_absent(view, rows, place(name, rows[0], 0)):
                view[rows] = np.nan
                tell(
                    f"View {name!r} is taken as missing where its row is all zeros, unlike the "
                    f"others ({rows.size:,} such, the first at {place(name, rows[0], 0)}); "
                    "--keep 0 reads them as data."
                )


def _is_zero_row(view: Array) -> Array:
    found = view[:, 0] == 0
    found[found] = ~view[found].any(axis=1)
    return found


def _erase(view: Array, is_code: Array, why: str, place: Place) -> None:
    first = np.unravel_index(is_code.argmax(), view.shape)
    code = f"{view[first]:.10g}"
    view[is_code] = np.nan
    tell(
        f"{place(*first)}: {code} {why}, and is read as a gap ({is_code.sum():,} in all); "
        f"--keep {code} reads it as a number."
    )


def _far_outside(view: Array, suspects: Array, code: float) -> list[int]:
    """The columns in which the code is no measurement."""
    if not (columns := suspects[(view[:, suspects] == code).any(axis=0)]).size:
        return []
    others = np.where(np.isin(own := view[:, columns], [code, *_LARGE_CODES]), np.nan, own)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    if (is_few := (~np.isnan(others)).sum(axis=0) < 3).any():  # as among a few new samples
        rest = np.where(np.isin(view, _CODES), np.nan, view)
        low[is_few], high[is_few] = np.fmin.reduce(rest, None), np.fmax.reduce(rest, None)
    distance = low - code if code < 0 else code - high
    distance[(low == high) & (code in _SMALL_CODES)] = 0  # as in a column of -1 and 1
    # Among answers from 1 up, -1 is none. Where 0 occurs, it is one step further.
    is_signless = code < -1 or (code == -1 and (view <= 0).sum() == (view == -1).sum())
    is_outside = (low >= 0) & is_signless & ((low < high) | (code < -1))
    if code != -1 and (own == code).sum() > 1:
        is_outside |= _beyond_decimals(others, code)
    found = columns[(distance > _FAR * (high - low)) | is_outside].tolist()
    if found and code != _R_MISSING_INTEGER:
        # Among many counts, one may be 999 by chance. Then numbers near it occur too.
        count = (view[:, found] == code).sum()
        start, end = sorted([0.8 * code, 1.2 * code])
        near = np.isin(view[(view >= start) & (view <= end)], _CODES, invert=True).sum()
        is_likely = code <= -99 or count > near
        return found if is_likely and count > (code not in _SURE_CODES) else []
    return found


def _beyond_decimals(columns: Array, code: float) -> Array:
    """Measurements with decimals do not repeat a whole number, so a code may lie nearer to them."""
    has_decimals = (columns % 1 > 0).sum(axis=0) > 0.7 * (~np.isnan(columns)).sum(axis=0).clip(10)
    if not has_decimals.any():
        return has_decimals
    low, high = np.nanmin(columns[:, has_decimals]), np.nanmax(columns[:, has_decimals])
    return has_decimals & (max(low - code, code - high) > _NEAR * (high - low))


def _has_zeros_among_logs(name: str, view: Array) -> bool:
    """Whether the view has zeros, and otherwise values like logged intensities, far above them."""
    some = view[:: 1 + min(view.size // _TRIED_VALUES, len(view) // 5)]
    is_value = (some != 0) & ~np.isnan(some)
    n_values, n_whole = is_value.sum(), (is_value & (some == np.rint(some))).sum()
    if view.shape[1] < 3 or n_values < 3 or n_whole > n_values / 2:
        return False
    values = some[is_value]
    lowest = np.quantile(values, 0.002, method="lower")
    logs = np.ma.masked_invalid(np.where(some == 0, np.nan, some))
    distance = 1.5 * values.std()
    if len(some) >= _FEW and values.max() <= LARGEST_LOGARITHM:  # features may differ in level
        distance = min(distance, 3 * np.ma.median(logs.std(axis=0)))
    if lowest < max(2, distance) or values.min() < 0 or not (view == 0).any():
        return False
    # Logged counts have many ties at each sample's smallest value, which stands for one read.
    ties = (some == logs.min(axis=1).filled(np.nan)[:, None]).sum() - len(some)
    if ties > min(0.1 * values.size, max(len(some), 0.1 * (some == 0).sum())):
        return False
    if (share := (view == 0).mean()) > 0.75:
        raise InputError(
            f"View {name!r} is 0 in {share:.0%} of its entries, far below its other values. Give "
            f"--na-values {name}=0 if that marks a gap, or --keep 0 if it is a measurement."
        )
    return True


def _are_absent(view: Array, rows: Array, place: str) -> bool:
    """Whether the rows of zeros stand apart. Among sparse counts, they are the end of a scale."""
    others = np.nan_to_num(view[view.any(axis=1) & ~np.isnan(view).all(axis=1)])
    if view.shape[1] == 1 or not len(others):
        return False
    if (others == np.round(others)).all():
        return bool((np.abs(others).sum(axis=1) < _SMALL_TOTAL).sum() < len(rows) / 5)
    if others.min() < 0 and np.count_nonzero(others) > 0.9 * others.size:
        return True
    if (np.count_nonzero(others, axis=1) < min(_FEW, view.shape[1])).sum() >= len(rows) / 5:
        return False
    if view.shape[1] < _FEW:  # such as a dose and its duration
        raise InputError(
            f"{place}: the row is all zeros ({len(rows):,} such in the view). Give "
            "--zero-rows-missing if these samples lack the view, or --keep 0 if they are data."
        )
    return True
