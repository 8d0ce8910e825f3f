"""COMPLETER's networks and losses."""

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.networks import Linear, in_chunks, normalised_layers

FLOOR = 2.2e-16

# For each pair of views, the weights of its contrastive loss and of its predictions.
PairWeights = dict[tuple[int, int], tuple[float, float]]


def contrastive_loss(first: Tensor, second: Tensor, alpha: float) -> Tensor:
    """−(I(Z1, Z2) + α (H(Z1) + H(Z2))) under the symmetrised joint distribution of two codes."""
    with torch.autocast(first.device.type, enabled=False):
        joint = first.T @ second
        joint = joint + joint.T
        joint = joint / joint.sum()
        log_marginal = joint.sum(dim=1).clamp_min(FLOOR).log()
        joint = joint.clamp_min(FLOOR)
        # By symmetry, rows and columns have the same marginal.
        return -(joint * (joint.log() - 2 * (alpha + 1) * log_marginal)).sum()


class Coder(nn.Sequential):
    """Hidden layers with BatchNorm and ReLU, then a softmax, which is always in float32."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(*normalised_layers(widths[:-1]), Linear(widths[-2], widths[-1]))

    def forward(self, rows: Tensor) -> Tensor:
        return super().forward(rows).float().softmax(dim=1)


class Model(nn.Module):
    """An encoder and a decoder per view, and a predictor each way between the paired views."""

    def __init__(
        self,
        dims: Sequence[int],
        pairs: Collection[tuple[int, int]],
        hidden: int,
        latent: int,
        predictor: int = 128,
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(Coder([dim, *[hidden] * 3, latent]) for dim in dims)
        self.decoders = nn.ModuleList(
            nn.Sequential(*normalised_layers([latent, *[hidden] * 3, dim])) for dim in dims
        )
        self.predictors = nn.ModuleDict(
            {
                f"{source}>{target}": Coder(
                    [latent, *[predictor, 2 * predictor] * 2, predictor, latent]
                )
                for pair in pairs
                for source, target in (pair, pair[::-1])
            }
        )
        self.tables: dict[tuple[int, int], Tensor] = {}

    def predict(self, code: Tensor, source: int, target: int) -> Tensor:
        """The target view's code from the source view's, by the predictor or else by the table."""
        name = f"{source}>{target}"
        if name in self.predictors:
            return self.predictors[name](code)
        return code if source == target else code @ self.tables[source, target]

    def tabulate(self, inputs: Sequence[Tensor], present: Tensor) -> None:
        """For each two views without a predictor, P(target's unit | source's unit).

        The views learn to use different units, so one's code cannot stand in for the other's.
        A unit that no sample with both views uses gets the target's mean code.
        """
        pairs = permutations(range(len(inputs)), 2)
        if lacking := [(u, v) for u, v in pairs if f"{u}>{v}" not in self.predictors]:
            codes = present.T[..., None] * torch.stack(list(map(in_chunks, self.encoders, inputs)))
            for u, v in lacking:
                joint = codes[u].T @ codes[v] + FLOOR * codes[v].sum(dim=0)
                self.tables[u, v] = joint / joint.sum(dim=1, keepdim=True)

    def losses(
        self,
        batch: Sequence[Tensor],
        present: Tensor,
        wanted: Collection[str],
        alpha: float,
        pairs: PairWeights | None = None,
    ) -> Losses:
        """The wanted losses, summed over views and over pairs, each on the rows that have them.

        `present` is rows × views, on the host. BatchNorm needs two rows, so a view or pair with
        fewer is left out of this batch. Without `pairs`, every pair counts with weights of 1.
        """
        terms: dict[str, list[Tensor]] = {name: [] for name in wanted}
        codes = {}
        for v, has in enumerate(present.T):
            if has.sum() > 1:
                rows = _where(batch[v], has)
                codes[v] = self.encoders[v](rows)
                if "reconstruction" in wanted:
                    terms["reconstruction"].append(mse_loss(self.decoders[v](codes[v]), rows))
        pairs = pairs or dict.fromkeys(combinations(codes, 2), (1.0, 1.0))
        for (u, v), (contrastive, prediction) in pairs.items():
            both = present[:, u] & present[:, v]
            if both.sum() > 1:
                z_u, z_v = (_where(codes[w], both[present[:, w]]) for w in (u, v))
                if "contrastive" in wanted:
                    terms["contrastive"].append(contrastive * contrastive_loss(z_u, z_v, alpha))
                if "prediction" in wanted:
                    terms["prediction"].append(prediction * mse_loss(self.predict(z_u, u, v), z_v))
                    terms["prediction"].append(prediction * mse_loss(self.predict(z_v, v, u), z_u))
                elif self.predictors:
                    # In the warm-up they learn nothing, but their BatchNorm follows the codes.
                    self.predict(z_u.detach(), u, v)
                    self.predict(z_v.detach(), v, u)
        nothing = batch[0].new_zeros((), requires_grad=True)
        return {name: sum(parts, nothing) for name, parts in terms.items()}


def _where(rows: Tensor, keep: Tensor) -> Tensor:
    """The kept rows. The flags are on the host, so a GPU is not asked how many there are."""
    return rows if keep.all() else rows[keep.nonzero().squeeze(1)]
