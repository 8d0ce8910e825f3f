"""Clusters data that has no labels, and tests how far the clusters can be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import Progress

from imcbench.clustering.evidence import counting, trust
from imcbench.clustering.evidence.consensus import consensus
from imcbench.clustering.evidence.contributions import contributions
from imcbench.clustering.evidence.gaps import gap_correlations
from imcbench.clustering.fitting import Fitter, by_size, choose_methods
from imcbench.clustering.inputs import Inputs
from imcbench.clustering.placing.model import learn_model
from imcbench.clustering.placing.reduction import points_of
from imcbench.clustering.preparing.batches import batch_column
from imcbench.clustering.preparing.prepared import Prepared
from imcbench.clustering.result import Clustering
from imcbench.data.views import Array, Views, presence
from imcbench.errors import InputError, NotApplicable, unknown
from imcbench.loading.readers.ids import spread
from imcbench.loading.source import Source
from imcbench.methods.finding import counts_clusters
from imcbench.plugin.records import Params

AUTO = "auto"


def cluster(
    source: Source | Inputs,
    /,
    n_clusters: int | str = AUTO,
    *,
    method: str | Sequence[str] | None = None,
    preset: str = "fast",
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
        params: the method's parameters; for several methods, a dict of them by name.
        subsamples: how many to cluster afresh, or 0 to leave stability and separation untested.
            With the shuffled copies, each method runs twice that often.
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
    for fitter in fitters:
        fitter.check(data)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        count = None if n_clusters == AUTO else int(n_clusters)
        result = _cluster(fitters, source, prepared, count, seed, subsamples, progress)
    return _with_unplaced(result, prepared) if prepared.wild.unplaced.any() else result


def _fitters(names: str | Sequence[str] | None, preset: str, params: Params) -> list[Fitter]:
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
    progress: Progress,
) -> Clustering:
    data, first, rng = prepared.placeable, fitters[0], np.random.default_rng(seed)
    task = progress.add_task("Clustering", total=None)
    chosen_by, scores = "" if count else first.method.name, {}
    if count is None and not counts_clusters(first.cls):
        scores = counting.silhouettes(lambda v, k: _fit(first, v, k, seed)[1], data.views, rng)
        chosen_by, count = "the best silhouette", max(scores, key=scores.__getitem__)
    estimator, own = _fit(first, data.views, count, seed)
    count = count or len(np.unique(own))
    by_method = {first.method.name: by_size(own)}
    for fitter in fitters[1:]:
        by_method[fitter.method.name] = by_size(_fit(fitter, data.views, count, seed)[1])
    labels = consensus(by_method)

    def refit(views: Views, seed: int) -> Array:
        progress.advance(task)
        return consensus({f.method.name: f.fit(views, count, seed)[1] for f in fitters})

    progress.update(task, description="Testing the clusters", total=trust.n_fits(subsamples) + 1)
    points = points_of(data.views)
    stability = trust.stability(refit, data.views, points, labels, subsamples, rng)
    if chosen_by and stability.like_noise and not stability.too_small:
        labels = np.zeros_like(labels)

    model, held_out = learn_model(data, inputs.options, labels)
    estimator.renumber(labels, model.reader)
    weights = getattr(estimator, "view_weights_", None)
    return Clustering(
        data=data,
        method=first.method,
        estimator=estimator,
        n_asked=count,
        chosen_by=chosen_by,
        labels=labels,
        labels_by_method=by_method,
        stability=stability,
        probabilities=held_out.probabilities,
        gap_correlation=gap_correlations(data.views, labels),
        covariates=inputs.covariates,
        _count_evidence=scores or dict(getattr(estimator, "n_clusters_evidence_", {})),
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


def _fit(fitter: Fitter, views: Views, count: int | None, seed: int) -> tuple[Any, Array]:
    try:
        return fitter.fit(views, count, seed)
    except NotApplicable as error:
        raise fitter.refusal(error) from error


def _check_whole(subject: str, value: Any, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(f"{subject} must be a whole number from {low} to {high:,}; got {value!r}.")
