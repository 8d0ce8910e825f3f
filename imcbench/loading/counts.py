"""The arithmetic of the transforms, the same on dense and sparse matrices. Gaps stay gaps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading.kinds import COUNTS, INTENSITIES
from imcbench.loading.read_options import NONE

AUTO = "auto"
_ALONE = (AUTO, NONE, COUNTS, INTENSITIES)
STEPS = (*_ALONE, "log", "cpm", "clr", "tfidf")
_FLOOR = 0.01  # the quantile of the positive intensities that is added to all before the logarithm
_BLOCK_ENTRIES = 2**22


def check_steps(steps: Sequence[str]) -> None:
    for step in steps:
        if step not in STEPS:
            raise unknown("transform", step, STEPS)
        if step in _ALONE and len(steps) > 1:
            raise InputError(f"The transform {step} takes no other step; got {','.join(steps)}.")
    if "clr" in steps[:-1] or len(set(steps)) < len(steps):
        raise InputError(f"A transform may occur once, and clr only last; got {','.join(steps)}.")


def row_blocks(matrix: Any) -> list[slice]:
    """Its rows, so few at a time that a copy of them is small."""
    n_rows = matrix.shape[0]
    step = max(1, n_rows * _BLOCK_ENTRIES // max(1, matrix.size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


class Counts:
    """A copy of a view, which the steps change in place.

    `stored` has the entries: all of a dense view, with 0 in the gaps, or the non-zeros of a sparse
    one. The view's values are these less each sample's `offset`, so CLR keeps a matrix sparse.
    """

    def __init__(self, view: str, matrix: Any) -> None:
        self.view, self.is_sparse = view, sparse.issparse(matrix)
        if self.is_sparse:
            self.matrix = sparse.csr_array(matrix)
            if not self.matrix.has_canonical_format:
                self.matrix = self.matrix.astype(np.float64, copy=True)
                self.matrix.sum_duplicates()
            self.matrix = self._like(self.matrix.data.astype(np.float64))  # shares the indices
            self.stored = self.matrix.data
            self.gaps = self._like(np.isnan(self.stored)).copy()
            self.gaps.eliminate_zeros()
        else:
            self.matrix = self.stored = np.array(matrix, np.float64)
            self.gaps = np.isnan(self.stored)
        if np.isinf(self.stored).any():
            raise InputError(f"View {view!r} has infinite values. Give --na-values inf,-inf.")
        self.stored[np.isnan(self.stored)] = 0
        self.offset = np.zeros(matrix.shape[0])
        self.n_per_sample = matrix.shape[1] - self.gaps.sum(axis=1)
        self.n_per_feature = matrix.shape[0] - self.gaps.sum(axis=0)

    def totals(self) -> Array:
        return np.where(self.n_per_sample > 0, self.matrix.sum(axis=1), np.nan)

    def learn(self, steps: Sequence[str]) -> dict[str, Any]:
        """What the steps need to know of the whole view: `idf`, or `typical` and `floor`."""
        self._check_signs(steps)
        if "tfidf" in steps:
            return {"idf": np.log((1 + self.n_per_feature) / (1 + self._n_positive())) + 1}
        if not {COUNTS, INTENSITIES} & {*steps}:
            return {}
        if not self.stored.any():
            raise InputError(f"View {self.view!r} has no value above 0, so it holds no {steps[0]}.")
        if COUNTS in steps:
            means = self.matrix.sum(axis=0) / np.maximum(self.n_per_feature, 1)
            sizes = self._depths(means)
            return {"typical": means * np.median(sizes[sizes > 0]), "floor": 1.0}
        positive, n = self.stored > 0, self._n_positive()
        logs = self._like(np.log(np.where(positive, self.stored, 1))).sum(axis=0)
        typical = np.exp(logs / np.maximum(n, 1)) * (n > 0)
        return {"typical": typical, "floor": np.quantile(self.stored[positive], _FLOOR)}

    def apply(self, steps: Sequence[str], learnt: Mapping[str, Any]) -> None:
        self._check_signs(steps)
        for step in steps:
            if step in (COUNTS, INTENSITIES):
                sizes = (self._depths if step == COUNTS else self._loadings)(learnt["typical"])
                self._divide_rows(sizes * learnt["floor"])
            if step in ("log", "clr", COUNTS, INTENSITIES):
                np.log1p(self.stored, out=self.stored)
            if step == "clr":
                self.offset = self.matrix.sum(axis=1) / np.maximum(self.n_per_sample, 1)
            elif step == "cpm":
                self._divide_rows(self.matrix.sum(axis=1) / 1e6)
            elif step == "tfidf":
                idf = learnt["idf"]
                self.stored *= idf[self.matrix.indices] if self.is_sparse else idf
                self._divide_rows(np.sqrt(self._like(self.stored**2).sum(axis=1)))

    def variances(self) -> Array:
        """Of each feature, over the samples that have it."""
        if not self.is_sparse:
            values = np.ma.masked_array(self.matrix - self.offset[:, None], self.gaps)
            return np.ma.filled(values.var(axis=0), 0)
        offset, n = self.offset, np.maximum(self.n_per_feature, 1)
        sums = self.matrix.sum(axis=0) - (offset.sum() - offset @ self.gaps)
        squares = sum((self.matrix[rows] ** 2).sum(axis=0) for rows in row_blocks(self.matrix))
        squares -= 2 * (offset @ self.matrix)
        squares += offset @ offset - offset**2 @ self.gaps
        return squares / n - (sums / n) ** 2

    def dense(self, columns: Array) -> Array:
        values, gaps = self.matrix[:, columns], self.gaps[:, columns]
        values = values.toarray() if self.is_sparse else np.ascontiguousarray(values)
        values -= self.offset[:, None]
        values[gaps.nonzero()] = np.nan
        return values

    def _check_signs(self, steps: Sequence[str]) -> None:
        if steps and (lowest := self.stored.min(initial=0)) < 0:
            raise InputError(
                f"View {self.view!r} has negative values, down to {lowest:g}, so the transform "
                f"{steps[0]} does not apply. Name the views of counts, as in --transform rna=log."
            )

    def _n_positive(self) -> Array:
        return self._like(self.stored > 0).sum(axis=0)

    def _depths(self, typical: Array) -> Array:
        """Each sample's total, over the typical total of the features that it has."""
        expected = typical.sum() - self.gaps @ typical
        return self.matrix.sum(axis=1) / np.where(expected > 0, expected, np.inf)

    def _loadings(self, typical: Array) -> Array:
        """Each sample's median ratio to the typical values, of those above 0."""
        step, medians = max(1, _BLOCK_ENTRIES // len(typical)), []
        for start in range(0, len(self.offset), step):
            block = self.matrix[start : start + step]
            ratios = np.ma.divide(block.toarray() if self.is_sparse else block, typical)
            medians.append(np.ma.exp(np.ma.median(np.ma.log(ratios), axis=1)).filled(0))
        return np.concatenate(medians)

    def _like(self, stored: Array) -> Any:
        """The matrix with other entries in the same places."""
        if not self.is_sparse:
            return stored
        return sparse.csr_array(
            (stored, self.matrix.indices, self.matrix.indptr), self.matrix.shape
        )

    def _divide_rows(self, by: Array) -> None:
        by = np.where(by > 0, by, 1)
        if not self.is_sparse:
            self.stored /= by[:, None]
        for rows in row_blocks(self.matrix) if self.is_sparse else []:
            starts = self.matrix.indptr[rows.start : rows.stop + 1]
            self.stored[starts[0] : starts[-1]] /= np.repeat(by[rows], np.diff(starts))
