"""Reliability-aware contrastive deep multi-view clustering."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Annotated

import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn.functional import kl_div, normalize

from imcbench import Array, presence
from imcbench_plugins.methods import divide
from imcbench_plugins.methods.shared.batches import squared_errors
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.networks import Linear, dropout_layers, in_chunks
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import Above, AtLeast, Below, Count, Positive
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer

CLUSTER_TEMPERATURE = 0.5
FLOOR = 1e-12


@dataclass(eq=False, repr=False, kw_only=True)
class RACDMVC(CountReducer, NeuralClusterer):
    """RAC-DMVC (Dong, Liu, Zhou, Zheng, Xu and Zhu, AAAI 2026): contrast weighted by reliability.

    It has DIVIDE's networks, and trains on the complete pairs. Each view's code reconstructs the
    other view. In the contrast within and across the views, close samples count as positives, and
    less as negatives. Each view's cluster shares are drawn to those of both views' joined codes.
    A missing code is filled by attention to other samples, and k-means runs on both, decoded.

    Written from the authors' code, without the paper.

    Departures from that code:
    - The settings are those for Scene-15, for all data. The last epoch counts, not the best.
    - It reconstructs the rows as given. Under noise, that code reconstructs the clean ones.
    - Each epoch draws new batches. That code repeats the first epoch's, so it never trains on the
      pairs of the dropped batch.
    - Attention covers all samples, not chunks of 1,024 in the order of the file. The last k-means
      has 10 starts.
    - The encoders get standardised features, unless `scaling` is `none`, as under preset `paper`.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.

    Args:
        momentum: the share of a target encoder that each step keeps.
        temperature: of the contrast.
        bandwidth: of the Gaussian kernel between unit codes, in the weights and in the attention.
        warmup: the share of training with a rising learning rate, plain contrast and no clusters.
        keep_centres: start each epoch's k-means from the last centres, as preset `fast` does.
        scaling: of the encoders' input. What is reconstructed is always standardised.

    Other arguments and attributes are `NeuralClusterer`'s. An epoch drops its last, short batch
    unless `even_batches` is set.
    """

    drops_last_batch_in = ("training",)

    epochs: int = 100
    batch_size: int = 1024
    learning_rate: float = 2e-3
    hidden_size: Count = 1024
    latent_size: Count = 128
    momentum: Annotated[float, AtLeast(0), Below(1)] = 0.98
    temperature: Positive = 0.5
    bandwidth: Positive = 0.07
    warmup: Annotated[float, Above(0), Below(1)] = 0.2
    keep_centres: bool = False
    scaling: Scaling = "standard"

    def _learn(self, views: list[Array]) -> None:
        paired = complete_pairs(views, max(self.n_clusters, 2))
        inputs = [x[paired] for x in self._scaled(views, self.scaling)]
        aims = [x[paired] for x in self._scaled(views, "standard")]
        dims = [view.shape[1] for view in views]
        self.model_: Model = Model(dims, self.n_clusters, self.hidden_size, self.latent_size)
        model = self.model_.to(self.device_)
        trained = [p for p in model.parameters() if p.requires_grad]
        optimiser = adam(trained, self.learning_rate, betas=(0.9, 0.99))
        [training] = self._plan(views, training=(self.epochs, len(inputs[0])))
        steps = count(1)
        batches: list[Tensor] = []  # of this epoch, so far
        centres: Tensor | None = None

        def keys(rows: Tensor, progress: float) -> list[Tensor]:
            return [f(x[rows]).float() for f, x in zip(model.targets, inputs, strict=True)]

        def losses(rows: Tensor, progress: float) -> Losses:
            batch, targets = [x[rows] for x in inputs], [x[rows] for x in aims]
            own = keys(rows, progress)
            return model.terms(batch, targets, own, centres, self.temperature, self.bandwidth)

        def step(rows: Tensor, progress: float) -> Losses:
            nonlocal centres
            done = next(steps) / training.steps
            optimiser.param_groups[0]["lr"] = self.learning_rate * min(done / self.warmup, 1)
            parts = self._descend(optimiser, losses, rows, progress)
            model.follow(self.momentum)
            batches.append(rows)
            if len(batches) == len(training.sizes):
                # This pass also moves BatchNorm's statistics, so it is made in every epoch.
                joined = torch.cat(keys(torch.cat(batches), progress), dim=1)
                batches.clear()
                if self.warmup <= done < 1:
                    centres = self._centres(normalize(joined), centres)
            return parts

        self._repeat(views, training, step, forward=keys)

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        sizes = super()._batch_sizes(phase, n_rows)
        return sizes if sum(sizes) >= self.n_clusters else [n_rows]

    def _centres(self, points: Tensor, last: Tensor | None) -> Tensor:
        rows = points.cpu().numpy()
        if self.keep_centres and last is not None:
            found = KMeans(self.n_clusters, init=last.cpu().numpy(), max_iter=3).fit(rows)
        else:
            found = kmeans(rows, self.n_clusters, self.random_state)
        return self._tensor(found.cluster_centers_)

    def _embed(self, views: list[Array]) -> Array:
        decoders, present = self.model_.decoders, (self._tensor(presence(views)) > 0).T
        own = list(map(in_chunks, self.model_.targets, self._scaled(views, self.scaling)))
        halves = []
        for v, w in (0, 1), (1, 0):
            code, queries = own[v].clone(), in_chunks(decoders[w], own[w])
            code[~present[v]] = sum(
                in_chunks(partial(attend, donors, self.bandwidth), queries[~present[v]]) / 2
                for donors in (queries[present[w]], own[v][present[v]])
            )
            halves.append(normalize(in_chunks(decoders[v], code)))
        return normalize(torch.cat(halves, dim=1)).cpu().numpy()


class Model(divide.Model):
    """DIVIDE's networks and, per view, a decoder to its features and K learnt centres."""

    def __init__(self, dims: Sequence[int], n_clusters: int, hidden: int, latent: int) -> None:
        super().__init__(dims, hidden, latent)
        self.reconstructors = nn.ModuleList(
            nn.Sequential(
                *dropout_layers([latent, *[hidden] * 3], divide.DROPOUT), Linear(hidden, dim)
            )
            for dim in dims
        )
        self.centres = nn.Parameter(torch.randn(2, n_clusters, latent))

    def terms(
        self,
        batch: Sequence[Tensor],
        aims: Sequence[Tensor],
        keys: Sequence[Tensor],
        centres: Tensor | None,
        temperature: float,
        bandwidth: float,
    ) -> Losses:
        """The losses, each a mean over the views. During the warm-up there are no `centres`."""
        codes = [f(x) for f, x in zip(self.encoders, batch, strict=True)]
        outputs = [g(z) for g, z in zip(self.reconstructors, codes[::-1], strict=True)]
        z = normalize(torch.stack(codes).float(), dim=2)
        p = normalize(torch.stack([self.decoders[v](codes[v]) for v in (0, 1)]).float(), dim=2)
        k = normalize(torch.stack(list(keys)), dim=2)
        with torch.autocast(z.device.type, enabled=False):
            within = across = torch.eye(z.shape[1], device=z.device)
            if centres is not None:
                within, across = reliability(k, k, bandwidth), reliability(p, k.flip(0), bandwidth)
            parts = {
                "reconstruction": squared_errors([y.float() for y in outputs], aims) / 2,
                "within": contrast(z, k, within, temperature),
                "across": contrast(p, k.flip(0), across, temperature),
            }
            if centres is not None:
                shared = _log_shares(normalize(torch.cat(list(keys), dim=1)), centres)
                own = _log_shares(p, self.centres)
                divergences = kl_div(own, shared.expand_as(own), reduction="none", log_target=True)
                parts["distillation"] = divergences.sum(dim=2).mean()
        return with_total(parts)


