"""Decoupled contrastive multi-view clustering with high-order random walks."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from typing import Annotated

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from imcbench import Array, presence
from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.networks import Linear, dropout_layers, in_chunks
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import AtLeast, Below, Count, NonNegative, Positive
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer

DROPOUT = 0.2
WALK_TEMPERATURE = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class DIVIDE(CountReducer, NeuralClusterer):
    """DIVIDE (Lu, Lin, Yang, Peng, Hu and Peng, AAAI 2024): contrast within and across two views.

    Each view's encoder is contrasted with a slowly moving copy of itself and, through a decoder,
    with the other view's copy. In the second part of training, random walks over the batch say
    which other samples count as positives too. It trains on the complete pairs. A missing code is
    decoded from the other view's, and k-means runs on both, decoded once more.

    Departures from the paper:
    - The settings are those of the authors' code for Scene-15, for all data.
    - Features are standardised on observed values, where the authors' code does so before masking.
    - Each epoch is shuffled anew. Their code repeats one order, so the samples of its dropped last
      batch are never trained on.
    - Gaps inside a view get column means.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`. The authors' text data comes reduced to ten columns.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.

    Args:
        momentum: the share of a target encoder that each step keeps.
        temperature, walk_steps: τ, and the length of the walks.
        warmup: the share of training over which the learning rate rises from 0.
        walks_from: the share of training after which the walks count.

    Other arguments and attributes are `NeuralClusterer`'s. An epoch drops its last, short batch
    unless `even_batches` is set.
    """

    drops_last_batch_in = ("training",)

    epochs: int = 200
    batch_size: int = 1024
    learning_rate: float = 2e-3
    hidden_size: Count = 1024
    latent_size: Count = 128
    momentum: Annotated[float, AtLeast(0), Below(1)] = 0.98
    temperature: Positive = 0.5
    walk_steps: Count = 5
    warmup: Positive = 0.1
    walks_from: NonNegative = 0.5

    def _learn(self, views: list[Array]) -> None:
        paired = complete_pairs(views, 2)
        inputs = [x[paired] for x in self._scaled(views, "standard")]
        dims = [view.shape[1] for view in views]
        self.model_: Model = Model(dims, self.hidden_size, self.latent_size).to(self.device_)
        trained = [p for p in self.model_.parameters() if p.requires_grad]
        optimiser = adam(trained, self.learning_rate, betas=(0.9, 0.99))
        [training] = self._plan(views, training=(self.epochs, len(inputs[0])))
        rising = self.warmup * training.epochs * len(training.sizes)
        steps = count(1)

        def losses(rows: Tensor, progress: float) -> Losses:
            optimiser.param_groups[0]["lr"] = self.learning_rate * min(next(steps) / rising, 1)
            self.model_.follow(self.momentum)
            walk_steps = self.walk_steps if progress >= self.walks_from else 0
            return self.model_.losses([x[rows] for x in inputs], self.temperature, walk_steps)

        def keys(rows: Tensor, progress: float) -> list[Tensor]:
            return [f(x[rows]) for f, x in zip(self.model_.targets, inputs, strict=True)]

        self._train(views, training, optimiser, losses, forward=keys)

    def _embed(self, views: list[Array]) -> Array:
        decoders, present = self.model_.decoders, self._tensor(presence(views)) > 0
        own = list(map(in_chunks, self.model_.targets, self._scaled(views, "standard")))
        decoded = list(map(in_chunks, decoders, own))
        codes = [torch.where(present[:, [v]], own[v], decoded[1 - v]) for v in (0, 1)]
        halves = [normalize(half) for half in map(in_chunks, decoders, codes)]
        return normalize(torch.cat(halves, dim=1)).cpu().numpy()


class Model(nn.Module):
    """Per view: an encoder, its moving copy, and a decoder to the other view's code."""

    def __init__(self, dims: Sequence[int], hidden: int, latent: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(
            nn.Sequential(
                *dropout_layers([dim, *[hidden] * 3], DROPOUT),
                Linear(hidden, latent, bias=False),
                nn.BatchNorm1d(latent, affine=False),
            )
            for dim in dims
        )
        self.targets = deepcopy(self.encoders).requires_grad_(False)
        self.decoders = nn.ModuleList(
            nn.Sequential(Linear(latent, 4 * latent), nn.ReLU(), Linear(4 * latent, latent))
            for _ in dims
        )

    @torch.no_grad()
    def follow(self, momentum: float) -> None:
        """Move the targets towards the encoders. They keep their own BatchNorm statistics."""
        for old, new in zip(self.targets.parameters(), self.encoders.parameters(), strict=True):
            old.lerp_(new, 1 - momentum)

    def losses(self, batch: Sequence[Tensor], temperature: float, walk_steps: int) -> Losses:
        codes = [f(x) for f, x in zip(self.encoders, batch, strict=True)]
        decoded = [g(z) for g, z in zip(self.decoders, codes, strict=True)]
        keys = [normalize(f(x).float()) for f, x in zip(self.targets, batch, strict=True)]
        aims = [walked(k, walk_steps) for k in keys]
        within, across = (
            torch.stack([contrast(queries[v], keys[v], aims[v], temperature) for v in (0, 1)])
            for queries in (codes, decoded[::-1])
        )
        return {"total": (within + across).mean(), "within": within.mean(), "across": across.mean()}


def walked(keys: Tensor, steps: int) -> Tensor:
    """T @ keys, for unit keys and T = ½ I + ½ M^steps, without the cubic cost of forming T."""
    reached = keys
    if steps:
        with torch.autocast(keys.device.type, enabled=False):
            # Between unit rows, −‖a − b‖² is 2 a · b less a constant, which the softmax ignores.
            transitions = (keys @ keys.T * (2 / WALK_TEMPERATURE)).softmax(dim=1)
            for _ in range(steps):
                reached = transitions @ reached
    return (keys + reached) / 2


def contrast(queries: Tensor, keys: Tensor, aims: Tensor, temperature: float) -> Tensor:
    """−mean_ij T_ij log softmax(q kᵀ / τ)_ij. T's rows sum to 1, so `aims` = T keys is enough."""
    queries = normalize(queries.float()) / temperature
    normalisers = (queries @ keys.T).float().logsumexp(dim=1)
    return (normalisers - (queries * aims).sum(dim=1)).mean() / len(keys)
