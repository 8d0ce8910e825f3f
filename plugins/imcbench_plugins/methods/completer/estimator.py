"""COMPLETER as an estimator."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Annotated, Literal

import numpy as np
import torch
from scipy.stats import entropy
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from imcbench import Array, InputError, NotApplicable, Views, check_views, fill, presence
from imcbench_plugins.methods.completer.model import Model, PairWeights
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.networks import in_chunks
from imcbench_plugins.methods.shared.parameters import AtLeast, Below, Count, NonNegative
from imcbench_plugins.methods.shared.scaling import Range
from imcbench_plugins.methods.shared.training import NeuralClusterer, adam


@dataclass(eq=False, repr=False, kw_only=True)
class Completer(NeuralClusterer):
    """COMPLETER (Lin, Gou, Liu, Li, Lv and Peng, CVPR 2021). The defaults are the paper's.

    Minimises L_cl + λ1 L_pre + λ2 L_rec on the samples with at least two views: mutual information
    and entropy of the views' codes, prediction of each code from the other, and reconstruction.
    Missing codes are then predicted, all codes are joined, and k-means is run.

    Departures from the paper:
    - Squared errors are means, as in the authors' code, where the paper writes sums.
    - With more than two views, L_cl and L_pre are summed over all pairs, and a missing code is
      the mean of its predictions. With two views this is the paper's model exactly.
    - Where no predictor was trained, a missing code is its expectation under the joint table of
      the two views' units.
    - A last batch of under a quarter of `batch_size` joins the one before. L_cl estimates a D × D
      table from each batch, and a few pairs give it a large and noisy gradient.
    - Gaps inside a view get column means.
    - Layers that feed BatchNorm have no bias, since it would be cancelled.
    - With `max_steps`, BatchNorm's statistics are measured afresh before the labels are read.
    - The batch size does not follow the missing rate; the paper takes 128 at rate 0.9.

    Args:
        latent_size: D, the size of each view's code.
        predictor_size: the width of the predictors' narrower layers. The others are twice as wide.
        max_pairs: a step trains at most this many pairs of views, drawn at random and weighted to
            stand for all. Without it, the time grows with the square of the views.
        alpha: α, the weight of the entropies in L_cl.
        contrastive_weight, prediction_weight, reconstruction_weight: 1, λ1 and λ2. A weight of 0
            leaves that loss out.
        warmup: the share of epochs without L_pre. Ignored when L_pre is the only loss.
        scaling: into [0, 1] per `view` or per `feature`, from observed values, or `none`. The
            decoders end in ReLU, so `none` needs non-negative data.

    Attributes:
        diagnostics_: `latent_entropy`, that of a view's mean code in nats, averaged over views.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    epochs: int = 500
    batch_size: int = 256
    learning_rate: float = 1e-4
    hidden_size: Count = 1024
    latent_size: Count = 128
    predictor_size: Count = 128
    max_pairs: Count | None = None
    alpha: NonNegative = 9.0
    contrastive_weight: NonNegative = 1.0
    prediction_weight: NonNegative = 0.1
    reconstruction_weight: NonNegative = 0.1
    warmup: Annotated[float, AtLeast(0), Below(1)] = 0.2
    scaling: Literal["view", "feature", "none"] = "view"

    def validate(self) -> None:
        super().validate()
        if not self._weights(1):
            self._refuse("contrastive_weight", "above 0 when the other weights are 0")

    def transform(self, views: Views) -> Array:
        """The common representation of any samples: all views' codes, missing ones predicted."""
        views = self._check_new(views)
        with self._evaluating():
            return self._embed(views)

    def recover(self, views: Views) -> list[Array]:
        """The views in their original scale, with the decoders' output in the gaps."""
        views = self._check_new(views)
        with self._evaluating():
            decoded = list(map(in_chunks, self.model_.decoders, self._codes(views)))
        return [
            np.where(np.isnan(view), extent.unscale(output.cpu().double().numpy()), view)
            for view, extent, output in zip(views, self.ranges_, decoded, strict=True)
        ]

    def _cluster(self, views: list[Array]) -> Array:
        labels = super()._cluster(views)
        mean_codes = self.embedding_.mean(axis=0).reshape(len(views), -1)
        self.diagnostics_ = {"latent_entropy": float(entropy(mean_codes, axis=1).mean())}
        return labels

    def _learn(self, views: list[Array]) -> None:
        trained, pairs = self._training_set(views)
        self.ranges_ = [self._range(view) for view in views]
        self.means_ = [filled.mean(axis=0) for filled in fill(views)]
        self.model_: Model = Model(
            [view.shape[1] for view in views],
            pairs if self._weights(1).get("prediction") else [],
            self.hidden_size,
            self.latent_size,
            self.predictor_size,
        ).to(self.device_)
        inputs = self._inputs([view[trained] for view in views])
        has = torch.as_tensor(presence(views)[trained])

        def losses(rows: Tensor, progress: float, max_pairs: int | None = None) -> Losses:
            batch, weights = [x[rows] for x in inputs], self._weights(progress, len(views))
            drawn = _drawn_pairs(pairs, max_pairs)
            parts = self.model_.losses(batch, has[rows], weights, self._entropy_weight(), drawn)
            return with_total(parts, **weights)

        [training] = self._plan(views, training=(self.epochs, len(has)))
        optimiser = adam(self.model_.parameters(), self.learning_rate)
        some_pairs = partial(losses, max_pairs=self.max_pairs)
        self._train(views, training, optimiser, some_pairs, forward=losses)

    def _training_set(self, views: list[Array]) -> tuple[Array, PairWeights]:
        """Which samples train the networks, and which pairs of views."""
        present = presence(views)
        return present.sum(axis=1) > 1, dict.fromkeys(_trainable_pairs(present), (1.0, 1.0))

    def _entropy_weight(self) -> float:
        return self.alpha

    def _weights(self, progress: float, n_views: int = 2) -> dict[str, float]:
        """The losses that count at this point of training, with their weights."""
        others = self.contrastive_weight or self.reconstruction_weight
        warming_up = others and progress < self.warmup
        weights = {
            "contrastive": self.contrastive_weight,
            "prediction": 0 if warming_up else self.prediction_weight,
            "reconstruction": self.reconstruction_weight,
        }
        return {name: weight for name, weight in weights.items() if weight}

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        *sizes, last = super()._batch_sizes(phase, n_rows)
        if sizes and last < self.batch_size / 4:
            last += sizes.pop()
        return [*sizes, last]

    def _read_out(self, views: list[Array]) -> tuple[Array, Array]:
        with self._evaluating():
            self.model_.tabulate(self._inputs(views), self._tensor(presence(views)))
        return super()._read_out(views)

    def _embed(self, views: list[Array]) -> Array:
        return torch.cat(self._codes(views), dim=1).cpu().numpy()

    def _codes(self, views: list[Array]) -> list[Tensor]:
        """Each view's code for every sample: encoded if observed, else predicted from the rest."""
        present = self._tensor(presence(views)).T[..., None]
        encoded = list(map(in_chunks, self.model_.encoders, self._inputs(views)))
        codes = []
        for v, own in enumerate(encoded):
            predicted = [
                in_chunks(partial(self.model_.predict, source=u, target=v), code)
                for u, code in enumerate(encoded)
            ]
            mean = (present * torch.stack(predicted)).sum(dim=0) / present.sum(dim=0)
            codes.append(torch.where(present[v] > 0, own, mean))
        return codes

    def _inputs(self, views: list[Array]) -> list[Tensor]:
        return [
            self._tensor(extent.scale(np.where(np.isnan(view), means, view)))
            for view, extent, means in zip(views, self.ranges_, self.means_, strict=True)
        ]

    def _range(self, view: Array) -> Range:
        if self.scaling != "none":
            return Range.of(view, per_feature=self.scaling == "feature")
        if (view < 0).any():
            raise NotApplicable("scaling='none' needs non-negative data: the decoders end in ReLU")
        return Range()

    def _check_new(self, views: Views) -> list[Array]:
        check_is_fitted(self)
        views = check_views(views)
        widths, fitted = [view.shape[1] for view in views], [len(means) for means in self.means_]
        if widths != fitted:
            raise InputError(f"The views are {widths} wide, but {fitted} were fitted.")
        return views


def _drawn_pairs(pairs: PairWeights, most: int | None) -> PairWeights:
    """At most so many of the pairs, with weights that leave the expected loss unchanged."""
    if most is None or len(pairs) <= most:
        return pairs
    items, factor = list(pairs.items()), len(pairs) / most
    drawn = (items[index] for index in torch.randperm(len(items))[:most].tolist())
    return {pair: (factor * first, factor * second) for pair, (first, second) in drawn}


def _trainable_pairs(present: Array) -> list[tuple[int, int]]:
    """The pairs of views that at least two samples have. Every view must be in one."""
    together = present.T.astype(int) @ present
    pairs = [pair for pair in combinations(range(len(together)), 2) if together[pair] > 1]
    if alone := sorted(set(range(len(together))).difference(*pairs)):
        raise NotApplicable(
            f"fewer than two samples have view {alone[0] + 1} together with another view, "
            "so there is nothing to train on"
        )
    return pairs
