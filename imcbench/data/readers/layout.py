"""Which variables hold the views, and which way their samples run."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from string import digits
from typing import Any

from imcbench.data.readers import roles
from imcbench.data.readers.limits import MAX_VIEWS
from imcbench.data.readers.options import Options
from imcbench.errors import InputError, unknown


@dataclass(frozen=True)
class Layout:
    """One way to read a file: the `variables` used, and their arrays by their name in it."""

    variables: list[str]
    arrays: dict[str, Any]
    n_samples: int
    in_cell: bool = False


@dataclass(frozen=True)
class Search:
    """Looks for the one layout of a file. `labels` are the variables that could be labels."""

    path: Path
    variables: dict[str, Any]
    labels: dict[str, Any]
    options: Options

    def layout(self) -> Layout:
        found = self._given() if self.options.variables else self._inferred()
        found = [layout for layout in found if self._runs_as_told(layout)]
        lengths = {len(labels) for labels in self.labels.values()}
        found = [layout for layout in found if layout.n_samples in lengths] or found
        if not found:
            raise self.error(
                "no views with the same number of samples were found", "Name them with --variables"
            )
        most = max(len(layout.arrays) for layout in found)
        labelled = found[0].n_samples in lengths
        found = [f for f in found if len(f.arrays) > 1 or most == 1]
        if not labelled and not any(layout.in_cell for layout in found):
            found = [layout for layout in found if len(layout.arrays) == most]
        if len(choices := list(dict.fromkeys(",".join(f.variables) for f in found))) > 1:
            fix = " or ".join(f"--variables {choice}" for choice in choices)
            raise self.error("more than one set of variables could be the views", f"Give {fix}")
        return found[0] if len(found) == 1 else self._by_convention(found)

    def axes(self, layout: Layout) -> list[int]:
        """Each array's sample axis. A square one runs the way that the others do."""
        possible = [_axes(array, layout.n_samples) for array in layout.arrays.values()]
        told = {"rows": {0}, "columns": {-1}}.get(self.options.samples_in)
        usual = told or {axes[0] for axes in possible if len(axes) == 1}
        for array, axes in zip(layout.arrays.values(), possible, strict=True):
            if len(axes) > 1 and len(usual) != 1 and not roles.equal(array, array.T):
                raise self._either_way()
        return [min(usual, default=0) if len(axes) > 1 else axes[0] for axes in possible]

    def error(self, problem: str, fix: str) -> InputError:
        return InputError(
            f"{self.path}: {problem}. Its variables are {roles.describe(self.variables)}. {fix}."
        )

    def _given(self) -> list[Layout]:
        arrays: dict[str, Any] = {}
        for name in self.options.variables:
            if name not in self.variables:
                raise unknown(f"variable in {self.path}:", name, self.variables)
            arrays |= _members(name, self.variables[name])
        if not all(map(roles.is_numeric, arrays.values())):
            raise self.error("a view must be an array of real numbers", "Check --variables")
        names = list(self.options.variables)
        in_cell = len(names) == 1 and isinstance(self.variables[names[0]], list)
        return [Layout(names, arrays, n, in_cell) for n in _shared_lengths(arrays.values())]

    def _inferred(self) -> list[Layout]:
        others = {
            name: value
            for name, value in self.variables.items()
            if name not in self.labels and name != self.options.indicator
        }
        cells = self._cells(others)
        likely = [cell for cell in cells if not _is_auxiliary(cell, others)]
        held = [array for cell in likely for array in cell.arrays.values()]
        loose = {
            name: value
            for name, value in others.items()
            if roles.is_numeric(value) and not any(roles.equal(value, array) for array in held)
        }
        lengths = {n for value in loose.values() if roles.is_matrix(value) for n in _ends(value)}
        groups = [group for n in sorted(lengths) if (group := self._group(loose, n)).arrays]
        several = [group for group in groups if len(group.arrays) > 1]
        if likely:
            # Beside a cell of views, loose matrices are rivals only if they cover its samples.
            sizes = {cell.n_samples for cell in likely}
            return likely + [g for g in several if g.n_samples in sizes and not _is_folds(g)]
        if cells and all(map(_is_folds, cells)) and not groups and not self.labels:
            raise self.error(
                "it seems to hold masks and no data",
                "Give it to `imcbench run --masks`, or name the views with --variables",
            )
        return groups if several else cells or groups

    def _cells(self, variables: dict[str, Any]) -> list[Layout]:
        cells: list[Layout] = []
        for name, value in variables.items():
            arrays = _members(name, value) if isinstance(value, list) else {}
            members = list(arrays.values())
            if not all(map(roles.is_numeric, members)) or not any(map(roles.is_matrix, members)):
                continue
            for n in _shared_lengths(members):
                cell = Layout([name], arrays, n, in_cell=True)
                if not any(_same(cell, other) for other in cells):
                    cells.append(cell)
        return cells

    def _group(self, loose: dict[str, Any], n: int) -> Layout:
        """The loose arrays over n samples, without graphs, splits and indicators."""
        fitting = {name: value for name, value in loose.items() if n in _ends(value)}
        matrices = {
            name: value
            for name, value in fitting.items()
            if roles.is_matrix(value) and not roles.holds_indices(value)
        }
        graphs = [k for k, m in matrices.items() if roles.is_square(m) and roles.equal(m, m.T)]
        if len(graphs) < len(matrices):
            matrices = {name: value for name, value in matrices.items() if name not in graphs}
        binary = [name for name, value in matrices.items() if roles.is_binary(value)]
        stems = {stem(name) for name in matrices if name not in binary}
        n_views = sum(stem(name) in stems or name in matrices for name in fitting)
        for width in range(n_views - 1, 1, -1):
            flags = [k for k in binary if sorted(matrices[k].shape) == sorted((n, width))]
            if len(flags := [k for k in flags if stem(k) not in stems]) == n_views - width:
                matrices = {name: value for name, value in matrices.items() if name not in flags}
                break
        arrays = {k: value for k, value in fitting.items() if k in matrices or stem(k) in stems}
        return Layout(list(arrays), arrays, n)

    def _runs_as_told(self, layout: Layout) -> bool:
        axis = {"rows": 0, "columns": -1}.get(self.options.samples_in)
        return axis is None or all(
            array.shape[axis] == layout.n_samples
            for array in layout.arrays.values()
            if roles.is_matrix(array)
        )

    def _by_convention(self, layouts: list[Layout]) -> Layout:
        """NumPy users put samples in rows. MATLAB users have no such habit."""
        longest = max(layouts, key=lambda layout: layout.n_samples)
        in_rows = all(array.shape[0] == longest.n_samples for array in longest.arrays.values())
        if self.path.suffix.lower() != ".npz" or not in_rows:
            raise self._either_way()
        warnings.warn(
            f"{self.path}: the samples are taken to be the {longest.n_samples} rows. "
            "If they are the columns, give --samples-in columns.",
            stacklevel=1,
        )
        return longest

    def _either_way(self) -> InputError:
        return self.error(
            "the samples could be the rows or the columns",
            "Give --samples-in rows or --samples-in columns",
        )


