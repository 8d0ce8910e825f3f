"""Per-view transforms and the choice of the most variable features, learnt once and repeatable.

What is learnt for a view is plain data, fit for JSON:

    steps: the names of the steps, in order.
    inputs: the names of the features that the steps need; `x1`, `x2`… if they have none.
    named: whether those names came from the data. Otherwise features match by position.
    kept: the names of the features that remain.
    kept_columns: their positions among `inputs`.
    idf: a weight for each of `inputs`, or None without the step `tfidf`.
    typical, floor: with the step `counts` or `intensities`, a typical sample's value for each of
        `inputs`, and the value that is added before the logarithm.
    batches: what `cluster` took off for each batch, if anything. It may be the only entry.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading import counts
from imcbench.loading.counts import AUTO
from imcbench.loading.kinds import COUNTS, INTENSITIES, NEITHER, kind_of
from imcbench.loading.limits import check_value_count
from imcbench.loading.read_options import NONE, ReadOptions

Fitted = dict[str, Any]

_EVERY_VIEW = ""
_VERY_WIDE, _KEPT = 5000, 2000  # under `auto`, a view of more features keeps so many
_MAX_LOGARITHM = 50
_IN_WORDS = {
    COUNTS: "raw counts, so each sample was scaled to the median total, and log(1 + x) was taken",
    INTENSITIES: "unlogged intensities, so they were logged, less each sample's median offset",
}


@dataclass(frozen=True)
class Transformed:
    """One view after its steps, dense, with each sample's total before them."""

    values: Array
    fitted: Fitted
    totals: Array
    names: list[str]

    @property
    def changed(self) -> bool:
        """False if `auto` found nothing to do."""
        return bool(self.fitted["steps"]) or len(self.fitted["kept"]) < len(self.fitted["inputs"])


@dataclass(frozen=True)
class Plan:
    """What to do to each view: learn `steps` and a cut to `top` features, or repeat `fitted`."""

    steps: dict[str, list[str]] = field(default_factory=dict)
    top: dict[str, int] = field(default_factory=dict)
    fitted: Mapping[str, Fitted] = field(default_factory=dict)

    @classmethod
    def of(cls, options: ReadOptions, fitted: Mapping[str, Fitted] | None = None) -> Self:
        if fitted and (options.transform or options.top_features):
            raise InputError(
                "The transforms are already fitted. Leave out --transform and --top-features."
            )
        steps, top = by_view(options.transform), by_view(options.top_features)
        for names in steps.values():
            counts.check_steps(names)
        for first, *others in top.values():
            if others or not first.isdecimal() or not int(first):
                given = ",".join([first, *others])
                raise InputError(f"--top-features takes N or VIEW=N, from 1 up; got {given!r}.")
        repeated = {view: own for view, own in (fitted or {}).items() if [*own] != ["batches"]}
        return cls(steps, {view: int(n) for view, (n,) in top.items()}, repeated)

    def check_names(self, view_names: Collection[str]) -> None:
        for name in [*self.steps, *self.top]:
            if name != _EVERY_VIEW and name not in view_names:
                raise unknown("view to transform:", name, view_names)

    def steps_of(self, view: str) -> list[str]:
        return self.steps.get(view, self.steps.get(_EVERY_VIEW, []))

    def covers(self, view: str) -> bool:
        has_steps = self.steps_of(view) not in ([], [NONE])
        return view in self.fitted or has_steps or bool({view, _EVERY_VIEW} & {*self.top})

    def width(self, view: str, n_features: int) -> int:
        """How many of its features the view keeps."""
        if view in self.fitted:
            return len(self.fitted[view].get("kept", ()))
        is_cut = n_features > _VERY_WIDE and {AUTO, COUNTS, INTENSITIES} & {*self.steps_of(view)}
        default = self.top.get(_EVERY_VIEW, _KEPT if is_cut else n_features)
        return min(n_features, self.top.get(view, default))

    def transform(
        self, view: str, matrix: Any, names: Sequence[str] | None, kind: str | None = None
    ) -> Transformed:
        """A dense or sparse matrix, which is left unchanged. A sparse one is expanded last.

        `kind` is `counts`, `intensities` or `neither`, if the file tells. Only `auto` uses it.
        """
        if view in self.fitted:
            return _repeat(view, matrix, names, self.fitted[view])
        steps = self._chosen(view, matrix, kind)
        top, is_asked = self.width(view, matrix.shape[1]), {view, _EVERY_VIEW} & {*self.top}
        if top < matrix.shape[1] and not (steps or is_asked) and _is_standardised(matrix):
            top = matrix.shape[1]
        return _learn(view, matrix, names, steps, top)

    def _chosen(self, view: str, matrix: Any, kind: str | None) -> list[str]:
        steps = [kind or kind_of(matrix)] if self.steps_of(view) == [AUTO] else self.steps_of(view)
        return [step for step in steps if step not in (NONE, NEITHER)]

    def apply(self, data: MultiViewData) -> MultiViewData:
        """The data with each covered view transformed, unless it already is."""
        self.check_names(data.view_names)
        done = {}
        for name, view, names in zip(data.view_names, data.views, data.feature_names, strict=True):
            if name not in data.transforms and self.covers(name):
                done[name] = self.transform(name, view, names, data.value_kinds.get(name))
            elif name in self.fitted and data.transforms[name] != self.fitted[name]:
                raise InputError(f"View {name!r} is already transformed in another way.")
        return with_transformed(data, done)


