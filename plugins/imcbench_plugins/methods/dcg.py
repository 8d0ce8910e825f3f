"""Incomplete multi-view clustering via diffusion contrastive generation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, mse_loss, normalize

from imcbench import Array, presence
from imcbench_plugins.methods.completer.model import FLOOR, Coder, contrastive_loss
from imcbench_plugins.methods.shared.batches import squared_errors
from imcbench_plugins.methods.shared.losses import Losses, cluster_contrast, imbalance, with_total
from imcbench_plugins.methods.shared.networks import (
    Linear,
    in_chunks,
    normalised_layers,
    relu_layers,
)
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.training import HeadClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer

NOISE_STEPS, FIRST_NOISE, LAST_NOISE = 100, 1e-4, 0.02  # T, and β at both ends
TIME_FREQUENCIES = 64
ATTENTION_TEMPERATURE, CLUSTER_TEMPERATURE = 10, 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class DCG(CountReducer, HeadClusterer):
    """DCG (Zhang, Lin, Yan, Yao, Wan, Li, Zhang, Ke and Xu, AAAI 2025): codes made by diffusion.

    Each of two views has COMPLETER's autoencoder, and a network that learns to remove noise from
    its codes. A denoised code is contrasted with the other view's. Attention fuses the two codes,
    which share information with the result, and one cluster head serves all three. A missing code
    is the other view's, denoised. The head on the fused code gives the label.

    Written from the authors' code, without the paper. **Its reverse diffusion never feeds a step's
    output back**, so only the last step counts, and that moves a code by a hundredth of the
    predicted noise. Ours takes that one step.

    Departures from that code:
    - The settings are those for LandUse-21, for all data. That code has a seed for each dataset,
      and other layers for CUB. The last epoch counts, not the best.
    - Features are scaled to [0, 1], unless `scaling` is `none`, as under preset `paper`.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - With `max_steps`, the encoders' BatchNorm statistics are measured afresh before the labels
      are read. The attention and the head take those of the rows at hand, as in that code.
    - If the head leaves a cluster empty, k-means on the fused codes gives the labels, unless
      `allow_empty` is on, as under preset `paper`.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.

    Args:
        denoiser_size: its layers are 4, 1, 1 and 4 times as wide.
        alpha: the weight of the entropies beside the mutual information, as in `Completer`.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 201
    batch_size: int = 256
    learning_rate: float = 1e-4
    hidden_size: Count = 1024
    latent_size: Count = 128
    denoiser_size: Count = 500
    alpha: NonNegative = 9.0
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        complete_pairs(views, 2)
        inputs, present = self._scaled(views, self.scaling), torch.from_numpy(presence(views))
        sizes = self.hidden_size, self.latent_size, self.denoiser_size
        self.model_: Model = Model([x.shape[1] for x in inputs], self.n_clusters, *sizes)
        model = self.model_.to(self.device_)

        def losses(rows: Tensor, progress: float) -> Losses:
            both = rows[present[rows].all(dim=1)]
            if len(both) < 2:  # BatchNorm needs two
                return {"total": inputs[0].new_zeros((), requires_grad=True)}
            observed = [x[rows[has]] for x, has in zip(inputs, present[rows].T, strict=True)]
            parts = {"diffusion": model.diffusion_loss(observed)}
            return with_total(parts | model.losses([x[both] for x in inputs], self.alpha))

        [training] = self._plan(views, training=(self.epochs, len(present)))
        self._train(views, training, adam(model.parameters(), self.learning_rate), losses)

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        model, present = self.model_, self._tensor(presence(views)) > 0
        own = list(map(in_chunks, model.encoders, self._scaled(views, self.scaling)))
        made = list(map(in_chunks, [each.last_step for each in model.denoisers], own[::-1]))
        fused = model.fuse([torch.where(present[:, [v]], own[v], made[v]) for v in (0, 1)])
        return fused, model.memberships(fused)


