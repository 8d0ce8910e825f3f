"""Clusters data that has no labels, and tests how far the clusters can be trusted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import Progress

from imcbench.clustering.evidence import trust
from imcbench.clustering.evidence.contributions import contributions
from imcbench.clustering.evidence.gaps import gap_correlations
from imcbench.clustering.fitting import Fitter, choose_methods
from imcbench.clustering.inputs import Inputs
from imcbench.clustering.placing.model import learn_model
from imcbench.clustering.placing.reduction import points_of
from imcbench.clustering.preparing.batches import batch_column
from imcbench.clustering.preparing.prepared import Prepared
from imcbench.clustering.result import Clustering
from imcbench.clustering.search import search
from imcbench.clustering.side_by_side import Run, Task, side_by_side
from imcbench.data.views import presence
from imcbench.errors import InputError, unknown
from imcbench.loading.readers.ids import spread
from imcbench.loading.source import Source
from imcbench.plugin.records import Params

AUTO = "auto"


def cluster(
    source: Source | Inputs,
    /,
    n_clusters: int | str = AUTO,
    *,
    method: str | Sequence[str] | None = None,
    preset: str | None = None,
    params: Params | None = None,
    seed: int = 0,
    subsamples: int = 10,
    covariates: str | Path | pd.DataFrame | None = None,
    survival: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    batch: str | None = None,
    **options: Any,
) -> Clustering:
    """Cluster a list or dict of views, or anything that `load` takes. Labels are not used.

    Args:
        source: DataFrames are joined on their index. Arrays, and frames with a default index, are
            paired by position.
        n_clusters: a number, or `auto` for the method's own estimate or the best silhouette.
            `auto` answers one group if those clusters are like the ones found in noise, and there
            were enough samples to tell.
        method: a name, `module:Class` or `file.py:Class`; by default the one that says it is.
            Several give their consensus, and the first of them counts the clusters.
        preset: by default `tuned`, but without its PCA step on a small cohort, or where that would
            fill gaps which the method takes itself.
        params: the method's parameters; for several methods, a dict of them by name.
        subsamples: how many to cluster afresh, or 0 to leave stability, separation and subgroups
            untested. Each method runs about twice that often, on all cores.
        covariates: a table that is joined on the IDs, tested against the clusters, and never
            clustered.
        survival: the names of the covariates with the time and the event.
        adjust: the names of the covariates for which `hazard_ratios` are also adjusted.
        batch: the covariate whose batches' offsets are taken off, or `none`. By default it is the
            one called `batch`, if there is one.
        options: go to `load`. `transform` and `top_features` apply to any source. Raw counts and
            unlogged intensities are transformed by default, and `transform="none"` stops that.

    Returns:
        The `labels`, with their `stability` and any `doubts`. `str()` gives a summary.

    Example:
        >>> cluster("wine", 3, subsamples=0).n_clusters
        3
    """
    fitters = _fitters(method, preset, params or {})
    _check_whole("The seed", seed, 0, 2**32 - 1)
    if subsamples != 0:
        _check_whole("Unless it is 0, the number of subsamples", subsamples, 2, 10_000)
    if not isinstance(source, Inputs):
        source = Inputs.read(source, covariates, survival, options)
    source = source.adjusted(adjust)
    batches = batch_column(source.covariates.table if source.covariates else None, batch)
    prepared = Prepared.of(source.data, source.options, batches)
    data = prepared.placeable
    if data.n_samples < trust.PARTS:
        raise InputError(f"Clustering needs {trust.PARTS} samples or more; got {data.n_samples}.")
    if n_clusters != AUTO:
        most = trust.smallest_subsample(data.n_samples)
        _check_whole("Unless it is auto, the number of clusters", n_clusters, 2, most)
    adapted = [line for fitter in fitters for line in fitter.adapt(data)]
    for fitter in fitters:
        fitter.check(data)
    count = None if n_clusters == AUTO else int(n_clusters)
    result = _cluster(fitters, source, prepared, count, seed, subsamples)
    result.preparation.extend(dict.fromkeys(adapted))
    return _with_unplaced(result, prepared) if prepared.wild.unplaced.any() else result


def _fitters(names: str | Sequence[str] | None, preset: str | None, params: Params) -> list[Fitter]:
    methods = {method.name: method for method in choose_methods(names)}
    if len(methods) == 1:
        return [Fitter(method, preset, params) for method in methods.values()]
    if strays := [name for name in params if name not in methods]:
        raise unknown("method in params:", strays[0], methods)
    return [Fitter(method, preset, params.get(name, {})) for name, method in methods.items()]


def _cluster(
    fitters: list[Fitter],
    inputs: Inputs,
    prepared: Prepared,
    count: int | None,
    seed: int,
    subsamples: int,
) -> Clustering:
    data = prepared.placeable
    with _showing_progress() as run:
        found, scores, stability, tree = search(fitters, data.views, count, seed, subsamples, run)
    estimator, labels = found.estimator, found.labels
    model, held_out = learn_model(data, inputs.options, labels)
    estimator.renumber(labels, model.reader)
    weights = getattr(estimator, "view_weights_", None)
    return Clustering(
        data=data,
        method=fitters[0].method,
        estimator=estimator,
        n_asked=found.count,
        chosen_by=found.chosen_by,
        labels=labels,
        labels_by_method=found.by_method,
        stability=stability,
        probabilities=held_out.probabilities,
        gap_correlation=gap_correlations(data.views, labels),
        covariates=inputs.covariates,
        _count_evidence=scores,
        _tree=tree,
        _contributions=contributions(
            data.view_names, presence(data.views), held_out.evidence.swapaxes(0, 1), labels, weights
        ),
        model=model,
        preparation=prepared.lines(),
        _wild=prepared.wild,
        _batches=prepared.batches,
    )


def _with_unplaced(result: Clustering, prepared: Prepared) -> Clustering:
    """The result with a row for each sample that was left no view, and a guess at its cluster."""
    data, unplaced = prepared.data, prepared.wild.unplaced
    points, rows = points_of(data.views), np.flatnonzero(~unplaced)
    per_sample = spread(result.stability.per_sample, rows, data.n_samples)
    by_method = result.labels_by_method.items()
    return replace(
        result,
        data=data,
        labels=trust.extended(result.labels, points, rows),
        labels_by_method={name: trust.extended(own, points, rows) for name, own in by_method},
        stability=replace(result.stability, per_sample=per_sample),
        probabilities=spread(result.probabilities, rows, data.n_samples),
        covariates=result.covariates and result.covariates.without(unplaced),
    )


@contextmanager
def _showing_progress() -> Iterator[Run]:
    """What runs tasks side by side, under a progress bar if there is a terminal."""
    console = Console(stderr=True)
    hidden = not console.is_terminal
    # No thread redraws the bar, since a process that forks should have none.
    with Progress(console=console, transient=True, disable=hidden, auto_refresh=False) as progress:
        bar = progress.add_task("Clustering", total=None)

        def run(tasks: Sequence[Task]) -> list[Any]:
            progress.reset(bar, description="Testing the clusters", total=len(tasks))
            results = []
            for result in side_by_side(tasks):
                results.append(result)
                progress.update(bar, advance=1, refresh=True)
            return results

        yield run


def _check_whole(subject: str, value: Any, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(f"{subject} must be a whole number from {low} to {high:,}; got {value!r}.")
