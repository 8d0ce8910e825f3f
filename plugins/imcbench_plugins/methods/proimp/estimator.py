"""ProImp as an estimator."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from imcbench import Array, presence
from imcbench_plugins.methods.proimp.model import Model, match
from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.networks import in_chunks
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam


@dataclass(eq=False, repr=False, kw_only=True)
class ProImp(NeuralClusterer):
    """ProImp (Li, Li, Yang, Hu, Peng and Peng, IJCAI 2023): imputation from prototypes.

    Each of two views has K prototypes, to which its samples attend. Training, on the complete
    pairs, contrasts the samples across the views and balances the attention. Part-way through, the
    views' prototypes are matched once, and from then on they are contrasted too. A missing view is
    made of its own prototypes under the other view's attention. k-means runs on both views' codes.

    Departures from the paper:
    - It follows the authors' code and its settings for Scene-15, for all data.
    - A view is standardised by the one mean and deviation of its observed values. The authors'
      code counts the missing rows as zeros.
    - The prototypes are matched between two steps. Their code first encodes the next batch, which
      moves BatchNorm's statistics once more.
    - Layers that feed BatchNorm have no bias, since it would be cancelled.
    - Gaps inside a view get column means. A last batch of one sample joins the one before.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the prototypes are
      matched, and before the labels are read.

    Args:
        latent_size: D, the width of codes and prototypes.
        match_after: the share of the epochs before the prototypes are matched.

    Attributes:
        partners_: π: for each prototype of the second view, its partner in the first.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 150
    batch_size: int = 1024
    learning_rate: float = 1e-3
    hidden_size: Count = 1024
    latent_size: Count = 256
    match_after: NonNegative = 1 / 3

    def _learn(self, views: list[Array]) -> None:
        paired = complete_pairs(views, 2)
        inputs = [x[paired] for x in self._scaled(views, "view-standard")]
        dims = [view.shape[1] for view in views]
        self.model_: Model = Model(dims, self.n_clusters, self.hidden_size, self.latent_size)
        optimiser = adam(self.model_.to(self.device_).parameters(), self.learning_rate)
        self.partners_: Tensor | None = None

        def losses(rows: Tensor, progress: float) -> Losses:
            return self.model_.losses([x[rows] for x in inputs], self.partners_)

        def step(rows: Tensor, progress: float) -> Losses:
            if self.partners_ is None and progress >= self.match_after:
                self._measure_statistics(training, losses)
                with self._evaluating():
                    self.partners_ = match(*self._attend(inputs)[1])
            return self._descend(optimiser, losses, rows, progress)

        [training] = self._plan(views, training=(self.epochs, len(inputs[0])))
        self._repeat(views, training, step, forward=losses)

    def _embed(self, views: list[Array]) -> Array:
        present = self._tensor(presence(views)) > 0
        features, attention = self._attend(self._scaled(views, "view-standard"))
        partners = self.partners_
        if partners is None:
            partners = match(*(each[present.all(dim=1)] for each in attention))
        borrowed = attention[1][:, partners.argsort()], attention[0][:, partners]
        halves = [
            self.model_.represent(
                torch.where(present[:, [v]], features[v], features[1 - v]),
                torch.where(present[:, [v]], attention[v], borrowed[v]),
                v,
            )
            for v in (0, 1)
        ]
        return torch.cat([normalize(half) for half in halves], dim=1).cpu().numpy()

    def _attend(self, inputs: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Each view's features and attention."""
        features = [in_chunks(partial(self.model_.features, view=v), inputs[v]) for v in (0, 1)]
        return features, [self.model_.attentions[v](features[v]) for v in (0, 1)]