def apply_fitted(data: MultiViewData, transforms: Mapping[str, Fitted]) -> MultiViewData:
    """New samples with the steps and features of the data whose `transforms` are given.

    Views are matched by name, and so are features that have names. Other views stay as they are.
    """
    return Plan.of(ReadOptions(), transforms).apply(data)


def with_transformed(data: MultiViewData, done: Mapping[str, Transformed]) -> MultiViewData:
    """The data with these views in place of their namesakes, and a note on each."""
    if not (done := {view: result for view, result in done.items() if result.changed}):
        return data
    views, names, shapes = list(data.views), list(data.feature_names), list(data.image_shapes)
    notes = list(data.notes)
    for view, result in done.items():
        v = data.view_names.index(view)
        views[v], names[v], shapes[v] = result.values, result.names, None
        notes.append(f"{view}: {describe(result.fitted)}")
    return replace(
        data,
        views=views,
        feature_names=names,
        image_shapes=shapes,
        notes=notes,
        transforms={**data.transforms, **{view: r.fitted for view, r in done.items()}},
        sample_totals={**data.sample_totals, **{view: r.totals for view, r in done.items()}},
    )


def describe(fitted: Fitted) -> str:
    """What was done to a view, in words."""
    steps, n_kept, n_inputs = fitted["steps"], len(fitted["kept"]), len(fitted["inputs"])
    parts = [_IN_WORDS.get(steps[0], f"transformed by {', '.join(steps)}")] if steps else []
    if n_kept < n_inputs:
        parts.append(f"the {n_kept:,} most variable of {n_inputs:,} features were kept")
    return "; ".join(parts)


def by_view(items: Sequence[str]) -> dict[str, list[str]]:
    """`rna=cpm`, `log` gives both to `rna`. Items before the first view's name go to every view."""
    view = _EVERY_VIEW
    found: dict[str, list[str]] = {}
    for item in items:
        if "=" in item:
            view, _, item = item.rpartition("=")
        found.setdefault(view, []).append(item)
    return found


