"""Tests whether recorded scores lie systematically to one side of their refits.

If two machines differ only by chance, each difference is as likely to have the other sign. So the
sums of the differences are compared with those under random signs. This assumes no distribution,
and the p-value allows for all the sums that were tried.
"""

from collections.abc import Sequence

import numpy as np

from imcbench.data.views import Array

FLIPS = 4000


def largest_shift(
    differences: Array, cells: Sequence[int], datasets: Sequence[str]
) -> tuple[float, str | None, int]:
    """The p-value, the dataset or None for all, and the column of the shift that stands out most.

    `differences` is runs × metrics. `cells` numbers each run's cell.
    """
    squares = np.zeros((max(cells) + 1, differences.shape[1]))
    np.add.at(squares, np.array(cells), differences**2)
    # Once as they are, and once with a wildly varying cell counting no more than a steady one.
    weighted = [differences, differences / np.sqrt(squares[np.array(cells)]).clip(1e-12)]
    scopes = [None, *dict.fromkeys(datasets)]
    within = np.array([[scope in (None, dataset) for scope in scopes] for dataset in datasets])
    terms = np.einsum("wrm,rs->rwsm", weighted, within)
    terms = (terms / np.linalg.norm(terms, axis=0).clip(1e-12)).reshape(len(cells), -1)
    sums = abs(terms.sum(axis=0))
    signs = 1 - 2.0 * np.random.default_rng(0).integers(2, size=(FLIPS, len(cells)), dtype=bool)
    as_large = abs(signs @ terms).max(axis=1) >= sums.max() - 1e-9
    _, scope, metric = np.unravel_index(sums.argmax(), (2, len(scopes), differences.shape[1]))
    return float(as_large.sum() + 1) / (FLIPS + 1), scopes[scope], int(metric)
