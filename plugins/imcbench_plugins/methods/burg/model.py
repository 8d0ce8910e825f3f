"""BURG's networks and losses. Codes are views × samples × D, and `has` is views × samples × 1."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.methods.shared.networks import Linear, relu_layers

COUPLINGS, COUPLING_LAYERS = 4, 5
FLOOR = 1e-10


class Flow(nn.Module):
    """An invertible map from a view's codes to a Gaussian: affine couplings, and a scale."""

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.couplings = nn.ModuleList(
            relu_layers([size // 2, *[hidden] * COUPLING_LAYERS, size]) for _ in range(COUPLINGS)
        )
        self.log_scale = nn.Parameter(torch.zeros(size))

    def forward(self, codes: Tensor) -> Tensor:
        changed, kept = codes.chunk(2, dim=1)
        for coupling in self.couplings:
            stretch, shift = coupling(kept).float().chunk(2, dim=1)
            changed, kept = kept, changed * stretch.tanh().exp() + shift
        return torch.cat([changed, kept], dim=1) * self.log_scale.exp()

    def inverse(self, points: Tensor) -> Tensor:
        kept, changed = (points / self.log_scale.exp()).chunk(2, dim=1)
        for coupling in reversed(self.couplings):
            stretch, shift = coupling(kept).float().chunk(2, dim=1)
            kept, changed = (changed - shift) / stretch.tanh().exp(), kept
        return torch.cat([kept, changed], dim=1)

    def surprise(self, points: Tensor) -> Tensor:
        """The mean ℓ of the codes that gave these points. The couplings' stretch is left out."""
        return points.square().sum(dim=1).mean() / 2 - self.log_scale.sum()


class Model(nn.Module):
    """An encoder, a decoder and a flow per view."""

    def __init__(self, dims: Sequence[int], hidden: int, latent: int, flow: int) -> None:
        super().__init__()
        middle = [hidden, hidden, math.ceil(0.6 * hidden)]
        self.encoders = nn.ModuleList(
            nn.Sequential(
                relu_layers([dim, *middle]),
                nn.ReLU(),
                Linear(middle[-1], latent, bias=False),
                nn.BatchNorm1d(latent, track_running_stats=False),
            )
            for dim in dims
        )
        self.decoders = nn.ModuleList(relu_layers([latent, *middle[::-1], dim]) for dim in dims)
        self.flows = [Flow(latent, flow) for _ in dims]
        self.all_flows = nn.ModuleList(self.flows)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The codes, which are 0 where a view is missing, and `has`."""
        found = batch.spread(batch.through(self.encoders, batch.rows))
        codes, has = (x.new_zeros(len(self.flows), *x.shape[1:]) for x in (found, batch.present))
        codes[batch.views], has[batch.views] = found, batch.present
        return codes, has

    def reconstruction(self, batch: Batch) -> Tensor:
        """R: each view from its own code and from the mean code. A missing row's error is 0."""
        codes = batch.through(self.encoders, batch.rows)
        both = [torch.cat(z) for z in zip(codes, batch.observed(batch.mean(codes)), strict=True)]
        errors = [
            (y - x.repeat(2, 1)).square().mean(dim=1).sum()
            for y, x in zip(batch.through(self.decoders, both), batch.rows, strict=True)
        ]
        return torch.stack(errors).sum() / batch.present.shape[1]

    def density(self, batch: Batch) -> Tensor:
        """The mean over the views of ℓ, divided by their numbers of rows."""
        with torch.no_grad():
            codes = batch.through(self.encoders, batch.rows)
        flows = [self.flows[v] for v in batch.views]
        terms = [f.surprise(f(z.float())) / len(z) for f, z in zip(flows, codes, strict=True)]
        return torch.stack(terms).mean()

    def transfer(self, codes: Tensor) -> Tensor:
        """T, on samples that have all views: each view's recovery from the others, and their ℓ."""
        points = torch.stack([flow(z) for flow, z in zip(self.flows, codes, strict=True)])
        surprises = torch.stack([f.surprise(p) for f, p in zip(self.flows, points, strict=True)])
        others = (points.sum(dim=0) - points) / math.sqrt(len(codes) - 1)
        recovered = torch.stack([f.inverse(p) for f, p in zip(self.flows, others, strict=True)])
        return (len(codes) - 1) * surprises.mean() + mse_loss(recovered, codes)

    def completed(self, codes: Tensor, has: Tensor, sources: Tensor) -> Tensor:
        """The codes, with each missing one recovered from the views that `sources` marks."""
        points = torch.stack([flow(z) for flow, z in zip(self.flows, codes, strict=True)])
        shared = (sources * points).sum(dim=0) / sources.sum(dim=0).clamp_min(1).sqrt()
        return torch.where(has > 0, codes, torch.stack([f.inverse(shared) for f in self.flows]))


def neighbour_loss(codes: Tensor, has: Tensor) -> Tensor:
    """N: from each recovered code to that of the nearest sample that has the view."""
    with torch.no_grad():
        distances = torch.cdist(codes, codes).masked_fill((has * has.mT) == 0, math.inf).amin(dim=0)
        closest, donors = distances.masked_fill(has.mT == 0, math.inf).min(dim=2)
        counted = (has[..., 0] == 0) & closest.isfinite()
    apart = (codes - codes.gather(1, donors[..., None].expand_as(codes))).norm(dim=2)
    means = (counted * apart).sum(dim=1) / counted.sum(dim=1).clamp_min(1)
    return means.sum() / counted.any(dim=1).sum().clamp_min(1)


def prototype_loss(codes: Tensor, has: Tensor, centres: Tensor) -> Tensor:
    """P: every view should be sure of the prototype that the observed views prefer."""
    shares = (-torch.cdist(codes, centres[None])).softmax(dim=2)
    logs, preferred = (shares + FLOOR).log(), (has * shares).sum(dim=0).argmax(dim=1)
    chosen = logs.gather(2, preferred[None, :, None].expand(len(codes), -1, 1))
    return -chosen.mean() - (shares * logs).sum(dim=2).mean()
