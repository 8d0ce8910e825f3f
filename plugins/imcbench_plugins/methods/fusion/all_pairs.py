"""The fusion penalty over all pairs, as published."""

from collections.abc import Iterator
from dataclasses import dataclass

from imcbench import Array, NotApplicable
from imcbench_plugins.methods.fusion.base import Fusion
from imcbench_plugins.methods.fusion.neighbour_graph import FusionPenalty
from imcbench_plugins.methods.fusion.observed import Observed
from imcbench_plugins.methods.fusion.pairs import AllPairs
from imcbench_plugins.methods.fusion.solver import Round, descend

MAX_SAMPLES = 10_000
BYTES_PER_PAIR = 24  # per ordered pair, at the peak
WIDENING = 0.7  # of σ²: a centre has many more pairs here than in a neighbour graph


@dataclass(eq=False, repr=False, kw_only=True)
class FusionAllPairs(Fusion):
    """Poddar & Jacob's iteration, with a weight for every pair. `Fusion` lists the parameters.

    Given `n_clusters`, λ and σ stay fixed, so `objective_` never rises. The authors' poster gives
    neither, and no start. Here the centres start from three rounds on a neighbour graph, σ² is 0.7
    of their median squared distance to their neighbours, and `strength` sets λ.

    Departures: given `n_clusters`, k-means finishes; without it, λ doubles each round.

    Raises:
        NotApplicable: for more than 10,000 samples.
    """

    def _observe(self, views: list[Array], precise: bool) -> Observed:
        if (n_samples := len(views[0])) > MAX_SAMPLES:
            need = BYTES_PER_PAIR * n_samples**2 / 2**30
            raise NotApplicable(
                f"all pairs of {n_samples:,} samples need {need:.1f} GiB, and the limit is "
                f"{MAX_SAMPLES:,} samples; use fusion-penalty, whose memory grows linearly"
            )
        return super()._observe(views, precise=True)

    def _rounds(self, data: Observed) -> Iterator[Round]:
        return self._on_fixed_pairs(data, [self.strength] * self.n_rounds)

    def _on_fixed_pairs(self, data: Observed, strengths: list[float]) -> Iterator[Round]:
        starter = FusionPenalty(n_neighbors=self.n_neighbors, random_state=self.random_state)
        start, pairs = starter._start(data), AllPairs()
        penalty = self._penalty(self._nearest(start)[1], WIDENING)
        return descend(data, pairs, penalty, start, pairs.squared_distances(start), strengths)
