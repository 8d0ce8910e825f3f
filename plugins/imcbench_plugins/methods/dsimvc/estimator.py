"""DSIMVC as an estimator."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from imcbench import Array, presence
from imcbench_plugins.methods.dsimvc.imputation import impute
from imcbench_plugins.methods.dsimvc.model import Autoencoder, Network, complete_losses, safe_step
from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.networks import relu_layers
from imcbench_plugins.methods.shared.observed import complete_samples
from imcbench_plugins.methods.shared.parameters import Count, Positive
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.schedule import Phase
from imcbench_plugins.methods.shared.training import HeadClusterer, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer

WEIGHT_NET_SIZE = 100


@dataclass(eq=False, repr=False, kw_only=True)
class DSIMVC(CountReducer, HeadClusterer):
    """DSIMVC (Tang and Liu, ICML 2022): imputed samples, weighted so that they do no harm.

    An auxiliary network, trained on the complete samples, finds neighbours whose rows fill the
    missing views. The main network then contrasts samples and clusters on complete and imputed
    batches. A weight net learns, by looking one step ahead, which imputed samples help. The label
    is the cluster head's mean over a sample's observed views.

    Departures from the paper:
    - It follows the authors' code and its default setting, for all data. That code imputes anew
      after every step but never trains on the result, so we impute once.
    - Features are scaled on observed values. Gaps inside a view get column means.
    - With fewer than two incomplete samples, where that code fails, L alone is minimised.
    - The last phase draws each batch afresh, not from a chain of permutations. With imputed
      samples it runs in float32, whatever the `precision`.
    - Batches are capped by the samples, and donors are sought among all that qualify.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - If the head leaves a cluster empty, k-means on the embedding gives the labels, unless
      `allow_empty` is on, as under preset `paper`.

    Args:
        epochs: T. In the last phase an epoch is one step. The heads start there untrained, so
            `max_steps` shortens it only if it is below T.
        pretraining_epochs: E_1, of the main autoencoders.
        auxiliary_pretraining_epochs, auxiliary_epochs: of the auxiliary autoencoders, and E_2.
        hidden_size: the layers are 1, 1 and 4 times as wide.
        latent_size: the width of a code and inside the heads. h is a quarter as wide.
        weight_rate: the learning rate of the weight net.

    Other arguments and attributes are `NeuralClusterer`'s.
    """

    drops_last_batch_in = ("auxiliary",)

    epochs: int = 200
    batch_size: int = 256
    learning_rate: float = 3e-4
    pretraining_epochs: Count = 100
    auxiliary_pretraining_epochs: Count = 200
    auxiliary_epochs: Count = 100
    weight_rate: Positive = 4e-4
    hidden_size: Count = 500
    latent_size: Count = 512
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        is_complete, inputs = complete_samples(views, 2), self._scaled(views, self.scaling)
        complete, count = [x[is_complete] for x in inputs], int(is_complete.sum())
        *pretrainings, contrast = self._plan(
            views,
            pretraining=(self.pretraining_epochs, count),
            auxiliary_pretraining=(self.auxiliary_pretraining_epochs, count),
            auxiliary=(self.auxiliary_epochs, count),
        )
        self.model_: Network = self._pretrained(views, complete, pretrainings[0], False)[0]
        imputed = None
        if (~is_complete).sum() > 1:
            auxiliary, optimiser = self._pretrained(views, complete, pretrainings[1], True)
            contrast = replace(contrast, final=False)
            self._contrast(views, complete, contrast, auxiliary, optimiser)
            imputed = [x[~is_complete] for x in impute(inputs, presence(views), auxiliary)]

        size, steps = min(self.batch_size, count), min(self.epochs, self.max_steps or self.epochs)
        training = Phase("training", steps, count, [size])
        optimiser = adam(self.model_.parameters(), self.learning_rate)
        if imputed is None:
            self._contrast(views, complete, training, self.model_, optimiser)
        else:
            self._train_safely(views, complete, imputed, training, optimiser)

    def _pretrained(
        self, views: list[Array], complete: list[Tensor], phase: Phase, unit_rows: bool
    ) -> tuple[Network, torch.optim.Optimizer]:
        dims = [x.shape[1] for x in complete]
        model = Autoencoder(dims, self.n_clusters, self.hidden_size, self.latent_size, unit_rows)
        optimiser = adam(model.to(self.device_).parameters(), self.learning_rate)

        def losses(rows: Tensor, progress: float) -> Losses:
            return model.reconstruction([x[rows] for x in complete])

        self._train(views, phase, optimiser, losses)
        return model.network, optimiser

    def _contrast(
        self,
        views: list[Array],
        complete: list[Tensor],
        phase: Phase,
        network: Network,
        optimiser: torch.optim.Optimizer,
    ) -> None:
        def losses(rows: Tensor, progress: float) -> Losses:
            return complete_losses(*network([x[rows] for x in complete]))

        self._train(views, phase, optimiser, losses)

    def _train_safely(
        self,
        views: list[Array],
        complete: list[Tensor],
        imputed: list[Tensor],
        phase: Phase,
        optimiser: torch.optim.Optimizer,
    ) -> None:
        layers = relu_layers([self.n_clusters, WEIGHT_NET_SIZE, 1], nn.Linear)
        weight_net = nn.Sequential(layers, nn.Sigmoid()).to(self.device_)
        weight_optimiser = adam(weight_net.parameters(), self.weight_rate)

        def step(rows: Tensor, progress: float) -> Losses:
            others = torch.randperm(len(imputed[0]))[: self.batch_size]
            batches = [x[rows] for x in complete], [x[others] for x in imputed]
            parts = safe_step(self.model_, weight_net, weight_optimiser, *batches)
            optimiser.step()
            return parts

        self._repeat(views, phase, step)

    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        batch = Batch(self._scaled(views, self.scaling), presence(views))
        codes = batch.encoded(self.model_.encoders)
        memberships = [self.model_.cluster_head(z).softmax(dim=1) for z in codes]
        return batch.mean([self.model_.feature_head(z) for z in codes]), batch.mean(memberships)
