"""Which variables hold the views, and which way their samples run."""

import math
from dataclasses import dataclass
from string import digits
from typing import Any

from imcbench.loading.limits import MAX_VIEWS
from imcbench.loading.readers.arrays import shapes
from imcbench.loading.readers.arrays.variables import ArrayFile, Variables, look_up, without

_AXES = {"rows": 0, "columns": -1}
_EITHER_WAY = "the samples could be the rows or the columns"
_GIVE_DIRECTION = "Give --samples-in rows or --samples-in columns"


@dataclass(frozen=True)
class Arrangement:
    """One way to read a file: the `variables` used, and their arrays, such as `X{1}`, by name."""

    variables: list[str]
    arrays: Variables
    n_samples: int
    in_cell: bool = False

    def widths(self) -> set[int]:
        return {math.prod(array.shape) // self.n_samples for array in self.arrays.values()}

    def runs_along(self, axis: int) -> bool:
        matrices = filter(shapes.is_matrix, self.arrays.values())
        return all(matrix.shape[axis] == self.n_samples for matrix in matrices)


def find_arrangement(file: ArrayFile, labels: Variables, id_counts: list[int]) -> Arrangement:
    """The one way that fits the options, any variables that could be `labels`, and any IDs."""
    found = _given(file) if file.options.variables else _inferred(file, labels)
    if file.options.samples_in:
        found = [way for way in found if way.runs_along(_AXES[file.options.samples_in])]
    if not found:
        problem = "no views with the same number of samples were found"
        raise file.error(problem, "Name them with --variables")
    # Prefer ways that fit some labels, then those of several views, then the most views.
    labelled = [way for way in found if way.n_samples in map(len, labels.values())]
    found = [way for way in labelled or found if len(way.arrays) > 1] or labelled or found
    if not labelled and not any(way.in_cell for way in found):
        most = max(len(way.arrays) for way in found)
        found = [way for way in found if len(way.arrays) == most]
    if len(choices := dict.fromkeys(",".join(way.variables) for way in found)) > 1:
        fix = " or ".join(f"--variables {choice}" for choice in choices)
        raise file.error("more than one set of variables could be the views", f"Give {fix}")
    widths = {view if isinstance(view, int) else len(view) for view in file.options.known.values()}
    found = [way for way in found if way.n_samples in id_counts] or found
    found = [way for way in found if way.widths() <= widths] or found
    if len(found) > 1:
        raise file.error(_EITHER_WAY, _GIVE_DIRECTION)
    return found[0]


def sample_axes(file: ArrayFile, way: Arrangement) -> dict[str, int]:
    """Each array's sample axis, 0 or -1. A square array runs the way that the others do."""
    n, told = way.n_samples, file.options.samples_in
    axes = {name: 0 if array.shape[0] == n else -1 for name, array in way.arrays.items()}
    square = {k: a for k, a in way.arrays.items() if a.ndim > 1 and a.shape[0] == a.shape[-1]}
    usual = {_AXES[told]} if told else set(without(axes, square).values())
    if len(usual) != 1 and not all(shapes.equal(array, array.T) for array in square.values()):
        raise file.error(_EITHER_WAY, _GIVE_DIRECTION)
    return axes | dict.fromkeys(square, min(usual, default=0))


def stem(name: str) -> str:
    """What `X1` and `X2` have in common."""
    return name.rstrip(digits)


def _given(file: ArrayFile) -> list[Arrangement]:
    names = list(file.options.variables)
    arrays: Variables = {}
    for name in names:
        arrays |= _members(name, look_up(file.path, file.variables, name))
    if not all(map(shapes.is_numeric, arrays.values())):
        raise file.error("a view must be an array of real numbers", "Check --variables")
    in_cell = len(names) == 1 and isinstance(file.variables[names[0]], list)
    return [Arrangement(names, arrays, n, in_cell) for n in _shared_lengths(arrays)]


def _inferred(file: ArrayFile, labels: Variables) -> list[Arrangement]:
    variables = without(file.variables, [*labels, file.options.indicator])
    cells = _of_cells(variables)
    likely = [cell for cell in cells if not _is_auxiliary(cell, variables)]
    in_cells = [array for cell in likely for array in cell.arrays.values()]
    loose = {
        name: value
        for name, value in variables.items()
        if shapes.is_numeric(value) and not any(shapes.equal(value, array) for array in in_cells)
    }
    lengths = {n for value in loose.values() if shapes.is_matrix(value) for n in _lengths(value)}
    groups = [Arrangement(list(v), v, n) for n in sorted(lengths) if (v := _loose_views(loose, n))]
    several = [group for group in groups if len(group.arrays) > 1]
    if likely:
        # Loose matrices compete with a cell array of views only if they have as many samples.
        sizes = {cell.n_samples for cell in likely}
        return likely + [g for g in several if g.n_samples in sizes and not _holds_masks(g)]
    if cells and all(map(_holds_masks, cells)) and not groups and not labels:
        fix = "Give it to `imcbench run --masks`, or name the views with --variables"
        raise file.error("it seems to hold masks and no data", fix)
    return groups if several else cells or groups


def _of_cells(variables: Variables) -> list[Arrangement]:
    """A way to read each cell array of matrices and each length that they share, without copies."""
    ways: list[Arrangement] = []
    for name, value in variables.items():
        arrays = _members(name, value) if isinstance(value, list) else {}
        members = list(arrays.values())
        if all(map(shapes.is_numeric, members)) and any(map(shapes.is_matrix, members)):
            earlier = [old.arrays.values() for old in ways if len(old.arrays) == len(arrays)]
            if not any(all(map(shapes.equal, members, other)) for other in earlier):
                ways += [Arrangement([name], arrays, n, True) for n in _shared_lengths(arrays)]
    return ways


def _loose_views(loose: Variables, n: int) -> Variables:
    """The arrays of n samples that are views, rather than splits, graphs or indicators."""
    fitting = {name: value for name, value in loose.items() if n in _lengths(value)}
    matrices = {k: v for k, v in fitting.items() if shapes.is_matrix(v) and not shapes.is_split(v)}
    graphs = [name for name, m in matrices.items() if shapes.is_square(m) and shapes.equal(m, m.T)]
    matrices = without(matrices, graphs) or matrices
    # Beside a view X1 that is not binary, X2 is a view too, whatever it holds.
    stems = {stem(name) for name, matrix in matrices.items() if not shapes.is_binary(matrix)}
    views = {name: v for name, v in fitting.items() if name in matrices or stem(name) in stems}
    # The rest are binary. Those with one column for each remaining view are indicators.
    binary = {name: sorted(v.shape) for name, v in views.items() if stem(name) not in stems}
    for n_views in range(len(views) - 1, 1, -1):
        indicators = [name for name, shape in binary.items() if shape == sorted((n, n_views))]
        if len(views) - len(indicators) == n_views:
            return without(views, indicators)
    return views


def _members(name: str, value: Any) -> Variables:
    """The items of a cell array as `X{1}`, `X{2}` and so on. Any other value is its own item."""
    if not isinstance(value, list):
        return {name: value}
    if len(value) == 1 and isinstance(value[0], list):
        return _members(f"{name}{{1}}", value[0])
    return {f"{name}{{{number}}}": item for number, item in enumerate(value, 1)}


def _lengths(array: Any) -> set[int]:
    """The numbers of samples that it could have."""
    return {array.shape[0], array.shape[-1]} - {1}


def _shared_lengths(arrays: Variables) -> list[int]:
    return sorted(set.intersection(*map(_lengths, arrays.values()))) if arrays else []


def _holds_masks(way: Arrangement) -> bool:
    """Whether its arrays are narrow, binary and of one shape."""
    sizes = {array.shape for array in way.arrays.values()}
    narrow = len(sizes) == 1 and min(*sizes) <= MAX_VIEWS
    return narrow and all(map(shapes.is_binary, way.arrays.values()))


def _is_auxiliary(cell: Arrangement, variables: Variables) -> bool:
    """Whether a cell array holds graphs, splits, masks, or flags for other arrays' entries."""
    arrays = list(cell.arrays.values())
    if all(map(shapes.is_square, arrays)) or all(map(shapes.is_split, arrays)):
        return True
    if not all(map(shapes.is_binary, arrays)):
        return False
    others = [item for name, value in variables.items() for item in _members(name, value).values()]
    sizes = {a.shape for a in others if shapes.is_numeric(a) and not shapes.is_binary(a)}
    return _holds_masks(cell) or all(array.shape in sizes for array in arrays)