def stem(name: str) -> str:
    """What `X1` and `X2` have in common."""
    return name.rstrip(digits)


def _members(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, list):
        return {name: value}
    if len(value) == 1 and isinstance(value[0], list):
        return _members(f"{name}{{1}}", value[0])
    return {f"{name}{{{number}}}": item for number, item in enumerate(value, 1)}


def _ends(array: Any) -> set[int]:
    return {array.shape[0], array.shape[-1]} - {1}


def _axes(array: Any, n_samples: int) -> list[int]:
    return [axis for axis in (0, -1)[: array.ndim] if array.shape[axis] == n_samples]


def _shared_lengths(arrays: Collection[Any]) -> list[int]:
    return sorted(set.intersection(*map(_ends, arrays))) if arrays else []


def _same(a: Layout, b: Layout) -> bool:
    alike = a.n_samples == b.n_samples and len(a.arrays) == len(b.arrays)
    return alike and all(map(roles.equal, a.arrays.values(), b.arrays.values()))


def _is_folds(layout: Layout) -> bool:
    """Whether its arrays look like masks: narrow, binary and of one shape."""
    shapes = {array.shape for array in layout.arrays.values()}
    narrow = len(shapes) == 1 and min(*shapes) <= MAX_VIEWS
    return narrow and all(map(roles.is_binary, layout.arrays.values()))


def _is_auxiliary(cell: Layout, variables: dict[str, Any]) -> bool:
    """Whether a cell looks like graphs, splits, folds, or flags for the entries of other arrays."""
    arrays = list(cell.arrays.values())
    if all(map(roles.is_square, arrays)) or all(map(roles.holds_indices, arrays)):
        return True
    if not all(map(roles.is_binary, arrays)):
        return False
    others = [item for name, value in variables.items() for item in _members(name, value).values()]
    shapes = {item.shape for item in others if roles.is_numeric(item) and not roles.is_binary(item)}
    return _is_folds(cell) or all(array.shape in shapes for array in arrays)
