"""Deep variational incomplete multi-view clustering."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, softplus

from imcbench import Array, presence
from imcbench_plugins.methods.shared.batches import Batch, autoencoding
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.networks import in_chunks, relu_layers, stacked_widths
from imcbench_plugins.methods.shared.observed import checked_presence
from imcbench_plugins.methods.shared.parameters import Count, NonNegative, Positive
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.training import HeadClusterer, adam

FLOOR = 1e-6  # of every variance, and of the mixture's weights
DECAY, DECAY_EPOCHS = 0.9, 10
MAX_GRADIENT_NORM = 10


@dataclass(eq=False, repr=False, kw_only=True)
class DVIMC(HeadClusterer):
    """DVIMC (Xu, Wen, Liu, Hu, Liu, Fei and Wang, AAAI 2024): a variational autoencoder.

    A sample's posterior is the product of its observed views' Gaussians, so nothing is imputed. The
    prior is a mixture of K Gaussians, whose most likely component is the label. The autoencoders
    are pretrained alone, and k-means on their codes starts the mixture.

    Departures from the paper:
    - It follows the authors' code, with one setting for all data and no seed set per dataset.
    - Features are standardised on observed values. Gaps inside a view get column means.
    - The views are pretrained side by side, the shorter ones padded with random repeats.
    - With fewer than K complete samples, k-means starts from every sample's mean code.
    - Variances and mixture weights are floored, where their code can give NaN.
    - Responsibilities are a log-softmax. Their code adds 1e-10 to each density, so a far sample
      belongs to all components alike, and ends in cluster 0.
    - When `max_steps` shortens training, the learning rates decay as much faster.
    - If the mixture leaves a cluster empty, k-means on the codes gives the labels, unless
      `allow_empty` is on, as under preset `paper`. It can collapse while the codes are good.

    Args:
        hidden_size: the layers are 1, 1 and 4 times as wide.
        pretraining_epochs, pretraining_rate: of the autoencoders alone.
        prior_rate: the learning rate of the mixture.
        coherence_weight: α, the weight that ties each view's posterior to the joint one.
        likelihood: `gaussian`, or `bernoulli` for images, whose `scaling` must be into [0, 1].

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 300
    batch_size: int = 256
    learning_rate: float = 5e-4
    pretraining_epochs: Count = 200
    pretraining_rate: Positive = 1e-3
    prior_rate: Positive = 0.05
    hidden_size: Count = 500
    latent_size: Count = 10
    coherence_weight: NonNegative = 10.0
    likelihood: Literal["gaussian", "bernoulli"] = "gaussian"
    scaling: Scaling = "standard"

    def _learn(self, views: list[Array]) -> None:
        present, inputs = checked_presence(views, 2), self._inputs(views)
        dims = [view.shape[1] for view in views]
        self.model_: Model = Model(dims, self.n_clusters, self.hidden_size, self.latent_size)
        model = self.model_.to(self.device_)
        pretraining, training = self._plan(
            views,
            pretraining=(self.pretraining_epochs, present.sum(axis=0).max()),
            training=(self.epochs, len(present)),
        )
        autoencoders = list(map(nn.Sequential, model.means(), model.decoders))
        alone = autoencoding(autoencoders, inputs, present)
        self._train(views, pretraining, adam(model.parameters(), self.pretraining_rate), alone)
        self._start_mixture(inputs, present)

        rates = self.learning_rate, self.prior_rate
        networks = [*model.encoders.parameters(), *model.decoders.parameters()]
        optimiser = adam([{"params": networks}, {"params": model.prior.parameters()}], rates[0])

        def step(rows: Tensor, progress: float) -> Losses:
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * DECAY ** (round(progress * self.epochs) // DECAY_EPOCHS)
            with self._autocast():
                parts = model.losses(Batch(inputs, present, rows), self.likelihood)
            parts = with_total(parts, coherence=self.coherence_weight)
            optimiser.zero_grad()
            parts["total"].backward()
            nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM, foreach=True)
            optimiser.step()
            model.prior.make_valid()
            return parts

        self._repeat(views, training, step)

    @torch.no_grad()
    def _start_mixture(self, inputs: list[Tensor], present: Array) -> None:
        complete = np.flatnonzero(present.all(axis=1))
        samples = torch.from_numpy(complete) if len(complete) >= self.n_clusters else None
        batch = Batch(inputs, present, samples)
        codes = batch.mean(batch.encoded(self.model_.means())).cpu().numpy()
        centres = kmeans(codes, self.n_clusters, self.random_state).cluster_centers_
        self.model_.prior.means.copy_(self._tensor(centres))

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        batch = Batch(self._inputs(views), presence(views))
        mean, _ = product(*gaussians(batch, batch.encoded(self.model_.encoders)), batch.present)
        return mean, in_chunks(self.model_.prior.log_responsibilities, mean)

    def _inputs(self, views: list[Array]) -> list[Tensor]:
        inputs = self._scaled(views, self.scaling)
        if self.likelihood == "bernoulli" and any(x.min() < 0 or x.max() > 1 for x in inputs):
            self._refuse("scaling", "into [0, 1] under the Bernoulli likelihood")
        return inputs


