"""The last step of every reader: from a matrix per view to the container."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, presence
from imcbench.errors import InputError
from imcbench.loading.counts import AUTO
from imcbench.loading.limits import MAX_EXPANDED_VALUES, check_size
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.gaps import erase_gaps, erase_zero_rows
from imcbench.loading.readers.ids import spread
from imcbench.loading.transforms import Plan, Transformed, with_transformed

_ADVISED_VALUES = 50_000_000  # 400 MB, of which clustering holds several copies


@dataclass(frozen=True)
class View:
    """A dense or sparse `matrix`, whose rows are those `samples`.

    `place(row, feature)` names an entry's file, row and column. A dense matrix is changed in place.
    """

    source: str
    matrix: Any
    samples: Array
    features: Sequence[str] | None
    place: Callable[[int, int], str]
    kind: str = ""
    image_shape: tuple[int, int] | None = None


def assembled(
    source: object,
    views: Mapping[str, View],
    n_samples: int,
    ids: Sequence[str] | None,
    notes: Sequence[str],
    options: ReadOptions,
    plan: Plan,
) -> tuple[MultiViewData, Array]:
    """The data, and which of the samples it has: those with a value in any view.

    Codes become gaps. A sparse matrix goes through the `plan` before it is expanded.
    """
    widths = {name: view.matrix.shape[1] for name, view in views.items()}
    for name, view in views.items():
        if sparse.issparse(view.matrix):
            plan = _within_limit(name, view, n_samples, plan)
            widths[name] = plan.width(name, widths[name])
    check_size(source, n_samples, list(widths.values()))
    arrays, done, codes = {}, {}, {}
    for name, view in views.items():
        matrix = view.matrix
        if sparse.issparse(matrix) and plan.covers(name):
            done[name] = _transformed(name, view, n_samples, options, plan)
            arrays[name] = done[name].values
            continue
        matrix = matrix.astype(float, copy=False).toarray() if sparse.issparse(matrix) else matrix
        codes[name] = erase_gaps(name, matrix, options, view.place)
        arrays[name] = spread(matrix, view.samples, n_samples)

    def place(name: str, sample: int, feature: int) -> str:
        return views[name].place(views[name].samples.tolist().index(sample), feature)

    erase_zero_rows({name: arrays[name] for name in codes}, options, place)
    present = presence(list(arrays.values()))
    for name, rows in zip(views, present.T, strict=True):
        if not rows.any():
            raise InputError(f"View {name!r} has no value at all.")
    if not (kept := np.asarray(present.any(axis=1))).all():
        # Without IDs, the others keep the numbers that they have in the files.
        ids = [str(number + 1) for number in range(n_samples)] if ids is None else ids
        count = f"Samples with no value in any view are left out: {(~kept).sum():,}"
        tell(f"{count}, such as {ids[int(kept.argmin())]!r}.")
        ids, notes = [ids[row] for row in np.flatnonzero(kept).tolist()], [*notes, count]
        arrays = {name: array[kept] for name, array in arrays.items()}
        done = {n: replace(r, values=arrays[n], totals=r.totals[kept]) for n, r in done.items()}
    data = MultiViewData(
        list(arrays.values()),
        ids=ids,
        view_names=list(views),
        feature_names=[done[n].names if n in done else v.features for n, v in views.items()],
        image_shapes=[view.image_shape for view in views.values()],
        notes=notes,
        value_kinds={name: view.kind for name, view in views.items() if view.kind},
        gap_codes={name: found for name, found in codes.items() if found},
    )
    return with_transformed(data, done), kept


def _within_limit(name: str, view: View, n_samples: int, plan: Plan) -> Plan:
    """A plan that leaves the sparse view small enough to expand. By default, that is `auto`."""
    width = view.matrix.shape[1]
    if n_samples * plan.width(name, width) <= MAX_EXPANDED_VALUES:
        return plan
    size = f"{n_samples * width * 8 / 1e9:.1f} GB when dense: {n_samples:,} samples × {width:,}"
    top = min(2000, min(_ADVISED_VALUES, MAX_EXPANDED_VALUES) // n_samples)
    fix = f"--top-features {shlex.quote(f'{name}={top}')}"
    auto = replace(plan, steps={**plan.steps, name: [AUTO]})
    if plan.steps_of(name) not in ([], [AUTO]) or name in plan.fitted or {name, ""} & {*plan.top}:
        raise InputError(
            f"{view.source} would take {size} features. Keep the most variable ones, as with {fix}."
        )
    if n_samples * auto.width(name, width) > MAX_EXPANDED_VALUES:
        auto = replace(auto, top={**plan.top, name: top})
    tell(
        f"{view.source} would take {size} features. So it is read as with --transform auto, and "
        f"keeps the {auto.width(name, width):,} most variable; {fix} cuts it without a transform."
    )
    return auto


def _transformed(
    name: str, view: View, n_samples: int, options: ReadOptions, plan: Plan
) -> Transformed:
    matrix, rows = view.matrix, view.samples
    if options.zero_rows_missing:
        observed = np.flatnonzero((matrix != 0).sum(axis=1))
        matrix, rows = matrix[observed], rows[observed]
    result = plan.transform(name, matrix, view.features, view.kind or None)
    values, totals = (spread(part, rows, n_samples) for part in (result.values, result.totals))
    return replace(result, values=values, totals=totals)
