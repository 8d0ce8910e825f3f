"""A method under check, and the small data that it is tried on."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.tripwire import labels_forbidden
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable
from imcbench.methods.fitting import numbered
from imcbench.methods.prepared_method import PreparedMethod
from imcbench.methods.working_folder import empty_folder
from imcbench.plugin.records import Method, Params

N_CLUSTERS = 3


class CheckFailed(Exception):
    """What a check saw go wrong."""


@dataclass(frozen=True)
class CheckedMethod:
    """A class with its parameters. It is `declared` if its author wrote the record."""

    record: Method
    cls: Any
    params: Params
    declared: bool
    n_views: int = 2
    started: float = field(default_factory=time.time)

    def build(self, n_clusters: int = N_CLUSTERS, params: Params | None = None) -> PreparedMethod:
        params = self.params if params is None else params
        setting = {**params, "n_clusters": n_clusters, "random_state": 0}
        return PreparedMethod(self.record, self.cls, setting)

    def fit(self, views: Views, n_clusters: int = N_CLUSTERS) -> Array:
        """The labels for a copy of the views, fitted as in a benchmark."""
        with empty_folder():
            return self.fit_here(views, n_clusters)

    def fit_here(self, views: Views, n_clusters: int = N_CLUSTERS) -> Array:
        """Like `fit`, but in the present working folder."""
        with labels_forbidden():
            copies = [view.copy() for view in views]
            return numbered(self.build(n_clusters).fit_predict(copies))

    def attempt(self, what: str, views: Views, promised: bool = False) -> Array | None:
        """The labels, or None if the method declines data that its record has not `promised`."""
        try:
            return self.fit(views)
        except NotApplicable as reason:
            if promised and self.declared:
                raise CheckFailed(
                    f"Its record allows {what}, but it declines: {reason}"
                ) from reason
            return None
        except (Exception, SystemExit) as error:
            raise CheckFailed(f"On {what}: {describe(error)}") from error

    def blobs(self, n_samples: int = 90, dims: Sequence[int] = (), gap: float = 6) -> list[Array]:
        """Gaussian clusters whose centres lie about `gap` deviations apart in every view."""
        rng, labels = np.random.default_rng(0), np.arange(n_samples) % N_CLUSTERS
        return [
            (gap * rng.normal(size=(N_CLUSTERS, dim)) / np.sqrt(dim))[labels]
            + rng.normal(size=(n_samples, dim))
            for dim in dims or self.dims()
        ]

    def shuffled_blobs(self) -> tuple[list[Array], Array]:
        """With their classes, which the order of the rows does not give away."""
        order = np.random.default_rng(0).permutation(len((views := self.blobs())[0]))
        return [view[order] for view in views], order % N_CLUSTERS

    def dims(self, first: int = 6, n_views: int | None = None) -> list[int]:
        return [first, *(4 + v % 2 for v in range((n_views or self.n_views) - 1))]

    def masked(self, views: Views) -> list[Array]:
        """With the gaps of a usual run."""
        return without_views(views) if len(views) > 1 else list(views)


def without_views(views: Views) -> list[Array]:
    """Every other sample lacks one view, in turn."""
    views = [view.copy() for view in views]
    for v, view in enumerate(views):
        view[2 * v + 1 :: 2 * len(views)] = np.nan
    return views


def without_entries(views: Views) -> list[Array]:
    """Every other sample lacks one value in each view."""
    views = [view.copy() for view in views]
    for view in views:
        rows = np.arange(1, len(view), 2)
        view[rows, rows // 2 % view.shape[1]] = np.nan
    return views


def describe(error: BaseException) -> str:
    """The error's first line, and the line of the method that it came through."""
    text = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    frames = traceback.extract_tb(error.__traceback__)
    theirs = (f for f in frames if not Path(f.filename).is_relative_to(Path(__file__).parents[2]))
    frame = next(theirs, None)
    return f"{text} ({Path(frame.filename).name}, line {frame.lineno})" if frame else text
