"""Robust multi-view clustering with incomplete information."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pairwise_distance

from imcbench import Array, presence
from imcbench_plugins.methods.shared.batches import squared_errors
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.neighbours import nearest
from imcbench_plugins.methods.shared.networks import Linear, dropout_layers, in_chunks
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.schedule import Phase
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer

DROPOUT = 0.2


@dataclass(eq=False, repr=False, kw_only=True)
class SURE(CountReducer, NeuralClusterer):
    """SURE (Yang, Li, Hu, Bai, Lv and Peng, TPAMI 2023): contrast that forgives false negatives.

    Two encoders pull the views of one sample together, and push random pairs beyond a margin. Once
    these are that far apart on average, a second stage pulls the closest of them together instead,
    as they probably share a class. It trains on the complete pairs. A missing code is the mean of
    the codes nearest to the other view's, and k-means runs on both.

    Departures from the paper:
    - It follows the authors' code for missing views. Shuffled views are not paired anew.
    - Features are scaled to [0, 1] for all data. The authors leave some datasets as stored.
    - Neighbours are sought among all samples, where their code searches random chunks of 1,024.
    - An epoch's mean distance is the mean of its batches' means, where their code pools the pairs.
    - Negatives and batches are capped by the number of complete pairs.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.

    Args:
        n_negatives: random partners for each complete sample, drawn once. An epoch takes all pairs.
        reconstruction_weight: λ.
        switch_at: t. Stage 2 starts once the negatives' mean distance is t times the margin.
        n_neighbours: whose codes are averaged for a missing one.

    Attributes:
        diagnostics_: the `margin`, and the `stage_1_epochs` before the switch. If those are all the
            epochs, the loss stayed a plain margin loss.

    Other arguments and attributes are `NeuralClusterer`'s. An epoch drops its last, short batch
    unless `even_batches` is set.
    """

    drops_last_batch_in = ("training",)

    epochs: int = 80
    batch_size: int = 1024
    learning_rate: float = 1e-3
    hidden_size: Count = 1024
    latent_size: Count = 10
    n_negatives: Count = 30
    reconstruction_weight: NonNegative = 0.5
    switch_at: NonNegative = 1.0
    n_neighbours: Count = 3
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        paired = complete_pairs(views, 2)
        inputs = [x[paired] for x in self._scaled(views, self.scaling)]
        dims = [view.shape[1] for view in views]
        self.model_: Model = Model(dims, self.hidden_size, self.latent_size).to(self.device_)
        pairs = Pairs(inputs, self.n_negatives)
        [training] = self._plan(views, training=(self.epochs, len(pairs.positive)))
        margin, forgiving = self._margin(pairs, training), False
        self.diagnostics_ = {"margin": margin, "stage_1_epochs": 0}

        def choose_stage(last_means: Losses) -> None:
            nonlocal forgiving
            if last_means and not forgiving:
                forgiving = bool(last_means["negative_distance"] >= self.switch_at * margin)
            self.diagnostics_["stage_1_epochs"] += not forgiving

        def losses(rows: Tensor, progress: float) -> Losses:
            batch, positive = pairs[rows]
            codes = self.model_.encode(batch)
            distances = pairwise_distance(*codes)
            parts = {
                "contrastive": contrastive_loss(distances, positive, margin, forgiving),
                "reconstruction": squared_errors(self.model_.decode(codes), batch),
            }
            parts = with_total(parts, reconstruction=self.reconstruction_weight)
            return {**parts, "negative_distance": _mean_where(distances, ~positive)}

        step = partial(self._descend, adam(self.model_.parameters(), self.learning_rate), losses)
        self._repeat(views, training, step, choose_stage, forward=losses)

    @torch.no_grad()
    def _margin(self, pairs: "Pairs", training: Phase) -> int:
        """The mean distance of the positive pairs plus that of the negative, before training."""
        rows = training.batches()
        distances = torch.cat([pairwise_distance(*self.model_.encode(pairs[r][0])) for r in rows])
        positive = pairs.positive[torch.cat(rows)]
        means = _mean_where(distances, positive) + _mean_where(distances, ~positive)
        return max(1, round(means.item()))

    def _embed(self, views: list[Array]) -> Array:
        encoded = map(in_chunks, self.model_.encoders, self._scaled(views, self.scaling))
        codes, present = [code.cpu().numpy() for code in encoded], presence(views)
        for v, seen in enumerate(present.T):
            if not seen.all():
                donors = codes[v][seen]
                neighbours, _ = nearest(donors, self.n_neighbours, codes[1 - v][~seen])
                codes[v][~seen] = donors[neighbours].mean(axis=1)
        return np.hstack(codes)


class Pairs:
    """Each complete sample's first view, with its own second view and with those of random others.

    The others are drawn without replacement, and may include the sample itself.
    """

    def __init__(self, inputs: Sequence[Tensor], n_negatives: int) -> None:
        count, rng = len(inputs[0]), np.random.default_rng(int(torch.randint(2**62, ())))
        others = [rng.choice(count, min(n_negatives, count), replace=False) for _ in range(count)]
        partners = torch.as_tensor(np.column_stack([np.arange(count), np.array(others)]))
        own, place = torch.from_numpy(np.indices(partners.shape)).flatten(1)
        self.inputs, self.samples = inputs, (own, partners.flatten())
        self.positive = (place == 0).to(inputs[0].device)

    def __getitem__(self, rows: Tensor) -> tuple[list[Tensor], Tensor]:
        sides = [x[samples[rows]] for x, samples in zip(self.inputs, self.samples, strict=True)]
        return sides, self.positive[rows]


class Model(nn.Module):
    """An encoder per view, with codes from 0 up, and a decoder per view that reads both codes."""

    def __init__(self, dims: Sequence[int], hidden: int, latent: int) -> None:
        super().__init__()

        def decoder(dim: int) -> nn.Sequential:
            layers: list[nn.Module] = []
            for inputs in 2 * latent, hidden, hidden:
                layers += [Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Dropout(DROPOUT)]
            return nn.Sequential(*layers, Linear(hidden, dim))

        self.encoders = nn.ModuleList(
            nn.Sequential(*dropout_layers([dim, *[hidden] * 3, latent], DROPOUT)) for dim in dims
        )
        self.decoders = nn.ModuleList(map(decoder, dims))

    def encode(self, batch: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        return self.encoders[0](batch[0]).float(), self.encoders[1](batch[1]).float()

    def decode(self, codes: tuple[Tensor, Tensor]) -> list[Tensor]:
        both = torch.cat(codes, dim=1)
        return [g(both) for g in self.decoders]


def contrastive_loss(distances: Tensor, positive: Tensor, margin: int, forgiving: bool) -> Tensor:
    """Half the mean of d² for positives and of max(m − d, 0)² for negatives, in stage 2 × d / m."""
    negative = (margin - distances).relu().square()
    if forgiving:
        negative = negative * distances / margin
    return torch.where(positive, distances.square(), negative).mean() / 2


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values.detach() * chosen).sum() / chosen.sum().clamp_min(1)