def _is_standardised(matrix: Any) -> bool:
    """Whether most features vary alike, as z-scores do, so that none is among the most variable."""
    if not isinstance(matrix, np.ndarray):
        return False
    some = np.ma.masked_invalid(matrix[:, :: matrix.shape[1] // _KEPT])
    low, high = np.quantile(some.std(axis=0).filled(0), [0.25, 0.9])
    return bool(high < 1.01 * low)


def _learn(
    view: str, matrix: Any, names: Sequence[str] | None, steps: list[str], top: int
) -> Transformed:
    width = matrix.shape[1]
    inputs = list(map(str, names)) if names else [f"x{c + 1}" for c in range(width)]
    values = counts.Counts(view, matrix)
    totals = values.totals()
    learnt = values.learn(steps)
    kept = np.arange(width)
    if top < width:
        values.apply(steps, learnt)
        kept = np.sort(np.argsort(-values.variances(), kind="stable")[:top])
    fitted: Fitted = {
        "steps": steps,
        "inputs": inputs,
        "named": bool(names),
        "kept": [inputs[c] for c in kept],
        "kept_columns": kept.tolist(),
        "idf": None,
        **{key: np.asarray(value).tolist() for key, value in learnt.items()},
    }
    del values
    return Transformed(_dense(view, matrix, steps, learnt, kept), fitted, totals, fitted["kept"])


def _dense(view: str, matrix: Any, steps: list[str], learnt: Fitted, kept: Array) -> Array:
    """The kept features after the steps. Rows go a few at a time, so the whole is never copied."""
    check_value_count(f"View {view!r}", matrix.shape[0] * len(kept))
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
    result = np.empty((matrix.shape[0], len(kept)))
    for rows in counts.row_blocks(matrix):
        values = counts.Counts(view, matrix[rows])
        values.apply(steps, learnt)
        result[rows] = values.dense(kept)
    return result


def _repeat(view: str, matrix: Any, names: Sequence[str] | None, fitted: Fitted) -> Transformed:
    try:
        steps, inputs, named = list(fitted["steps"]), list(fitted["inputs"]), fitted["named"]
        counts.check_steps(steps)
        kept = np.arange(len(inputs))[fitted["kept_columns"]]
        if [inputs[c] for c in kept] != fitted["kept"]:
            raise ValueError("its kept features are not among its inputs")
        by_kind = bool({COUNTS, INTENSITIES} & {*steps})
        keys = ["typical"] if by_kind else ["idf"] if "tfidf" in steps else []
        learnt = {key: np.array(fitted[key], float).reshape(len(inputs)) for key in keys}
        floor = float(fitted["floor"]) if by_kind else None
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"The fitted transform of view {view!r} is damaged ({error}).") from error
    columns = np.arange(len(inputs))
    if named and names:
        position = {key: c for c, key in enumerate(_numbered(names))}
        columns = np.array([position.get(key, -1) for key in _numbered(inputs)])
        present = np.flatnonzero(columns >= 0)
        # These steps need the sample's whole row. The others do with the features that there are.
        needs_all = {"cpm", "clr", "tfidf"} & {*steps} or (columns[kept] < 0).all()
        if needs_all and (absent := np.flatnonzero(columns < 0)).size:
            raise InputError(
                f"View {view!r} lacks {absent.size:,} of the features that its transform was "
                f"fitted on, such as {inputs[absent[0]]!r}."
            )
        kept, columns = np.searchsorted(present, kept[columns[kept] >= 0]), columns[present]
        inputs, learnt = [inputs[c] for c in present], {k: v[present] for k, v in learnt.items()}
    elif matrix.shape[1] != len(inputs):
        raise InputError(
            f"View {view!r} has {matrix.shape[1]:,} features, where its transform was fitted on "
            f"{len(inputs):,}."
        )
    in_order = np.array_equal(columns, np.arange(matrix.shape[1]))
    values = counts.Counts(view, matrix := matrix if in_order else matrix[:, columns])
    totals = values.totals()
    if steps:
        raw = COUNTS in steps or (by_kind and learnt["typical"].max() > 2 * _MAX_LOGARITHM)
        _check_not_transformed(values, totals, raw)
    del values
    dense = _dense(view, matrix, steps, {**learnt, "floor": floor}, kept)
    return Transformed(dense, fitted, totals, [inputs[c] for c in kept])


def _check_not_transformed(values: counts.Counts, totals: Array, raw: bool) -> None:
    """`raw` says that the fitted values were whole numbers, or too large for logarithms."""
    stored, top = values.stored, values.stored.max(initial=0)
    are_shares = top <= 1 or np.allclose(totals[totals > 0], 100, rtol=0.02)
    if (lowest := stored.min(initial=0)) < 0:
        sign = f"they go down to {lowest:.3g}, where none was negative"
    elif raw and top < _MAX_LOGARITHM and (stored % 1).any() and not are_shares:
        sign = f"they have decimals and reach only {top:.3g}, where raw amounts were clustered"
    else:
        return
    raise InputError(
        f"View {values.view!r} is on another scale. Its values seem to be transformed already: "
        f"{sign}. Give them as they were before any transform."
    )


def _numbered(names: Sequence[str]) -> list[tuple[str, int]]:
    """Each name with its count so far, so that a repeated name matches its repeats in order."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(str, names):
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys
