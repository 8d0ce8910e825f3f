"""Autoencoder in autoencoder networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from imcbench import Array
from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.networks import sigmoid_layers
from imcbench_plugins.methods.shared.parameters import Count, NonNegative, Positive
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam


@dataclass(eq=False, repr=False, kw_only=True)
class AE2Nets(NeuralClusterer):
    """AE²-Nets (Zhang, Liu and Fu, CVPR 2019): one free code per sample, behind all views' codes.

    Minimises Σ_v ½ mse(X_v, g_v(f_v(X_v))) + λ ½ mse(f_v(X_v), q_v(H)). After pretraining the
    autoencoders, each batch updates them, then the degradation networks q_v, then its rows of H.
    k-means runs on H.

    Departures from the paper:
    - Gaps get column means, as COMPLETER's comparison fills them. Features are scaled to [0, 1].
    - Single layers, Adam and all sizes are those of the authors' demo, for all data and any number
      of views. The paper derives plain gradient steps for deeper networks.
    - Adam starts afresh on each batch's rows of H, and no batch is dropped. The demo carries the
      moments over from other samples, and skips the last batch.
    - The update of q_v leaves H alone. In the demo it also moves H by one small step.

    Args:
        hidden_size, latent_size: the widths of f_v's output and of H.
        degradation_weight: λ.
        pretraining: epochs of the autoencoders alone, as a share of the main epochs.
        code_steps, code_rate: Adam's steps on H per batch, and their learning rate.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 20
    batch_size: int = 100
    learning_rate: float = 1e-3
    hidden_size: Count = 200
    latent_size: Count = 64
    degradation_weight: Positive = 1.0
    pretraining: NonNegative = 0.5
    code_steps: Count = 50
    code_rate: Positive = 0.1

    def _learn(self, views: list[Array]) -> None:
        inputs = self._scaled(views, "feature")
        n_samples, dims = len(views[0]), [view.shape[1] for view in views]
        self.model_: Model = Model(dims, n_samples, self.hidden_size, self.latent_size)
        model, weight = self.model_.to(self.device_), self.degradation_weight

        def alone(rows: Tensor, progress: float) -> Losses:
            return {"total": model.autoencode([x[rows] for x in inputs])[1]}

        def inner(rows: Tensor, progress: float) -> Losses:
            codes, reconstruction = model.autoencode([x[rows] for x in inputs])
            with torch.no_grad():
                degraded = model.degrade(model.latent[rows])
            degradation = len(dims) * mse_loss(codes, degraded) / 2
            total = reconstruction + weight * degradation
            return {"total": total, "reconstruction": reconstruction, "degradation": degradation}

        def step(rows: Tensor, progress: float) -> Losses:
            parts = self._descend(autoencoding, inner, rows, progress)
            with torch.no_grad():
                codes = model.encode([x[rows] for x in inputs])

            def outer(rows: Tensor, progress: float) -> Losses:
                error = mse_loss(model.degrade(model.latent[rows]), codes)
                return {"total": weight * len(dims) * error}

            self._descend(degrading, outer, rows, progress)
            model.fit_latent(rows, codes, weight, self.code_steps, self.code_rate)
            return parts

        first, autoencoding, degrading = (
            adam(part.parameters(), self.learning_rate)
            for part in (model.autoencoders, model.autoencoders, model.degraders)
        )
        [training] = self._plan(views, training=(self.epochs, n_samples))
        epochs = round(self.pretraining * training.epochs)
        pretraining = replace(training, name="pretraining", epochs=epochs, final=False)
        self._train(views, pretraining, first, alone)
        self._repeat(views, training, step)

    def _embed(self, views: list[Array]) -> Array:
        return self.model_.latent.cpu().numpy().copy()


class Model(nn.Module):
    """f_v and g_v, q_v, and H. The views' codes are laid side by side."""

    latent: Tensor

    def __init__(self, dims: Sequence[int], n_samples: int, hidden: int, latent: int) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(*sigmoid_layers([inputs, outputs]))

        self.encoders = nn.ModuleList(layer(dim, hidden) for dim in dims)
        self.decoders = nn.ModuleList(layer(hidden, dim) for dim in dims)
        self.autoencoders = nn.ModuleList([self.encoders, self.decoders])
        self.degraders = nn.ModuleList(layer(latent, hidden) for _ in dims)
        self.register_buffer("latent", torch.rand(n_samples, latent))

    def encode(self, batch: Sequence[Tensor]) -> Tensor:
        return torch.cat([f(x) for f, x in zip(self.encoders, batch, strict=True)], dim=1)

    def autoencode(self, batch: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The codes, and Σ_v ½ mse of the reconstructions."""
        codes = self.encode(batch)
        parts = zip(self.decoders, codes.chunk(len(batch), dim=1), batch, strict=True)
        return codes, torch.stack([mse_loss(g(z), x) for g, z, x in parts]).sum() / 2

    def degrade(self, latent: Tensor) -> Tensor:
        return torch.cat([q(latent) for q in self.degraders], dim=1)

    @torch.no_grad()
    def fit_latent(
        self, rows: Tensor, codes: Tensor, weight: float, steps: int, rate: float
    ) -> None:
        """Adam on these rows of H for λ Σ_v mse(codes_v, q_v(H)).

        These many small steps are most of the method's time, so the gradient is written out.
        """
        parameters: list[Tensor] = list(self.degraders.parameters())
        matrix, bias = torch.cat(parameters[::2]), torch.cat(parameters[1::2])
        backwards = matrix * (2 * weight * len(self.degraders) / codes.numel())
        latent = self.latent[rows]
        optimiser = adam([latent], rate)
        for _ in range(steps):
            degraded = torch.addmm(bias, latent, matrix.T).sigmoid_()
            latent.grad = torch.ops.aten.sigmoid_backward(degraded - codes, degraded) @ backwards
            optimiser.step()
        self.latent[rows] = latent
