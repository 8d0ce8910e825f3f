"""Clusters of someone's data, with the evidence for them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.findings import Covariates
from imcbench.clustering.evidence import consensus, contributions, gaps, totals
from imcbench.clustering.evidence.counting import count_table
from imcbench.clustering.evidence.markers import confirmed, markers, strongest
from imcbench.clustering.evidence.splits import splits
from imcbench.clustering.evidence.tree import Tree
from imcbench.clustering.evidence.trust import Stability
from imcbench.clustering.placing.model import Model, choices
from imcbench.clustering.preparing.batches import Batches
from imcbench.clustering.preparing.wild import WildSamples
from imcbench.data.container import MultiViewData
from imcbench.data.prepare import fill, scale
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.source import Source, ids_of
from imcbench.plugin.records import Method


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    """The clusters, with the tables that describe them.

    Attributes:
        data: the data that was clustered, after any transforms.
        method: the method's record; of the first, if there are several.
        estimator: that method, fitted. Its `predict`, if it has one, uses these cluster numbers.
        n_asked: the number of clusters that the method was to find.
        chosen_by: what picked that number, if the caller did not.
        labels: each sample's cluster, from 0 for the largest. Of several methods, the consensus.
            A sample that `table` gives no cluster has only a guess here.
        labels_by_method: each method's own clusters.
        stability: how well the clusters come back in subsamples, `overall` and `per_sample`, and
            their `separation`. If `auto` answered one group, it is of the clusters it rejected.
        probabilities: samples × clusters, each learnt without the sample's own label.
        gap_correlation: per cluster, how well the gaps alone tell who is in it, from 0 to 1.
        covariates: what is tested against the clusters, if anything.
        model: what places new samples in the clusters.
        preparation: a sentence for each thing that was done to the values. None names a sample.
    """

    data: MultiViewData
    method: Method
    estimator: Any
    n_asked: int
    chosen_by: str
    labels: Array
    labels_by_method: dict[str, Array]
    stability: Stability
    probabilities: Array
    gap_correlation: list[float]
    covariates: Covariates | None
    model: Model
    preparation: list[str]
    _tree: Tree
    _wild: WildSamples
    _batches: Batches | None
    _count_evidence: dict[int, float]
    _contributions: pd.DataFrame

    @property
    def n_clusters(self) -> int:
        """How many clusters have samples."""
        return int(self.labels.max()) + 1

    @property
    def ids(self) -> list[str]:
        """The samples' IDs, or else their numbers from 1."""
        return ids_of(self.data)

    @property
    def too_small(self) -> bool:
        """Whether the cohort has too few samples to confirm the clusters, or to reject them."""
        return self.n_clusters > 1 and self.stability.too_small

    @property
    def doubts(self) -> list[str]:
        """Reasons not to trust the clusters."""
        if self._batches is None:
            return self._doubts(None)
        tested = self.stability.shuffled and not self.too_small
        confirmed = self.n_clusters > 1 and self.stability.confirmed if tested else None
        about_batches = self._batches.doubts(self.labels, confirmed)
        return [*about_batches, *self._doubts(self._batches.column.name)]

    def _doubts(self, batch: Hashable) -> list[str]:
        if self.n_clusters == 1:
            if self.chosen_by and self.stability.rejected:
                return [
                    f"The samples form one group. The {self.n_asked} clusters that were tried are "
                    "no better separated than those of noise or of one gradient "
                    f"({self.stability.describe_separation()}). To see them, ask for that number."
                ]
            return ["All samples are in one cluster."]
        doubts = self.stability.doubts
        if self.n_clusters < self.n_asked:
            doubts.append(f"Only {self.n_clusters} of the {self.n_asked} clusters have samples.")
        return [
            *doubts,
            *gaps.doubts(self.gap_correlation),
            *contributions.doubts(self._contributions),
            *consensus.doubts(self.agreement()),
            *totals.doubts(self.data, self.labels),
            *(self.covariates.doubts(self.labels, batch) if self.covariates else []),
        ]

    @property
    def recovers(self) -> bool:
        """Whether the method itself can fill the gaps, in the data's own units."""
        return self._recovered is not None

    @cached_property
    def _recovered(self) -> list[Array] | None:
        return None if self._wild.unplaced.any() else self.estimator.recovered(self.data.views)

    def table(self) -> pd.DataFrame:
        """A row per sample: `id`, `cluster`, `stability`, `confidence` and `second_choice`.

        `wild_samples` have the confidence of a guess, and no cluster if they have no other view.
        """
        stability = self.stability.per_sample.round(3)
        columns = {"id": self.ids, "cluster": self.labels, "stability": stability}
        table = pd.DataFrame(columns | choices(self.probabilities, self.labels))
        return self._wild.marked(table, self.n_clusters)

    def wild_samples(self) -> pd.DataFrame:
        """A row per sample and view whose values were left out: `id`, `view` and `reason`."""
        return self._wild.table.drop(columns="row")

    def counts(self) -> pd.DataFrame:
        """A row per number of `clusters`: its `evidence`, and if it is `chosen` or `runner_up`.

        The evidence is the score of `chosen_by`. A number that the caller gave has none. A
        `near_tie` scores within 5 % of the best.
        """
        return count_table(self._count_evidence, 1 if self.n_clusters == 1 else self.n_asked)

    def tree(self) -> pd.DataFrame:
        """A row per `group`, with its `parent`, `depth` and `samples`, before the groups within it.

        Its `kind` is the `cohort`, a `cluster`, a `family` of clusters that merge at a smaller
        number, or a cluster's `subgroup`. `near_tie` is the number of clusters that gives the
        group. Subgroups have the `separation` between them, and may be `confirmed` by it.
        """
        return self._tree.table(self.labels[~self._wild.unplaced])

    def subgroups(self) -> pd.DataFrame:
        """A row per sample that has a cluster: its `id`, and its smallest `group` in the `tree`."""
        placed = ~self._wild.unplaced
        groups = self._tree.leaves(self.labels[placed])
        return pd.DataFrame({"id": np.array(self.ids, object)[placed], "group": groups})

    def contributions(self) -> pd.DataFrame:
        """A row per `view`: its `samples`, and the `weight` that the method gave it, if any.

        `alone` and `others` are how well it and the other views tell the clusters: 0 is chance,
        and 1 is perfect.
        """
        return self._contributions.copy()

    def agreement(self) -> pd.DataFrame:
        """Methods × methods: the ARI between their clusters."""
        return consensus.agreement(self.labels_by_method)

    def predict(self, source: Source, /, **options: Any) -> pd.DataFrame:
        """Place new samples in the clusters, as `Model.predict` does. Any view may be missing."""
        return self.model.predict(source, **options)

    def traits(self) -> pd.DataFrame:
        """The rows of `markers` for each cluster's strongest, of those with `fdr` under 0.05."""
        return strongest(confirmed(self._markers))

    def markers(self) -> pd.DataFrame:
        """A row per view, cluster and feature, with its effect size `difference`, `p` and `fdr`.

        The last two allow for the clusters having been made from the same values. The means of a
        `binary` feature are shares.
        """
        return self._markers.copy()

    def associations(self) -> pd.DataFrame:
        """A row per covariate: the test of it against the clusters, with `effect` and `fdr`."""
        return self._given_covariates().associations(self.labels)

    def survival(self) -> pd.DataFrame:
        """Kaplan–Meier curves, with a row per cluster and time."""
        return self._given_covariates().survival(self.labels)

    def hazard_ratios(self) -> pd.DataFrame:
        """A row per cluster with its `hazard_ratio`, `lower`, `upper` and `p`, by Cox's model.

        If covariates were named in `adjust`, a second row per cluster is `adjusted` for them.
        """
        return self._given_covariates().hazard_ratios(self.labels)

    def _given_covariates(self) -> Covariates:
        if self.covariates is None:
            raise InputError("There are no covariates. Give them to `cluster` as covariates=.")
        return self.covariates

    @cached_property
    def _markers(self) -> pd.DataFrame:
        valleys = self.stability.valleys if self.n_clusters > 1 else np.empty(0)
        return markers(self.data, self.labels, splits(valleys, self.stability.shuffled_separation))

    def embedding(self) -> Array:
        """The method's coordinates for each sample, or else the scaled and filled views."""
        embedding = getattr(self.estimator, "embedding_", None)
        if embedding is None:
            return np.hstack(fill(scale(self.data.views)))
        unplaced = self._wild.unplaced  # the method never saw these, so they get its mean
        places = np.flatnonzero(unplaced) - np.arange(unplaced.sum())
        return np.insert(embedding, places, np.mean(embedding, axis=0), axis=0)

    def filled(self) -> list[Array]:
        """The views without gaps: by the method if it `recovers`, or else by cluster means."""
        views = self.data.views
        means = (pd.DataFrame(view).groupby(self.labels).transform("mean") for view in views)
        guesses = self._recovered or [table.to_numpy() for table in means]
        return fill([np.where(np.isnan(v), g, v) for v, g in zip(views, guesses, strict=True)])

    def __getstate__(self) -> dict[str, Any]:
        """The record's functions cannot be pickled, and matter only before a fit."""
        return vars(self) | {"method": replace(self.method, memory=None, hopeless=None)}
