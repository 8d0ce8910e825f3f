"""Incomplete contrastive multi-view clustering with high-confidence guiding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from imcbench import Array, NotApplicable
from imcbench_plugins.methods.shared.graph_layers import Graph, graph_weights
from imcbench_plugins.methods.shared.losses import (
    Losses,
    cluster_contrast,
    imbalance,
    nt_xent,
    with_total,
)
from imcbench_plugins.methods.shared.neighbours import graph, nearest
from imcbench_plugins.methods.shared.networks import Linear
from imcbench_plugins.methods.shared.observed import checked_presence
from imcbench_plugins.methods.shared.parameters import Count
from imcbench_plugins.methods.shared.scaling import Scaling, scaled
from imcbench_plugins.methods.shared.training import HeadClusterer, adam

INSTANCE_TEMPERATURE, CLUSTER_TEMPERATURE, FUSION_TEMPERATURE = 1.0, 0.5, 10.0
FLOOR = 1e-12


@dataclass(eq=False, repr=False, kw_only=True)
class ICMVC(HeadClusterer):
    """ICMVC (Chao, Jiang and Chu, AAAI 2024): graph networks with contrast and confident targets.

    A sample that lacks one of two views borrows its neighbours from the other, and a graph network
    fills its code from theirs. Training contrasts samples and clusters across the views, and pulls
    the fused prediction towards the most confident one. All samples train together, so an epoch is
    one step. BatchNorm always uses the statistics of all samples.

    Departures from the paper:
    - It follows the authors' code, with one setting for all data.
    - The views go through `imcbench.scale`. The authors use their features as stored.
    - Neighbours are ranked by distance, where their kernel can underflow to ties, and a missing row
      is never a neighbour in its own view.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.
    - If the head leaves a cluster empty, k-means on the embedding gives the labels, unless
      `allow_empty` is on, as under preset `paper`.

    Args:
        batch_size: b, the size of the random sets within which samples are contrasted.
        n_neighbours: k.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 500
    batch_size: int = 256
    learning_rate: float = 1e-3
    hidden_size: Count = 1024
    latent_size: Count = 256
    n_neighbours: Count = 10
    scaling: Scaling = "public"

    def _learn(self, views: list[Array]) -> None:
        if len(views) != 2:
            raise NotApplicable(f"takes exactly two views; the data has {len(views)}")
        present, points = checked_presence(views, 2), scaled(views, self.scaling)
        chosen = neighbours(points, present, self.n_neighbours)
        graphs = [Graph(graph(each), self.device_) for each in chosen]
        inputs = [self._tensor(x * present[:, [v]]) for v, x in enumerate(points)]
        self.model_: Model = Model(
            inputs, graphs, self.n_clusters, self.hidden_size, self.latent_size
        ).to(self.device_)
        size = min(self.batch_size, len(present))

        def losses(rows: Tensor, progress: float) -> Losses:
            return self.model_.losses(rows[: len(rows) // size * size].view(-1, size))

        [training] = self._plan(views, training=(self.epochs, len(present)))
        self._train(views, training, adam(self.model_.parameters(), self.learning_rate), losses)

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        return [n_rows]

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        fused = self.model_.fuse(self.model_.encode())
        return fused, self.model_.memberships(fused)


def neighbours(points: Sequence[Array], present: Array, k: int) -> list[Array]:
    """Per view, each sample's k nearest: in that view if it has it, or else in the other."""
    k = min(k, present.sum(axis=0).min() - 1)
    own = np.zeros((2, len(present), k), int)
    for v, seen in enumerate(present.T):
        own[v, seen] = np.flatnonzero(seen)[nearest(points[v][seen], k)[0]]
    return [np.where(present[:, [v]], own[v], own[1 - v]) for v in (0, 1)]


def _normalised(linear: nn.Linear) -> nn.Sequential:
    batch_norm = nn.BatchNorm1d(linear.out_features, track_running_stats=False)
    return nn.Sequential(linear, batch_norm, nn.ReLU(inplace=True))


def _square(size: int) -> nn.Sequential:
    return _normalised(Linear(size, size, bias=False))


class Encoder(nn.Module):
    """Four graph layers over one view's samples. The middle two have skip connections."""

    def __init__(self, rows: Tensor, links: Graph, hidden: int, latent: int) -> None:
        super().__init__()
        self.links, self.smoothed = links, links @ rows
        self.first, *middle = (
            _normalised(graph_weights(inputs, hidden, bias=False))
            for inputs in (rows.shape[1], hidden, hidden)
        )
        self.middle, self.last = nn.ModuleList(middle), graph_weights(hidden, latent, bias=True)

    def forward(self) -> Tensor:
        rows = self.first(self.smoothed)
        for layer in self.middle:
            rows = layer(self.links @ rows) + rows
        return self.last(self.links @ rows)


class Model(nn.Module):
    """An encoder and a projector per view, their fusion, and one cluster head."""

    def __init__(
        self,
        inputs: Sequence[Tensor],
        graphs: Sequence[Graph],
        n_clusters: int,
        hidden: int,
        latent: int,
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(Encoder(inputs[v], graphs[v], hidden, latent) for v in (0, 1))
        self.projectors = nn.ModuleList(_square(latent) for _ in inputs)
        self.head = nn.Sequential(_square(latent), Linear(latent, n_clusters))
        both = 2 * latent
        self.attention = nn.Sequential(_square(both), _square(both), Linear(both, 2))

    def encode(self) -> list[Tensor]:
        return [encoder() for encoder in self.encoders]

    def fuse(self, codes: list[Tensor]) -> Tensor:
        logits = self.attention(torch.cat(codes, dim=1)).float().sigmoid() / FUSION_TEMPERATURE
        first, second = logits.softmax(dim=1).chunk(2, dim=1)
        return first * codes[0] + second * codes[1]

    def memberships(self, codes: Tensor) -> Tensor:
        return self.head(codes).float().softmax(dim=1)

    def losses(self, sets: Tensor) -> Losses:
        """L_ins within each row of `sets`, L_clu and L_hg."""
        codes = self.encode()
        projected = [p(h)[sets] for p, h in zip(self.projectors, codes, strict=True)]
        own = torch.stack([self.memberships(h) for h in codes])
        fused = self.memberships(self.fuse(codes))
        return with_total(
            {
                "instances": len(sets) * nt_xent(torch.cat(projected, dim=1), INSTANCE_TEMPERATURE),
                "clusters": cluster_contrast(own, CLUSTER_TEMPERATURE) + imbalance(own).sum(),
                "guidance": guidance(own, fused),
            }
        )


def guidance(own: Tensor, fused: Tensor) -> Tensor:
    """KL from the fused memberships to a sharpened copy of the most confident ones."""
    targets = torch.maximum(own.amax(dim=0), fused).detach().square()
    targets = targets / targets.sum(dim=1, keepdim=True)
    return (targets.xlogy(targets) - targets * fused.clamp_min(FLOOR).log()).sum(dim=1).mean()
