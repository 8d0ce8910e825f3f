"""Dual contrastive prediction: COMPLETER's successor for any number of views."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Annotated, Literal

import torch
from torch import Tensor

from imcbench import Array, presence
from imcbench_plugins.methods.completer.estimator import Completer
from imcbench_plugins.methods.completer.model import PairWeights
from imcbench_plugins.methods.shared.networks import in_chunks
from imcbench_plugins.methods.shared.observed import complete_samples
from imcbench_plugins.methods.shared.parameters import AtLeast

OTHER_PAIRS = 0.1  # ω: the contrastive weight of every pair but that of the first two views


@dataclass(eq=False, repr=False, kw_only=True)
class DCP(Completer):
    """DCP (Lin, Gou, Liu, Bai, Lv and Peng, TPAMI 2022): dual contrastive prediction.

    With two views it is `Completer`, but for dropping each epoch's last batch. With more, it trains
    on the samples that have all views, and its pairs of views follow `graph`. The order of the
    views matters: the first is the core, and the first two weigh most.

    Departures from the paper:
    - It follows the authors' code and its settings for two views of Scene-15, for all data.
      Their settings cover two or three views, and the same weights serve any number here.
    - The category-level contrastive loss needs labels, so it is left out, as in their clustering.
    - An epoch has at least one batch, where their code has none on 256 complete samples or fewer.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.

    Args:
        alpha: α, which is one more than `Completer`'s.
        graph: `core` pairs the first view with each other view, and fills a missing code by way of
            the first view's. `complete` takes all pairs, and fills with the mean prediction.

    Other arguments and attributes are `Completer`'s.
    """

    alpha: Annotated[float, AtLeast(1)] = 10.0
    graph: Literal["core", "complete"] = "core"

    def _training_set(self, views: list[Array]) -> tuple[Array, PairWeights]:
        complete, n_views = complete_samples(views, 2), len(views)
        if self.graph == "core" or n_views == 2:
            pairs, share = [(0, v) for v in range(1, n_views)], 1 / (n_views - 1)
        else:
            pairs, share = list(combinations(range(n_views), 2)), 1 / n_views
        return complete, {
            pair: (share * (1 if pair == (0, 1) else OTHER_PAIRS), share) for pair in pairs
        }

    def _entropy_weight(self) -> float:
        return self.alpha - 1

    def _weights(self, progress: float, n_views: int = 2) -> dict[str, float]:
        weights = super()._weights(progress)
        if "reconstruction" in weights:
            weights["reconstruction"] /= max(n_views - 2, 1)
        return weights

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        if self.even_batches or n_rows <= self.batch_size:
            return super()._batch_sizes(phase, n_rows)
        return [self.batch_size] * ((n_rows - 1) // self.batch_size)

    def _codes(self, views: list[Array]) -> list[Tensor]:
        codes = super()._codes(views)
        if self.graph == "core":
            present = self._tensor(presence(views)) > 0
            for v in range(1, len(views)):
                predicted = in_chunks(partial(self.model_.predict, source=0, target=v), codes[0])
                codes[v] = torch.where(present[:, [v]], codes[v], predicted)
        return codes