class Mixture(nn.Module):
    """The prior: K diagonal Gaussians. Its weights and variances are raw parameters."""

    def __init__(self, n_clusters: int, latent: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.full([n_clusters], 1 / n_clusters))
        self.means = nn.Parameter(torch.zeros(n_clusters, latent))
        self.variances = nn.Parameter(torch.ones(n_clusters, latent))

    @torch.no_grad()
    def make_valid(self) -> None:
        self.variances.clamp_min_(FLOOR)
        self.weights.clamp_min_(FLOOR).div_(self.weights.sum())

    def log_responsibilities(self, codes: Tensor) -> Tensor:
        """ln γ: samples × components."""
        deviations = (codes[:, None] - self.means).square() / self.variances
        densities = -(deviations.sum(dim=2) + self.variances.log().sum(dim=1)) / 2
        return (self.weights.log() + densities).log_softmax(dim=1)

    def loss(self, mean: Tensor, variance: Tensor, drawn: Tensor) -> Tensor:
        """The divergence of each posterior from the mixture, with γ taken at the `drawn` codes."""
        logs = self.log_responsibilities(drawn)
        apart = divergence(mean[:, None], variance[:, None], self.means, self.variances)
        return (logs.exp() * (apart + logs - self.weights.log())).sum(dim=1).mean()


class Model(nn.Module):
    """Per view, an encoder to a mean and a raw variance, side by side, and a decoder."""

    def __init__(self, dims: Sequence[int], n_clusters: int, hidden: int, latent: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(
            relu_layers(stacked_widths(dim, hidden, 2 * latent)) for dim in dims
        )
        self.decoders = nn.ModuleList(
            relu_layers(stacked_widths(dim, hidden, latent)[::-1]) for dim in dims
        )
        self.prior = Mixture(n_clusters, latent)

    def means(self) -> list[nn.Module]:
        """The encoders, with only their means as output."""
        return [nn.Sequential(encoder, _FirstHalf()) for encoder in self.encoders]

    def losses(self, batch: Batch, likelihood: str) -> Losses:
        """rec, mix and coh, each a mean over the samples."""
        means, variances = gaussians(batch, batch.through(self.encoders, batch.rows))
        mean, variance = product(means, variances, batch.present)
        first, second = mean + variance.sqrt() * torch.randn(2, *mean.shape, device=mean.device)
        error = mse_loss if likelihood == "gaussian" else binary_cross_entropy_with_logits
        outputs = batch.through(self.decoders, batch.observed(first))
        errors = [error(y, x, reduction="sum") for y, x in zip(outputs, batch.rows, strict=True)]
        shares = batch.present[..., 0] / batch.present[..., 0].sum(dim=0)
        return {
            "reconstruction": torch.stack(errors).sum() / len(mean),
            "mixture": self.prior.loss(mean, variance, second),
            "coherence": (shares * divergence(mean, variance, means, variances)).sum(dim=0).mean(),
        }


class _FirstHalf(nn.Module):
    def forward(self, rows: Tensor) -> Tensor:
        return rows.chunk(2, dim=1)[0]


def gaussians(batch: Batch, encoded: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Each view's means and variances, as views × samples × D."""
    means, raw = batch.spread(encoded).chunk(2, dim=2)
    return means, softplus(raw).clamp_min(FLOOR)


def product(means: Tensor, variances: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the variance of the product of each sample's observed Gaussians."""
    precisions = present / variances
    variance = 1 / precisions.sum(dim=0)
    return variance * (precisions * means).sum(dim=0), variance


def divergence(mean: Tensor, variance: Tensor, other: Tensor, other_variance: Tensor) -> Tensor:
    """KL between diagonal Gaussians, which lie along the last dimension."""
    spread = (variance + (mean - other).square()) / other_variance
    return (other_variance.log() - variance.log() + spread - 1).sum(dim=-1) / 2
