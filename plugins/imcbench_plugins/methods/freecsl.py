"""Imputation-free and alignment-free clustering by consensus semantic learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from imcbench import Array, presence
from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.methods.shared.graph_layers import graph_weights
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.networks import Linear, relu_layers, stacked_widths
from imcbench_plugins.methods.shared.observed import several_views
from imcbench_plugins.methods.shared.parameters import Count, NonNegative, Positive
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam

N_NEIGHBOURS = 3
SINKHORN_ROUNDS = 3
SELU_SLOPE = 1.0507009873554805  # SELU followed by ReLU is this multiple of ReLU
TINY = 1e-30


@dataclass(eq=False, repr=False, kw_only=True)
class FreeCSL(NeuralClusterer):
    """FreeCSL (Dai, Jin, Dong, Wang, Liu, Zhu, Yang, Gan and Feng, CVPR 2025): shared prototypes.

    After pretraining, each epoch takes its prototypes from k-means on the consensus, which is the
    mean of a sample's observed codes. Each view predicts the other views' balanced assignments to
    them (W), and agrees with the communities of its own neighbour graph (G). Nothing is imputed,
    and k-means runs on the last consensus.

    Departures from the paper:
    - **The authors' code lets hidden views in**, through BatchNorm and through a mask that it
      applies in the wrong order. Here only observed rows are ever encoded.
    - It follows that code otherwise, with its default setting for all data.
    - The consensus uses the BatchNorm statistics of all a view's rows, not those of a batch.
    - Features are scaled on observed values. Gaps inside a view get column means.
    - Neighbours are ranked by distance, where their kernel can underflow to ties.

    Args:
        hidden_size: the layers are 1, 1 and 4 times as wide.
        pretraining_epochs, pretraining_rate: of the autoencoders alone.
        temperature, smoothness: τ of the predictions, and ε of their targets.
        agreement_weight: λ, which ties the graph's communities to the prototypes.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 100
    batch_size: int = 512
    learning_rate: float = 5e-4
    pretraining_epochs: Count = 50
    pretraining_rate: Positive = 3e-4
    hidden_size: Count = 500
    latent_size: Count = 64
    temperature: Positive = 0.2
    smoothness: Positive = 0.05
    agreement_weight: NonNegative = 0.2
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        present, inputs = several_views(views, 2), self._scaled(views, self.scaling)
        dims, everything = [view.shape[1] for view in views], Batch(inputs, present)
        self.model_: Model = Model(dims, self.n_clusters, self.hidden_size, self.latent_size)
        model = self.model_.to(self.device_)
        pretraining, training = self._plan(
            views,
            pretraining=(self.pretraining_epochs, len(present)),
            training=(self.epochs, len(present)),
        )

        def losses(pretraining: bool, rows: Tensor, progress: float) -> Losses:
            batch = Batch(inputs, present, rows, least=2)
            if not batch.views:
                return {"total": inputs[0].new_zeros((), requires_grad=True)}
            codes = batch.through(model.norms, batch.through(model.encoders, batch.rows))
            parts = {"reconstruction": batch.reconstruction(model.decoders, codes)}
            if not pretraining:
                parts |= model.losses(batch, codes, self.temperature, self.smoothness)
            return with_total(parts, agreement=self.agreement_weight)

        @torch.no_grad()
        def reset_prototypes(last_means: Losses) -> None:
            consensus = model.consensus(everything).cpu().numpy()
            found = kmeans(consensus, self.n_clusters, self.random_state, starts=1)
            model.prototypes.copy_(normalize(self._tensor(found.cluster_centers_)))

        optimiser = adam(model.parameters(), self.pretraining_rate)
        self._train(views, pretraining, optimiser, partial(losses, True))
        optimiser = adam(model.parameters(), self.learning_rate)
        step = partial(self._descend, optimiser, partial(losses, False))
        self._repeat(views, training, step, reset_prototypes)

    def _embed(self, views: list[Array]) -> Array:
        batch = Batch(self._scaled(views, self.scaling), presence(views))
        return self.model_.consensus(batch).cpu().numpy()


