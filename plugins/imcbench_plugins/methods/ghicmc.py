"""Global graph propagation with hierarchical information transfer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from scipy.sparse import eye_array
from torch import Tensor, nn

from imcbench import Array
from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.methods.shared.graph_layers import Graph, graph_weights
from imcbench_plugins.methods.shared.losses import Losses, cluster_contrast, imbalance, with_total
from imcbench_plugins.methods.shared.neighbours import graph, nearest
from imcbench_plugins.methods.shared.networks import normalised_layers, relu_layers
from imcbench_plugins.methods.shared.observed import several_views
from imcbench_plugins.methods.shared.parameters import AtLeast, Count, NonNegative
from imcbench_plugins.methods.shared.training import HeadClusterer, adam

TEMPERATURE = 0.5
FLOOR = 1e-12
MOMENTUM = 0.1  # BatchNorm's default


@dataclass(eq=False, repr=False, kw_only=True)
class GHICMC(HeadClusterer):
    """GHICMC (Chao, Xu, Xie and Chen, AAAI 2025): graph networks joined by one global graph.

    Each view has a graph autoencoder on its observed rows. A learnt mixture of the views' graphs
    then carries the codes, and their mean, to the samples that lack a view. Training reconstructs
    the views (R), keeps the structure of the mean code (S) and contrasts the clusters (C). All
    samples train together, so an epoch is one step.

    Departures from the paper:
    - It follows the authors' code, with one setting for all data and no seed set per dataset.
    - Features are scaled to [0, 1] on observed values, where that code does so before masking.
    - Neighbours are ranked by distance, where their kernel can underflow to ties.
    - At most a third of a view's samples are neighbours: a complete graph makes all codes equal.
    - The labels use the views' last shares, where that code uses those from before the last step.
    - With a `batch_size` below the number of samples, as in preset `fast`, S is estimated.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.

    Args:
        batch_size: each step estimates S from so many random samples. None takes all, as the paper
            does, in time and memory that grow with their square.
        structure_weight, contrastive_weight: of S and C.
        allow_empty: on, as in the paper. k-means on this embedding can be far worse than the head.

    Attributes:
        view_weights_: each view's share of the global graph.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 200
    batch_size: Annotated[int, AtLeast(2)] | None = None  # type: ignore[assignment]
    learning_rate: float = 1e-4
    hidden_size: Count = 1024
    latent_size: Count = 256
    n_neighbours: Count = 10
    structure_weight: NonNegative = 10.0
    contrastive_weight: NonNegative = 10.0
    allow_empty: bool = True

    def _learn(self, views: list[Array]) -> None:
        present = several_views(views, 2)
        batch = Batch(self._scaled(views, "feature"), present)
        own, padded = [], []
        for rows, seen in zip(batch.rows, present.T, strict=True):
            count = min(self.n_neighbours, max(1, len(rows) // 3))
            chosen = graph(nearest(rows.cpu().numpy(), count)[0])
            places = eye_array(len(seen), format="csr")[np.flatnonzero(seen)]
            own.append(Graph(chosen, self.device_))
            padded.append(Graph(places.T @ chosen @ places, self.device_))
        self.model_: Model = Model(
            batch, own, padded, self.n_clusters, self.hidden_size, self.latent_size
        ).to(self.device_)

        def losses(rows: Tensor, progress: float) -> Losses:
            parts = self.model_.losses(rows[: self.batch_size])
            return with_total(
                parts, structure=self.structure_weight, clusters=self.contrastive_weight
            )

        [training] = self._plan(views, training=(self.epochs, len(present)))
        self._train(views, training, adam(self.model_.parameters(), self.learning_rate), losses)
        self.view_weights_ = self.model_.mixing.detach().softmax(dim=0).cpu().numpy()

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        return [n_rows]

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        completed = self.model_.propagate(self.model_.encode())
        return torch.cat(list(completed), dim=1), self.model_.memberships(completed).sum(dim=0)


def _graph_layers(widths: Sequence[int], last_normalised: bool = False) -> nn.ModuleList:
    """The weights, BatchNorm and ReLU of each layer. The caller applies the graph."""
    layers = nn.ModuleList()
    for number, (inputs, outputs) in enumerate(pairwise(widths), 2):
        normalised = last_normalised or number < len(widths)
        norm = nn.BatchNorm1d(outputs) if normalised else nn.Identity()
        weights = graph_weights(inputs, outputs, bias=not normalised)
        layers.append(nn.Sequential(weights, norm, nn.ReLU(inplace=True)))
    return layers


class Model(nn.Module):
    """The networks, bound to the samples and graphs that they train on.

    Args:
        own, padded: each view's graph, over its observed rows and over all samples.
    """

    def __init__(
        self,
        batch: Batch,
        own: Sequence[Graph],
        padded: Sequence[Graph],
        n_clusters: int,
        hidden: int,
        latent: int,
    ) -> None:
        super().__init__()
        self.batch, self.own, self.padded = batch, own, padded
        self.smoothed = [links @ rows for links, rows in zip(own, batch.rows, strict=True)]
        dims, middle = [rows.shape[1] for rows in batch.rows], [hidden] * 3
        self.encoders = [_graph_layers([dim, *middle, latent]) for dim in dims]
        self.decoders = nn.ModuleList(
            nn.Sequential(*normalised_layers([latent, *middle, dim])) for dim in dims
        )
        self.mixing = nn.Parameter(torch.zeros(len(dims)))
        self.global_branch = _graph_layers([latent, *middle], last_normalised=True)
        for norm in self.global_branch.modules():
            if isinstance(norm, nn.BatchNorm1d):
                # The authors run this branch once per view. One run moves its statistics as far.
                norm.momentum = 1 - (1 - MOMENTUM) ** len(dims)
        self.branches = [_graph_layers([latent, *middle, latent]) for _ in dims]
        self.transfers = [
            nn.ModuleList(
                graph_weights(*p, bias=False) for p in pairwise([latent, *middle, latent])
            )
            for _ in dims
        ]
        self._registered = nn.ModuleList([*self.encoders, *self.branches, *self.transfers])
        self.head = relu_layers([latent, latent, n_clusters])

    def encode(self) -> list[Tensor]:
        """H_v, for each view's observed rows."""
        codes = []
        for layers, links, rows in zip(self.encoders, self.own, self.smoothed, strict=True):
            for depth, layer in enumerate(layers):
                rows = layer(links @ rows if depth else rows)
            codes.append(rows)
        return codes

    def propagate(self, codes: list[Tensor]) -> Tensor:
        """T_v, as views × samples × D."""
        shares = self.mixing.softmax(dim=0)

        def across(rows: Tensor) -> Tensor:
            return mixed(self.padded, shares, rows)

        guides = [across(self.batch.mean(codes))]  # Ā G⁰ to Ā G³
        for layer in self.global_branch:
            guides.append(across(layer(guides[-1])))
        completed = []
        for v, rows in enumerate(self.batch.spread(codes)):
            for layer, transfer, guide in zip(
                self.branches[v], self.transfers[v], guides, strict=True
            ):
                weights, norm, relu = layer.children()
                rows = relu(norm(weights(across(rows) / 2) + transfer(guide / 2)))
            completed.append(rows)
        return torch.stack(completed).float()

    def memberships(self, completed: Tensor) -> Tensor:
        return self.head(completed).float().softmax(dim=2)

    def losses(self, drawn: Tensor) -> Losses:
        """R, S on the `drawn` samples, and C."""
        codes = self.encode()
        completed = self.propagate(codes)
        memberships = self.memberships(completed)
        n_views, n_samples, n_clusters = memberships.shape
        negative_entropy = imbalance(memberships).sum() - n_views * math.log(n_clusters)
        with torch.autocast(completed.device.type, enabled=False):
            aim = affinities(self.batch.mean(codes).detach()[drawn])
            structure = sum(-(aim * affinities(rows[drawn]).log()).sum() for rows in completed)
        return {
            "reconstruction": self.batch.reconstruction(self.decoders, codes),
            "structure": (n_views * aim.xlogy(aim).sum() + structure) / n_samples,
            "clusters": cluster_contrast(memberships, TEMPERATURE) + negative_entropy,
        }


def mixed(graphs: Sequence[Graph], shares: Tensor, rows: Tensor) -> Tensor:
    """Ā X, for Ā = Σ_v share_v Â_v."""
    total = shares[0] * (graphs[0] @ rows)
    for links, share in zip(graphs[1:], shares[1:], strict=True):
        total = torch.addcmul(total, share, links @ rows)
    return total


def affinities(points: Tensor) -> Tensor:
    """Π: Student's kernel between all pairs, with a zero diagonal, scaled to sum 1 and floored."""
    lengths = points.square().sum(dim=1)
    distances = torch.addmm(lengths[:, None] + lengths, points, points.T, alpha=-2).relu()
    kernel = (1 + distances).reciprocal() * (1 - torch.eye(len(points), device=points.device))
    return (kernel / kernel.sum()).clamp_min(FLOOR)
