"""The checks that all formats share: of a file's type, its names and its values."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, presence
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import ReadOptions

_USUAL_MISSING_CODES = (-99, -999, -9999)

warn = partial(warnings.warn, stacklevel=1)


def split_name(path: Path) -> tuple[str, str]:
    """The name without its suffix, and the suffix in lower case, which may be one like .csv.gz."""
    inner = Path(path.stem) if path.suffix.lower() == ".gz" else path
    return inner.stem, path.name[len(inner.stem) :].lower()


def is_folder(path: Path) -> bool:
    """A folder called like b.parquet, as Spark and Dask write it, counts as one file."""
    return path.is_dir() and path.suffix.lower() != ".parquet"


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files that are not hidden, with `view2` before `view10`."""
    files = [f for f in folder.iterdir() if f.name.lower().endswith(tuple(suffixes))]
    files = [f for f in files if f.exists() and not is_folder(f) and f.name[0] not in ".~"]
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda m: m[0].zfill(20), f.name.lower()))


def check_file(path: Path, suffixes: Collection[str], content: str) -> str:
    """The suffix of an existing file, which must be one of those that `content` is read from."""
    if is_folder(path) or (suffix := split_name(path)[1]) not in suffixes:
        *others, last = suffixes
        types = f"{', '.join(others)} and {last}"
        raise InputError(f"{content} are read from {types} files. Save {path} as one of these.")
    if not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    return suffix


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Name the file in any of the many errors that libraries raise on a damaged one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path} cannot be read: it is damaged, cut short, locked or no {path.suffix} file "
            f"({cause})."
        ) from error


def check_known(kind: str, names: Iterable[str], valid: Collection[str]) -> None:
    if absent := [name for name in names if name not in valid]:
        raise unknown(kind, absent[0], valid)


def check_views(
    views: dict[str, Array],
    ids: list[str] | None,
    options: ReadOptions,
    entry_place: Callable[[str, int, int], str],
    sample_place: Callable[[int], str],
    transformed: Collection[str] = (),
) -> None:
    """Refuse unusable values, warn of doubtful ones, and apply `zero_rows_missing` in place.

    `entry_place(view, sample, feature)` and `sample_place(sample)` name the file, row and column.
    The values of `transformed` views are no longer the file's, so they raise no doubt.
    """
    for name, view in views.items():
        if name not in transformed:
            _check_view(name, view, options, partial(entry_place, name))
    if (empty := np.flatnonzero(~presence(list(views.values())).any(axis=1))).size:
        sample = f"sample {ids[empty[0]]!r}" if ids else "this sample"
        raise InputError(
            f"{sample_place(empty[0])}: {sample} has no value in any view ({empty.size} such in "
            "all). Remove it, or give it a value."
        )


def only_labelled(data: MultiViewData, labels: Array, has_label: Array) -> MultiViewData:
    """The samples that have a label, with their `labels`."""
    if has_label.all():
        return replace(data, labels=labels)
    return replace(
        data,
        views=[view[has_label] for view in data.views],
        labels=labels,
        ids=None if data.ids is None else list(compress(data.ids, has_label)),
        notes=[*data.notes, f"{(~has_label).sum():,} samples without a label are left out"],
        sample_totals={view: totals[has_label] for view, totals in data.sample_totals.items()},
    )


def _check_view(name: str, view: Array, options: ReadOptions, place: Callable[..., str]) -> None:
    if np.isinf(view).any():
        infinite = np.argwhere(np.isinf(view))
        raise InputError(
            f"{place(*infinite[0])}: the value is infinite ({len(infinite)} in the view). "
            "Correct it, or read it as missing with --na-values inf,-inf."
        )
    zero = np.flatnonzero(~view.any(axis=1))
    if options.zero_rows_missing:
        view[zero] = np.nan
    elif zero.size:
        warn(
            f"View {name!r} has {zero.size} all-zero rows, the first at {place(zero[0], 0)}. "
            "They count as observed; --zero-rows-missing takes them as missing."
        )
    # A value such as -99 is suspect where it is its column's only negative one.
    for column in np.flatnonzero(np.isin(np.fmin.reduce(view), _USUAL_MISSING_CODES)):
        rows = np.flatnonzero(view[:, column] < 0)
        if np.ptp(codes := view[rows, column]) == 0:
            warn(
                f"{place(rows[0], column)}: {codes[0]:g} counts as a number. "
                f"If it stands for a missing value, give --na-values {codes[0]:g}."
            )
            break
    if np.isnan(view).all():
        raise InputError(f"View {name!r} has no value at all.")
