"""What the two estimators share: parameters, neighbour rounds, the path and the read-out."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse.csgraph import connected_components

from imcbench import Array, InputError, NotApplicable, Views, check_views
from imcbench_plugins.methods.fusion.observed import Observed
from imcbench_plugins.methods.fusion.pairs import NearPairs
from imcbench_plugins.methods.fusion.penalties import PENALTIES, Penalty, make_penalty
from imcbench_plugins.methods.fusion.solver import Round, descend
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.neighbours import nearest

DOUBLINGS = 10  # further rounds that make the centres fuse, when no number of clusters is given
MIN_SCALE = 1e-5  # copies of a sample are at distance 0


@dataclass(eq=False, repr=False, kw_only=True)
class Fusion(Clusterer):
    """Minimises Σ_i ‖S_i(u_i − x_i)‖² + λ Σ_{i,j} φ(‖u_i − u_j‖) over one centre u_i per sample.

    S_i keeps the entries that sample i has, in the scaled views set side by side.
    Poddar & Jacob, "Clustering of Data with Missing Entries", ICASSP 2018.

    Args:
        n_clusters: k-means groups the centres into this many. With None, λ doubles until the
            centres fuse, and each fused group is a cluster.
        penalty: φ: `h1` (saturating), `lp` or `l1`.
        power: the p of `lp`.
        strength: sets λ. It is a centre's mean pull to the others; its own sample pulls with 1.
        bandwidth: multiplies σ², the squared distance at which `h1` starts to saturate.
        n_neighbors: neighbours per sample; at most a quarter of the samples are used.
        n_rounds: rounds of reweighting and solving.
        min_cluster_size: without `n_clusters`, the samples of a smaller fused group join the
            cluster that fits them best.

    Attributes:
        centres_: samples × features, in scaled units. `embedding_` is the same array.
        completed_: the views in their own units, with each sample's centre in its gaps.
        objective_, lambdas_: the objective after each round, and that round's λ.
        n_clusters_: how many clusters `labels_` has.
    """

    n_clusters: int | None = None
    penalty: str = "h1"
    power: float = 0.5
    strength: float = 3.0
    bandwidth: float = 1.0
    n_neighbors: int = 15
    n_rounds: int = 3
    min_cluster_size: int = 5

    def validate(self) -> None:
        if self.n_clusters is not None:
            self._require_counts("n_clusters")
        self._require_counts("n_neighbors", "n_rounds", "min_cluster_size")
        self._require_positive("strength", "bandwidth", "power")
        self._require("power", self.power < 1, "between 0 and 1")
        self._require_choice("penalty", PENALTIES)

    def path(self, views: Views, strengths: Sequence[float]) -> tuple[Array, Array]:
        """The λ of each strength, and the centres there: strengths × samples × features.

        The pairs and σ are those that a fit ends with. Each strength gets `n_rounds` rounds, from
        the centres of the one before.
        """
        self.validate()
        if not len(strengths) or not all(0 < strength < np.inf for strength in strengths):
            raise InputError(f"strengths must be one or more numbers above 0; got {strengths!r}.")
        further = np.repeat(strengths, self.n_rounds).tolist()
        rounds = self._rounds(self._observe(check_views(views), precise=True), further)
        ends = list(islice(rounds, 2 * self.n_rounds - 1, None, self.n_rounds))
        return np.array([end.lambda_ for end in ends]), np.array([end.centres for end in ends])

    @abstractmethod
    def _rounds(self, data: Observed, further: list[float]) -> Iterator[Round]:
        """The `n_rounds` rounds of a fit, then one on fixed pairs for each further strength."""

    def _cluster(self, views: list[Array]) -> Array:
        further = [] if self.n_clusters else [self.strength * 2**i for i in range(DOUBLINGS)]
        data = self._observe(views, precise=bool(further))
        history = []
        for last in self._rounds(data, further):
            history.append((last.lambda_, last.objective))
        self.lambdas_, self.objective_ = np.transpose(history)
        self.centres_ = self.embedding_ = last.centres
        if self.n_clusters:
            labels = kmeans(last.centres, self.n_clusters, self.random_state).labels_
        else:
            labels = self._fused_clusters(data, last)
        self.completed_ = data.complete(views, last.centres)
        self.n_clusters_ = len(np.unique(labels))
        return labels

    def _observe(self, views: list[Array], precise: bool) -> Observed:
        """A large λ or a dense Laplacian makes the systems too stiff for float32."""
        if len(views[0]) < 2:
            raise NotApplicable("a single sample has nothing to fuse with")
        return Observed.of(views, np.float64 if precise else np.float32)

    def _neighbour_rounds(self, data: Observed) -> Iterator[Round]:
        """Endless rounds, each on the neighbour graph of the last one's centres."""
        centres = data.values
        neighbours, squared = data.nearest(self._k(centres), self.random_state)
        penalty = self._penalty(squared)
        while True:
            pairs, squared = NearPairs.of(neighbours, squared)
            (last,) = descend(data, pairs, penalty, centres, squared, [self.strength])
            yield last
            centres = last.centres
            neighbours, squared = self._nearest(centres)

    def _nearest(self, centres: Array) -> tuple[Array, Array]:
        neighbours, squared = nearest(centres, self._k(centres))
        return neighbours, squared.astype(np.float64)

    def _k(self, centres: Array) -> int:
        return min(self.n_neighbors, max(len(centres) // 4, 1))

    def _penalty(self, to_neighbours: Array, widening: float = 1.0) -> Penalty:
        """The penalty, scaled by the median squared distance from a sample to its neighbours."""
        median = max(float(np.median(to_neighbours)), MIN_SCALE)
        return make_penalty(self.penalty, widening * self.bandwidth * median, self.power)

    def _fused_clusters(self, data: Observed, last: Round) -> Array:
        _, groups = connected_components(last.pairs.adjacency(last.fused), directed=False)
        sizes = np.bincount(groups)
        large = np.flatnonzero(sizes >= min(self.min_cluster_size, sizes.max()))
        means = np.array([last.centres[groups == group].mean(axis=0) for group in large])
        return np.where(np.isin(groups, large), np.searchsorted(large, groups), data.closest(means))
