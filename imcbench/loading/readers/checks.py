"""What all formats share: the checks of a file's type and names, and how to say what was done."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError, Notice, unknown
from imcbench.text import joined

warn = partial(warnings.warn, stacklevel=1)
tell = partial(warnings.warn, category=Notice, stacklevel=1)


def listed(names: Sequence[str], most: int = 6) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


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
        types = joined(suffixes)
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
