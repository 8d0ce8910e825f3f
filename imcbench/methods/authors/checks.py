"""The contract, as named checks. Each raises `CheckFailed`, and comes with the way to mend that."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imcbench.data.views import Array
from imcbench.methods.authors.checked_method import (
    CheckedMethod,
    CheckFailed,
    describe,
    without_entries,
    without_views,
)
from imcbench.methods.authors.memory import check_fits_are_independent
from imcbench.methods.finding import PRESETS
from imcbench.methods.preparation import Preparation
from imcbench.methods.working_folder import empty_folder

_MOST_VIEWS = 4


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[CheckedMethod], None]
    fix: str


def _interface(method: CheckedMethod) -> None:
    if not callable(getattr(method.build().unwrapped, "fit_predict", None)):
        raise CheckFailed("It has no method fit_predict.")


def _presets(method: CheckedMethod) -> None:
    for preset, params in method.record.presets.items():
        if preset not in PRESETS:
            raise CheckFailed(f"No run can use the preset {preset!r}.")
        try:
            getattr(method.build(params=params), "validate", lambda: None)()
        except Exception as error:
            raise CheckFailed(f"Under preset {preset}: {describe(error)}") from error


def _labels(method: CheckedMethod) -> None:
    for n_clusters in 2, 4:
        if (found := method.fit(method.shuffled_blobs()[0], n_clusters).max() + 1) > n_clusters:
            raise CheckFailed(f"Asked for {n_clusters} clusters, it returned {found}.")


def _same_seed(method: CheckedMethod) -> None:
    noise = method.masked(method.blobs(gap=0))  # where any draw changes the answer
    first, *others = (method.fit(noise) for _ in range(3))
    if changed := max((first != labels).sum() for labels in others):
        raise CheckFailed(f"With one random_state, {changed} of {len(first)} labels changed.")


def _inputs_untouched(method: CheckedMethod) -> None:
    for views in method.blobs(), method.masked(method.blobs()):
        with empty_folder(), Preparation(method.record, components=0).prepared(views) as kept:
            method.build().unwrapped.fit_predict(given := [view.copy() for view in kept])
        if len(given) != len(kept):
            raise CheckFailed("It changed the list of views.")
        for v, (view, original) in enumerate(zip(given, kept, strict=True)):
            if not np.array_equal(view, original, equal_nan=True):
                raise CheckFailed(f"It changed views[{v}].")


def _gaps(method: CheckedMethod) -> None:
    views, gaps = method.blobs(), {}
    if method.record.gaps != "none" and len(views) > 1:
        gaps["missing views"] = without_views(views)
    if method.record.gaps == "entries":
        gaps["missing entries"] = without_entries(views)
    for what, masked in gaps.items():
        labels = method.attempt(what, masked, promised=True)
        if labels is not None and len({*labels[1::2]}) == 1 < len({*labels[::2]}):
            raise CheckFailed(f"It gave one label to all the samples with {what}.")


def _view_counts(method: CheckedMethod) -> None:
    least, most = method.record.min_views, method.record.max_views
    for count in range(least, max(least, min(most or _MOST_VIEWS, _MOST_VIEWS)) + 1):
        views = method.masked(method.blobs(dims=method.dims(n_views=count), gap=1))
        labels = method.attempt(f"{count} view{'s' * (count > 1)}", views, promised=True)
        if labels is None or count != 3:
            continue
        if not _uses_view(method, views, labels, 2) and _uses_view(method, views, labels, 1):
            raise CheckFailed("Of three views, it ignores the third.")


def _uses_view(method: CheckedMethod, views: list[Array], labels: Array, v: int) -> bool:
    """Whether the labels change when one view gets clear clusters of its own."""
    shifts = 20 * np.eye(3, views[v].shape[1])[np.arange(len(labels)) * 3 // len(labels)]
    return bool((method.fit([*views[:v], views[v] + shifts, *views[v + 1 :]]) != labels).any())


def _odd_sizes(method: CheckedMethod) -> None:
    first, *others = method.blobs()
    for what, views in {
        "11 samples": method.masked(method.blobs(11)),
        "257 complete samples": method.blobs(257),
        "a view of one column": method.masked(method.blobs(dims=method.dims(1))),
        "more columns than samples": method.masked(method.blobs(31, method.dims(70))),
        "a constant column": method.masked([np.c_[first, np.ones(len(first))], *others]),
    }.items():
        method.attempt(what, views)


# What follows these would only fail in the same way.
BASICS = [
    Check(
        "interface",
        _interface,
        "Write a class whose __init__ takes n_clusters and random_state as keywords, with defaults "
        "for all else, and give it fit_predict(self, views).",
    ),
    Check(
        "labels",
        _labels,
        "Return one whole number per sample, in the order of the rows, with at most n_clusters "
        "different values.",
    ),
    Check(
        "independent-fits",
        check_fits_are_independent,
        "Start each fit from nothing. Load no checkpoint or cache that another fit saved, and keep "
        "no data in the class or module. Delete the files that this check made it write.",
    ),
]
OTHERS = [
    Check(
        "presets",
        _presets,
        "In the record, name the presets fast, tuned and paper, and give them only parameters "
        "that the class takes.",
    ),
    Check(
        "same-seed",
        _same_seed,
        "Draw every random number from random_state: use np.random.default_rng(random_state), pass "
        "it on to scikit-learn, and call torch.manual_seed with it.",
    ),
    Check(
        "inputs-untouched",
        _inputs_untouched,
        "Copy before you write: views = [view.copy() for view in views]. Look for -=, /= and "
        "copy=False.",
    ),
    Check(
        "gaps",
        _gaps,
        "Cluster the samples with NaN too; imcbench.presence and imcbench.fill help. Or set "
        'gaps="views" or gaps="none" in the record, and the harness fills the rest.',
    ),
    Check(
        "view-counts",
        _view_counts,
        "Loop over all the views. Or set min_views and max_views in the record; a class without "
        "one raises imcbench.NotApplicable.",
    ),
    Check(
        "odd-sizes",
        _odd_sizes,
        "Cap neighbours, components and batches by the data's size, merge a last batch of one, and "
        "divide by no zero deviation. Or raise imcbench.NotApplicable with the reason.",
    ),
]
