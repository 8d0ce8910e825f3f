"""The fusion penalty over near pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from imcbench_plugins.methods.fusion.base import Fusion
from imcbench_plugins.methods.fusion.observed import Observed
from imcbench_plugins.methods.fusion.pairs import NearPairs
from imcbench_plugins.methods.fusion.solver import Round, descend

WIDENING = 2.0  # of σ² on the fixed graph, so that the fringe of a cluster fuses with it


@dataclass(eq=False, repr=False, kw_only=True)
class FusionPenalty(Fusion):
    """Fusion-penalty clustering in memory that grows linearly. `Fusion` lists the parameters.

    Departures from Poddar & Jacob, who sum over all pairs and read clusters off the centres:
    the sum runs over each sample's nearest neighbours; every round rebuilds that graph from the
    centres and rescales λ, so `objective_` may rise; and, given `n_clusters`, k-means finishes.

    Example:
        >>> import imcbench
        >>> views = imcbench.hide(imcbench.load("simulated").views, "entry", 0.7)
        >>> FusionPenalty().fit(views).n_clusters_
        3
    """

    def _rounds(self, data: Observed, further: list[float]) -> Iterator[Round]:
        for last in islice(self._neighbour_rounds(data), self.n_rounds):
            yield last
        if further:
            neighbours, squared = self._nearest(last.centres)
            penalty = self._penalty(squared, WIDENING)
            pairs, squared = NearPairs.of(neighbours, squared)
            yield from descend(data, pairs, penalty, last.centres, squared, further)
