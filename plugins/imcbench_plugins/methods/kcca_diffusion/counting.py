"""The evidence for each number of clusters."""

from itertools import groupby

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from imcbench import Array
from imcbench_plugins.methods.kcca_diffusion.agreement import MIN_SAMPLES
from imcbench_plugins.methods.kcca_diffusion.diffusion import diffuse
from imcbench_plugins.methods.kcca_diffusion.partition import WardKMeans, flows
from imcbench_plugins.methods.shared.algebra import TINY, unit_rows
from imcbench_plugins.methods.shared.neighbours import nearest

MOST_CLUSTERS, MIN_CLUSTER = 150, 10  # the latter is in samples, on average
TREE_SAMPLES, TREES = 1500, 3
DIMS = {3: 12, 6: 24, 12: 48, MOST_CLUSTERS: None}  # of the consensus, for up to so many clusters
NEIGHBOURS, VIEW_NEIGHBOURS = 15, 5  # in the embedding, and in a view
INSIDE_POWER, ENTROPY_POWER, SUPPORT_POWER, STEP_POWER = 0.5, 0.35, 0.5, 0.25
MIN_SUPPORT = 0.03  # any less is noise
TOLERANCE = 0.01


def best_count(evidence: dict[int, float]) -> int:
    """The smallest count that scores about as well as any."""
    enough = (1 - TOLERANCE) * max(evidence.values())
    return min(count for count, score in evidence.items() if score >= enough)


def count_evidence(
    points: list[Array],
    weights: Array,
    consensus: Array,
    walk: csr_array,
    steps: int,
    rng: np.random.RandomState,
) -> dict[int, float]:
    """For each count that was tried, how distinct k-means' clusters are.

    A count gains where the views support its clusters, and where Ward's next merge is steep. A
    small count is judged in the leading directions of the consensus alone, as a fit for that
    count would be. In all of them, the clumps inside a large cluster would hide it.
    """

    def dims(count: int) -> int | None:
        return next(size for most, size in DIMS.items() if count <= most)

    support, evidence = Support(points, weights), {}
    for size, counts in groupby(_counts(len(consensus)), dims):
        embedding = diffuse(unit_rows(consensus[:, :size]), walk, steps)
        neighbours, _ = nearest(embedding, int(np.clip(len(embedding) // 6, 1, NEIGHBOURS)))
        cutters = [WardKMeans(embedding, TREE_SAMPLES, rng) for _ in range(TREES)]
        for count in counts:
            scores = [
                distinctness(labels := cut(count), neighbours, walk)
                * support(labels) ** SUPPORT_POWER
                * _steepness(cut.tree, count) ** STEP_POWER
                for cut in cutters
            ]
            evidence[count] = float(np.mean(scores))
    return evidence


def distinctness(labels: Array, neighbours: Array, walk: csr_array) -> float:
    """The share of the clusters' entropy that a step of the walk keeps, times two corrections.

    That share is 1 for clear clusters, and about the same for any cut of a shapeless cloud. The
    entropy itself then makes subgroups beat the top split. The share of its neighbours that the
    average cluster keeps inside stops the splitting.
    """
    flow = flows(labels, walk, steps=1)
    if len(flow) < 2:
        return 0
    entropy = entr(flow.sum(axis=0)).sum()
    kept = max(2 - entr(flow).sum() / entropy, 0)
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    inside = np.mean(np.bincount(members, (labels[neighbours] == labels[:, None]).mean(1)) / sizes)
    return float(kept * entropy**ENTROPY_POWER * inside**INSIDE_POWER)


class Support:
    """How far a view's own neighbours share a cluster beyond chance: a geometric mean over views.

    So clumps that one view alone shows count for little. A sample with one view follows it in any
    case, and is left out where enough others remain.
    """

    def __init__(self, points: list[Array], weights: Array) -> None:
        self.view_weights, self.links = weights.max(axis=0), []
        paired = (weights > 0).sum(axis=1) > 1
        for view, has in zip(points, weights.T > 0, strict=True):
            rows = np.flatnonzero(has)
            used = paired[rows] | (paired[rows].sum() < MIN_SAMPLES)
            neighbours = rows[nearest(view, VIEW_NEIGHBOURS)[0][used]]
            self.links.append(np.array(np.broadcast_arrays(rows[used, None], neighbours)))

    def __call__(self, labels: Array) -> float:
        kappas = []
        for links in self.links:
            ends = labels[links]
            chance = np.sum((np.bincount(ends.ravel()) / ends.size) ** 2)
            kappas.append((np.mean(ends[0] == ends[1]) - chance) / max(1 - chance, TINY))
        logs = np.log(np.maximum(kappas, MIN_SUPPORT))
        return float(np.exp(np.average(logs, weights=self.view_weights)))


def _steepness(tree: Array, count: int) -> float:
    """The cost of the merge that leaves fewer than `count` clusters, over the previous one's."""
    heights = np.r_[tree[::-1, 2], np.zeros(count)] + 1e-3 * tree[-1, 2] + TINY
    return heights[count - 2] / heights[count - 1]


def _counts(n_samples: int) -> list[int]:
    """Every count from 2 to 20, and then steps of about a tenth."""
    most = min(max(n_samples / MIN_CLUSTER, n_samples**0.5, 2), MOST_CLUSTERS)
    counts = [2]
    while (following := counts[-1] + max(counts[-1] // 10, 1)) <= most:
        counts.append(following)
    return counts
