"""Learns to tell the clusters apart from any of the views, whatever method found them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.placing.calibration import Calibration
from imcbench.clustering.placing.classifier import OUTSIDE, Measures, ViewClassifier, learn_view
from imcbench.clustering.placing.likeness import Likeness
from imcbench.clustering.placing.new_groups import in_new_group
from imcbench.clustering.placing.reduction import MAX_SAMPLES
from imcbench.clustering.placing.vouching import vouching
from imcbench.data.views import Array, Views, presence

_RARE = 50  # of large data, at least so many samples of each cluster and view are learnt from
_BLOCK = 5000  # samples judged at once


@dataclass(frozen=True, eq=False)
class Judgement:
    """What the views say of each sample.

    Attributes:
        probabilities: samples × clusters.
        evidence: samples × views × clusters, before calibration.
        strangeness: how far it lies from the cluster that it is most like.
        unlike: whether that is too far.
        unusual: samples × views: whether it is unusual in that view alone.
    """

    probabilities: Array
    evidence: Array
    strangeness: Array
    unlike: Array
    unusual: Array


@dataclass(frozen=True, eq=False)
class Judge:
    """A classifier per view, and how to weigh them. Models of format 1 have no `likeness`."""

    classifiers: list[ViewClassifier]
    calibration: Calibration
    likeness: Likeness | None

    @classmethod
    def learn(cls, views: Views, labels: Array) -> tuple[Self, Judgement]:
        """The judge, and how it judges each of these samples if it has not learnt from it."""
        n_clusters, rows = int(labels.max()) + 1, _rows_to_learn(presence(views), labels)
        known = labels[rows]
        learnt = [learn_view(without_lone(view[rows], known), known, n_clusters) for view in views]
        classifiers, measures = map(list, zip(*learnt, strict=True))
        evidence, shares, distances = _stacked(measures)
        curved = np.array([classifier.curved for classifier in classifiers])
        vouch = vouching(
            evidence,
            shares > 0,
            known,
            lambda v, own: classifiers[v].reduction(views[v][rows[own]]),
        )
        calibration = Calibration.learn(evidence, shares, known, vouch, curved)
        judge = cls(classifiers, calibration, Likeness.learn(distances, shares, known))
        others = np.setdiff1d(np.arange(len(labels)), rows)
        parts = [judge._judgement(measures), *judge._blocks(views, others)]
        return judge, _joined(parts, np.argsort(np.concatenate([rows, others])))

    def __call__(self, views: Views) -> Judgement:
        return _joined(self._blocks(views, np.arange(len(views[0]))), slice(None))

    def new_groups(self, views: Views, judgement: Judgement) -> Array:
        """Per sample, from 0 to 1: how far it is part of a group that the cohort lacks."""
        found = np.zeros(len(views[0]))
        if (likeness := self.likeness) is None:
            return found
        judged = likeness.seen & likeness.factors.any(axis=1, keepdims=True)
        spreads = np.exp(likeness.usual[:, :, OUTSIDE] / 2) * judged
        n_blocks = -(-len(found) // _BLOCK)
        for rows in (slice(first, None, n_blocks) for first in range(n_blocks)):
            clusters = judgement.probabilities[rows].argmax(axis=1)
            deviations = [
                classifier.deviations(view[rows], clusters, own[clusters])
                for classifier, view, own in zip(self.classifiers, views, spreads, strict=True)
            ]
            found[rows] = in_new_group(deviations, likeness.rarity(judgement.strangeness[rows]))
        return found

    def _blocks(self, views: Views, rows: Array) -> list[Judgement]:
        pairs = list(zip(self.classifiers, views, strict=True))
        return [
            self._judgement([c.measure(view[rows[start : start + _BLOCK]]) for c, view in pairs])
            for start in range(0, len(rows), _BLOCK)
        ]

    def _judgement(self, measures: Sequence[Measures]) -> Judgement:
        evidence, shares, distances = _stacked(measures)
        strangeness, unusual, limit = np.zeros(len(shares)), np.zeros(shares.shape, bool), np.inf
        if self.likeness:
            strangeness = self.likeness.strangeness(distances, shares)
            unusual, limit = self.likeness.unusual(distances, shares), float(self.likeness.limit)
        probabilities = self.calibration.probabilities(evidence, shares)
        evidence = evidence.swapaxes(0, 1).astype(np.float32)
        return Judgement(probabilities, evidence, strangeness, strangeness > limit, unusual)


def without_lone(view: Array, labels: Array) -> Array:
    """Without a sample that alone has the view in its cluster. The mean would be its values."""
    counts = np.bincount(labels, presence([view])[:, 0])
    return np.where((counts[labels] > 1)[:, None], view, np.nan)


def _rows_to_learn(present: Array, labels: Array) -> Array:
    """Random rows, and more where a cluster has few with a view."""
    order = np.random.default_rng(0).permutation(len(labels))
    members = labels[order] == np.unique(labels)[:, None]
    rare = [order[own & has][:_RARE] for own in members for has in present[order].T]
    return np.unique(np.concatenate([order[:MAX_SAMPLES], *rare]))


def _stacked(measures: Sequence[Measures]) -> tuple[Array, Array, Array]:
    """The evidence and the distances, by view, and the shares as samples × views."""
    return (
        np.array([own.evidence for own in measures]),
        np.column_stack([own.shares for own in measures]),
        np.array([own.distances for own in measures]),
    )


def _joined(parts: Sequence[Judgement], order: Array | slice) -> Judgement:
    fields = zip(*(vars(part).values() for part in parts), strict=True)
    return Judgement(*(np.concatenate(arrays)[order] for arrays in fields))
