"""Cases that break the protocol on purpose. Only a study can ask for them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imcbench.benchmark.engine.cases import Case
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import data_hash
from imcbench.data.masks import shuffled_rows
from imcbench.data.views import Views, check_views
from imcbench.errors import InputError


def unfair_case(
    prepare: Callable[[Views, Views], Views] | None, by_class: bool, case: Case, cache: DiskCache
) -> Case:
    """See `Lab.unfair_runs`. The data has another hash, so no fair run reuses its results."""
    if not case.data:
        return case
    if (classes := case.classes()) is None:
        raise InputError(f"This study needs labels, and {case.setup.dataset} has none.")
    mask = case.mask()
    if mask.changed:
        raise InputError(f"This study needs a masking that only hides, not {case.setup.masking}.")
    views = check_views(prepare(case.views(), case.masked())) if prepare else case.views()
    rows = np.arange(len(classes))
    if by_class:  # in the order that the protocol's shuffle turns into a sorted one
        rows[shuffled_rows(len(rows), case.setup.seed)] = np.argsort(classes, kind="stable")
    views, classes = [view[rows] for view in mask.applied(views)], classes[rows]
    return replace(
        case,
        setup=replace(case.setup, data_hash=data_hash(views, classes)),
        data=replace(case.data, views=cache.put(views), classes=cache.put(classes)),
        packed_mask=cache.put([np.packbits(hidden[rows]) for hidden in mask.hidden]),
    )