class GraphLayer(nn.Module):
    """(X W) ⊙ s + Â X W + b."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weights = graph_weights(inputs, outputs, bias=False)
        self.skip, self.bias = nn.Parameter(torch.ones(outputs)), nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Tensor, walk: Tensor) -> Tensor:
        rows = self.weights(rows)
        return torch.addmm(torch.addcmul(self.bias, rows, self.skip), walk, rows)


class GraphNet(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.first, self.second = GraphLayer(size, 2 * size), GraphLayer(2 * size, size)

    def forward(self, rows: Tensor, walk: Tensor) -> Tensor:
        return self.second(SELU_SLOPE * self.first(rows, walk).relu(), walk)


class Model(nn.Module):
    """An autoencoder and a graph net per view. The projection, head and prototypes are shared."""

    def __init__(self, dims: Sequence[int], n_clusters: int, hidden: int, latent: int) -> None:
        super().__init__()
        widths = [stacked_widths(dim, hidden, latent) for dim in dims]
        self.encoders = nn.ModuleList(map(relu_layers, widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(latent, track_running_stats=False) for _ in dims)
        self.decoders = nn.ModuleList(relu_layers(each[::-1]) for each in widths)
        self.graph_nets = nn.ModuleList(GraphNet(latent) for _ in dims)
        self.projection, self.head = Linear(latent, latent), Linear(latent, n_clusters)
        nn.init.orthogonal_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.prototypes = nn.Parameter(torch.zeros(2, n_clusters, latent))  # C and C′

    def project(self, codes: Tensor) -> Tensor:
        return normalize(self.projection(codes).float())

    def consensus(self, batch: Batch) -> Tensor:
        codes = batch.through(self.norms, batch.encoded(self.encoders))
        return batch.mean([self.project(h) for h in codes])

    def losses(
        self, batch: Batch, codes: list[Tensor], temperature: float, smoothness: float
    ) -> Losses:
        """The sums of W over the pairs, and of M and of G's second term over the views."""
        projected = [self.project(h) for h in codes]
        scores = (batch.spread(projected) @ self.prototypes[0].T).float()
        modularities, agreements = [], []
        for v, rows, h, z in zip(batch.views, batch.rows, codes, projected, strict=True):
            edges = neighbour_edges(rows)
            smoothed = self.graph_nets[v](h, edges / edges.sum(dim=1, keepdim=True))
            communities = self.head(smoothed).float().softmax(dim=1)
            modularities.append(modularity_loss(edges, communities))
            agreements.append(agreement_loss(z, self.prototypes[1], communities))
        return {
            "swapped": swapped_loss(*batch.pairs(scores), temperature, smoothness),
            "modularity": torch.stack(modularities).sum(),
            "agreement": torch.stack(agreements).sum(),
        }


def swapped_loss(
    first: Tensor, second: Tensor, both: Tensor, temperature: float, smoothness: float
) -> Tensor:
    """Σ W_uv, from both views' scores as pairs × samples × K, on the samples that have `both`."""
    scores = torch.stack([first, second])
    targets = balanced(scores.detach() / smoothness, both).flip(0)
    entries = 2 * scores.shape[-1] * both.sum(dim=1, keepdim=True).clamp_min(1)
    return -(targets / entries * (scores / temperature).log_softmax(dim=-1)).sum()


def balanced(logits: Tensor, counted: Tensor) -> Tensor:
    """Sinkhorn's rounds, which end with rows that sum to 1. Rows that are not `counted` are 0."""
    logits = logits.masked_fill(counted == 0, -1e9)
    shares = (logits - logits.amax(dim=-2, keepdim=True)).exp() * counted
    for _ in range(SINKHORN_ROUNDS):
        shares /= shares.sum(dim=-2, keepdim=True).clamp_min(TINY)
        shares /= shares.sum(dim=-1, keepdim=True).clamp_min(TINY)
    return shares


def neighbour_edges(rows: Tensor) -> Tensor:
    """A: 1 where either of two rows is among the other's nearest."""
    with torch.autocast(rows.device.type, enabled=False):
        rows = rows - rows.mean(dim=0)
        distances = torch.addmm(rows.square().sum(dim=1), rows, rows.T, alpha=-2)
    count = min(N_NEIGHBOURS, len(rows) - 1)
    chosen = distances.fill_diagonal_(math.inf).topk(count, largest=False, sorted=False).indices
    return torch.zeros_like(distances).scatter_(1, chosen, 1).scatter_(0, chosen.T, 1)


def modularity_loss(edges: Tensor, communities: Tensor) -> Tensor:
    """M, as in the authors' code, which has 2E where the textbook has E = Σ degrees."""
    degrees = edges.sum(dim=1)
    twice_total = 2 * degrees.sum()
    inside = (communities * (edges @ communities)).sum()
    return ((degrees @ communities).square().sum() / twice_total - inside) / twice_total


def agreement_loss(codes: Tensor, prototypes: Tensor, communities: Tensor) -> Tensor:
    """The mean KL from the communities to Student's assignment of the unit codes to prototypes."""
    kernel = 1 / (2 + prototypes.square().sum(dim=1) - 2 * (codes @ prototypes.T).float())
    shares = kernel / kernel.sum(dim=1, keepdim=True) + 1e-10
    return (shares * (shares.log() - (communities + 1e-10).log())).sum(dim=1).mean()
