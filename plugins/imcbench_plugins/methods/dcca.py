"""Deep canonical correlation analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from imcbench import Array, NotApplicable, fill
from imcbench_plugins.methods.shared.networks import Linear, in_chunks
from imcbench_plugins.methods.shared.ranges import Range
from imcbench_plugins.methods.shared.training import Losses, NeuralClusterer


@dataclass(eq=False, repr=False, kw_only=True)
class DCCA(NeuralClusterer):
    """DCCA (Andrew, Arora, Bilmes and Livescu, ICML 2013), as a baseline for two incomplete views.

    Two networks maximise the sum of the canonical correlations of their outputs. Both outputs are
    then projected on their canonical directions and joined, and k-means is run.

    Departures from the paper:
    - Gaps get column means, as COMPLETER's comparison fills them. Features are scaled to [0, 1].
    - Sigmoid networks of Wang et al. (ICML 2015) are trained on batches with RMSprop from a random
      start, where the paper pretrains, uses a cube-root unit and takes full L-BFGS steps.
    - The paper does not cluster, so the read-out is ours.

    Args:
        latent_size: L, the size of each network's output.
        ridge: r, added to the diagonal of each output's covariance.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 100
    batch_size: int = 800
    even_batches: bool = True
    learning_rate: float = 1e-3
    weight_decay: float = 1e-5
    hidden_size: int = 1024
    latent_size: int = 10
    ridge: float = 1e-4

    def validate(self) -> None:
        super().validate()
        self._require_counts("hidden_size", "latent_size")
        self._require_positive("ridge")
        self._require_positive("weight_decay", or_zero=True)

    def _learn(self, views: list[Array]) -> None:
        if len(views) != 2 or len(views[0]) < 2:
            raise NotApplicable("correlation needs exactly two views, and two samples or more")
        self.model_: nn.ModuleList = nn.ModuleList(
            _encoder([view.shape[1], *[self.hidden_size] * 3, self.latent_size]) for view in views
        ).to(self.device_)
        inputs = self._inputs(views)

        def losses(rows: Tensor, progress: float) -> Losses:
            first, second = (net(x[rows]) for net, x in zip(self.model_, inputs, strict=True))
            return {"total": -correlation(first, second, self.ridge)}

        optimiser = torch.optim.RMSprop(
            self.model_.parameters(), self.learning_rate, weight_decay=self.weight_decay
        )
        self._train(views, len(views[0]), optimiser, losses)

    def _embed(self, views: list[Array]) -> Array:
        first, second = map(in_chunks, self.model_, self._inputs(views))
        return torch.cat(canonical_variates(first, second, self.ridge), dim=1).cpu().numpy()

    def _inputs(self, views: list[Array]) -> list[Tensor]:
        return [self._tensor(Range.of(view).scale(view)) for view in fill(views)]


def correlation(first: Tensor, second: Tensor, ridge: float) -> Tensor:
    """The sum of the canonical correlations."""
    return torch.linalg.svdvals(_covariance(_whiten(first, ridge), _whiten(second, ridge))).sum()


def canonical_variates(first: Tensor, second: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """Both outputs, whitened and turned so that they correlate column by column."""
    first, second = _whiten(first, ridge), _whiten(second, ridge)
    left, _, right = torch.linalg.svd(_covariance(first, second))
    return first @ left, second @ right.T


def _whiten(outputs: Tensor, ridge: float) -> Tensor:
    """By a Cholesky factor: the gradient of eigenvectors blows up at repeated eigenvalues."""
    centred = outputs.double() - outputs.double().mean(dim=0)
    identity = torch.eye(centred.shape[1], dtype=centred.dtype, device=centred.device)
    factor = torch.linalg.cholesky(_covariance(centred, centred) + ridge * identity)
    return torch.linalg.solve_triangular(factor, centred.T, upper=False).T


def _covariance(first: Tensor, second: Tensor) -> Tensor:
    return first.T @ second / (len(first) - 1)


def _encoder(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        linear = Linear(inputs, outputs)
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
        layers += [linear, nn.Sigmoid()]
    return nn.Sequential(*layers[:-1])