class Denoiser(nn.Module):
    """Predicts the noise in a code, given the step of the diffusion."""

    def __init__(self, latent: int, size: int) -> None:
        super().__init__()
        middle = [4 * size, size, size, 4 * size]
        self.layers = relu_layers([latent + 2 * TIME_FREQUENCIES, *middle, latent])

    def forward(self, codes: Tensor, steps: Tensor) -> Tensor:
        angles = steps[:, None] * torch.logspace(0, -4, TIME_FREQUENCIES, device=codes.device)
        return self.layers(torch.cat([codes, angles.sin(), angles.cos()], dim=1)).float()

    def loss(self, codes: Tensor) -> Tensor:
        """The squared error of the predicted noise, at a random step for each row."""
        noise = torch.randn_like(codes)
        steps = torch.randint(NOISE_STEPS, [len(codes)], device=codes.device)
        rates = torch.linspace(FIRST_NOISE, LAST_NOISE, NOISE_STEPS, device=codes.device)
        kept = (1 - rates).cumprod(dim=0)[steps, None]
        return mse_loss(self(kept.sqrt() * codes + (1 - kept).sqrt() * noise, steps), noise)

    def last_step(self, codes: Tensor) -> Tensor:
        """The reverse diffusion's step at t = 0. No gradient reaches this network."""
        with torch.no_grad():
            noise = self(codes, codes.new_zeros(len(codes)))
        return (codes - math.sqrt(FIRST_NOISE) * noise) / math.sqrt(1 - FIRST_NOISE)


class Model(nn.Module):
    """An autoencoder and a denoiser per view, the attention, and the cluster head."""

    def __init__(
        self, dims: Sequence[int], n_clusters: int, hidden: int, latent: int, denoiser: int
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(Coder([dim, *[hidden] * 3, latent]) for dim in dims)
        self.decoders = nn.ModuleList(
            nn.Sequential(*normalised_layers([latent, *[hidden] * 3, dim])) for dim in dims
        )
        self.denoisers = [Denoiser(latent, denoiser) for _ in dims]
        self._registered = nn.ModuleList(self.denoisers)
        wide = 2 * latent
        self.attention = nn.Sequential(*_block(wide), *_block(wide), Linear(wide, 2))
        self.head = nn.Sequential(*_block(latent), Linear(latent, n_clusters))

    def fuse(self, codes: Sequence[Tensor]) -> Tensor:
        scores = self.attention(torch.cat(list(codes), dim=1)).float().sigmoid()
        shares = (scores / ATTENTION_TEMPERATURE).softmax(dim=1)
        return shares[:, :1] * codes[0] + shares[:, 1:] * codes[1]

    def memberships(self, codes: Tensor) -> Tensor:
        return self.head(codes).float().softmax(dim=1)

    def diffusion_loss(self, observed: Sequence[Tensor]) -> Tensor:
        """On each view's observed rows."""
        first, second = (self.denoisers[v].loss(self.encoders[v](observed[v])) for v in (0, 1))
        return first + second

    def losses(self, pairs: Sequence[Tensor], alpha: float) -> Losses:
        """The losses on the samples that have both views."""
        codes = [f(x) for f, x in zip(self.encoders, pairs, strict=True)]
        outputs = [g(z) for g, z in zip(self.decoders, codes, strict=True)]
        denoised = [f.last_step(z) for f, z in zip(self.denoisers, codes, strict=True)]
        fused = self.fuse(codes)
        own, joint = torch.stack(list(map(self.memberships, codes))), self.memberships(fused)
        aims = normalize(own.amax(dim=0).maximum(joint).detach().square(), p=1, dim=1)
        return {
            "reconstruction": squared_errors(outputs, pairs),
            "generation": contrast(denoised[0], codes[1]) + contrast(denoised[1], codes[0]),
            "information": torch.stack([contrastive_loss(fused, z, alpha) for z in codes]).sum(),
            "clusters": cluster_contrast(own, CLUSTER_TEMPERATURE) + imbalance(own).sum(),
            "confidence": kl_div(joint.clamp_min(FLOOR).log(), aims, reduction="batchmean"),
        }


def contrast(first: Tensor, second: Tensor) -> Tensor:
    """NT-Xent on plain dot products, where row i of each is the other's positive."""
    rows = torch.cat([first, second])
    own = torch.eye(len(rows), dtype=torch.bool, device=rows.device)
    partners = torch.arange(len(rows), device=rows.device).roll(len(first))
    return cross_entropy((rows @ rows.T).float().masked_fill(own, -math.inf), partners)


def _block(width: int) -> list[nn.Module]:
    norm = nn.BatchNorm1d(width, track_running_stats=False)
    return [Linear(width, width, bias=False), norm, nn.ReLU(inplace=True)]
