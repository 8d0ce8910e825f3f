"""Deep incomplete multi-view clustering via mining cluster complementarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import minmax_scale
from torch import Tensor, nn
from torch.nn.functional import normalize

from imcbench import Array, presence
from imcbench_plugins.methods.shared.batches import Batch, autoencoding, squared_errors
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.networks import in_chunks, relu_layers, stacked_widths
from imcbench_plugins.methods.shared.observed import complete_samples
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.training import HeadClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer


@dataclass(eq=False, repr=False, kw_only=True)
class DIMVC(CountReducer, HeadClusterer):
    """DIMVC (Xu, Li, Ren, Peng, Mo, Shi and Zhu, AAAI 2022): each view learns the joint clusters.

    Each view has an autoencoder, pretrained alone, and K centres with Student's kernel. On the
    complete samples, k-means on all views' joined codes gives sharpened targets, which every view
    learns to predict. The targets are renewed a few times. The label is the largest of a sample's
    mean shares over its observed views, so nothing is imputed.

    Written from the authors' code, without the paper.

    Departures from that code:
    - The settings are those for Caltech, for all data. Its data comes scaled, and we scale features
      to [0, 1]. Biases start as in torch, not at 0, and Adam's ε is torch's 1e-8, not 1e-7.
    - In pretraining, the shorter views are padded with their own observed rows. That code draws
      the padding from all rows, so **it lets hidden ones in**, and it also scores them.
    - Each sample gets one label. That code scores an incomplete sample once for each of its views.
    - The last phase draws each batch afresh. k-means always has 10 starts.
    - With `max_steps`, each view's first centres are put in the order of the first targets. So
      short a run cannot untangle them.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - If a cluster stays empty, k-means on the mean shares gives the labels, unless `allow_empty` is
      on, as under preset `paper`.
    - Gaps inside a view get column means.

    Args:
        epochs: of the last phase, where an epoch is one step.
        n_targets: how many times the targets are made in that phase.
        hidden_size: the layers are 1, 1 and 4 times as wide.
        clustering_weight: of the cross-entropy, beside the reconstruction.

    Other arguments and attributes are `NeuralClusterer`'s. `embedding_` holds the mean shares.
    """

    epochs: int = 10_000
    batch_size: int = 256
    learning_rate: float = 1e-3
    pretraining_epochs: Count = 500
    n_targets: Count = 10
    hidden_size: Count = 500
    latent_size: Count = 10
    clustering_weight: NonNegative = 1.0
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        is_complete = complete_samples(views, max(self.n_clusters, 2))
        inputs, present = self._scaled(views, self.scaling), presence(views)
        complete, dims = [x[is_complete] for x in inputs], [x.shape[1] for x in inputs]
        self.model_: Model = Model(dims, self.n_clusters, self.hidden_size, self.latent_size)
        model = self.model_.to(self.device_)
        pretraining, training = self._plan(
            views,
            pretraining=(self.pretraining_epochs, present.sum(axis=0).max()),
            training=(self.epochs, len(complete[0])),
        )
        alone = autoencoding(
            list(map(nn.Sequential, model.encoders, model.decoders)), inputs, present
        )
        self._train(views, pretraining, adam(model.parameters(), self.learning_rate), alone)

        own = [kmeans(z, self.n_clusters, self.random_state) for z in self._codes(complete)]
        model.centres.data = self._tensor(np.array([each.cluster_centers_ for each in own]))
        targets = self._targets(complete)
        if self.max_steps:
            for centres, each in zip(model.centres.data, own, strict=True):
                centres[:] = centres[matching(each.labels_, targets)]
        steps, interval = count(1), -(-training.epochs // self.n_targets)

        def losses(rows: Tensor, progress: float) -> Losses:
            parts = model.losses([x[rows] for x in complete], targets[rows])
            return with_total(parts, clustering=self.clustering_weight)

        def step(rows: Tensor, progress: float) -> Losses:
            parts = self._descend(optimiser, losses, rows, progress)
            if (done := next(steps)) % interval == 0 and done < training.epochs:
                new = self._targets(complete)
                targets[:] = new[:, matching(new.argmax(dim=1).cpu().numpy(), targets)]
            return parts

        optimiser = adam(model.parameters(), self.learning_rate)
        self._repeat(views, training, step)

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        if phase == "training":
            return [min(self.batch_size, n_rows)]
        return super()._batch_sizes(phase, n_rows)

    @torch.no_grad()
    def _codes(self, complete: Sequence[Tensor]) -> list[Array]:
        return [z.cpu().numpy() for z in map(in_chunks, self.model_.encoders, complete)]

    def _targets(self, complete: Sequence[Tensor]) -> Tensor:
        """P: squared shares of the k-means centres of the views' weighted, joined codes."""
        weights = view_weights(self.model_.centres.detach().cpu().numpy())
        codes = zip(weights, self._codes(complete), strict=True)
        joined = np.hstack([weight * minmax_scale(z) for weight, z in codes])
        centres = kmeans(joined, self.n_clusters, self.random_state).cluster_centers_
        return normalize(shares(self._tensor(joined), self._tensor(centres)).square(), p=1, dim=1)

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        batch = Batch(self._scaled(views, self.scaling), presence(views))
        mean = batch.mean(
            list(map(shares, batch.encoded(self.model_.encoders), self.model_.centres))
        )
        return mean, mean


class Model(nn.Module):
    """An encoder, a decoder and K centres per view."""

    def __init__(self, dims: Sequence[int], n_clusters: int, hidden: int, latent: int) -> None:
        super().__init__()
        widths = [stacked_widths(dim, hidden, latent) for dim in dims]
        self.encoders = nn.ModuleList(relu_layers(each) for each in widths)
        self.decoders = nn.ModuleList(relu_layers(each[::-1]) for each in widths)
        self.centres = nn.Parameter(torch.zeros(len(dims), n_clusters, latent))

    def losses(self, batch: Sequence[Tensor], targets: Tensor) -> Losses:
        """Each view's squared error and its cross-entropy with the targets, summed over views."""
        codes = [f(x) for f, x in zip(self.encoders, batch, strict=True)]
        outputs = [g(z) for g, z in zip(self.decoders, codes, strict=True)]
        logs = shares(torch.stack(codes).float(), self.centres).log()
        return {
            "reconstruction": squared_errors(outputs, batch),
            "clustering": -(targets * logs).sum() / len(targets),
        }


def shares(codes: Tensor, centres: Tensor) -> Tensor:
    """Q: Student's kernel between codes and centres, in rows that sum to 1."""
    return normalize(1 / (1 + torch.cdist(codes, centres).square()), p=1, dim=-1)


def view_weights(centres: Array) -> Array:
    """1 + log2(1 + a view's share of the variance of the centres, each scaled to [0, 1])."""
    variances = np.array([minmax_scale(each).var() for each in centres])
    return 1 + np.log2(1 + variances / (variances.sum() or 1))


def matching(labels: Array, targets: Tensor) -> list[int]:
    """For each column of the targets, the label that goes with it in the best one-to-one match."""
    counts = np.zeros((targets.shape[1], targets.shape[1]))
    np.add.at(counts, (targets.argmax(dim=1).cpu().numpy(), labels), 1)
    return list(linear_sum_assignment(counts, maximize=True)[1])