@torch.no_grad()
def reliability(first: Tensor, second: Tensor, bandwidth: float) -> Tensor:
    """W: a Gaussian kernel between unit rows, with 1 on the diagonal, in rows that sum to 1."""
    logits = (first @ second.mT - 1) * (2 / bandwidth)
    logits.diagonal(dim1=-2, dim2=-1).zero_()
    return logits.softmax(dim=-1)


def contrast(queries: Tensor, keys: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """mean_i (−Σ_j W_ij s_ij + ln Σ_j (1 − W_ij) exp s_ij), for s = cosines / τ of unit rows."""
    scores = queries @ keys.mT / temperature
    negatives = (scores + (1 - weights).clamp_min(FLOOR).log()).logsumexp(dim=-1)
    return (negatives - (weights * scores).sum(dim=-1)).mean()


def attend(donors: Tensor, bandwidth: float, queries: Tensor) -> Tensor:
    """The donors' mean for each query, under a Gaussian kernel between unit rows."""
    return (normalize(queries) @ normalize(donors).T * (2 / bandwidth)).softmax(dim=1) @ donors


def _log_shares(unit_rows: Tensor, centres: Tensor) -> Tensor:
    return (unit_rows @ normalize(centres, dim=-1).mT / CLUSTER_TEMPERATURE).log_softmax(dim=-1)
