"""BURG as an estimator."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
from torch import Tensor

from imcbench import Array, presence
from imcbench_plugins.methods.burg.model import Model, neighbour_loss, prototype_loss
from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses, with_total
from imcbench_plugins.methods.shared.observed import complete_samples
from imcbench_plugins.methods.shared.parameters import Count
from imcbench_plugins.methods.shared.scaling import Scaling
from imcbench_plugins.methods.shared.schedule import batch_sizes
from imcbench_plugins.methods.shared.training import NeuralClusterer, Step, adam
from imcbench_plugins.methods.shared.word_counts import CountReducer


@dataclass(eq=False, repr=False, kw_only=True)
class BURG(CountReducer, NeuralClusterer):
    """BURG (Jin, Wang, Dong, Yang, Liu, Zhu and He, ICCV 2025): codes recovered through flows.

    Each view has an autoencoder, and a normalising flow from its codes to a Gaussian. A missing
    code is the inverse flow of the sum of the other views' points. The autoencoders train first,
    then the flows, then both. In the last phase, a recovered code is also drawn to its nearest
    neighbour's, and all of a sample's codes to one prototype. k-means runs on the joined codes.

    Written from the authors' code, without the paper.

    Departures from that code:
    - **That code lets hidden views in**, through the scaling and BatchNorm. Ours sees only
      observed rows. BatchNorm always takes the statistics of the rows at hand. For the prototypes
      and the labels these are all rows, not chunks of 128.
    - Each view goes through its own flow. In training, that code picks the flow by position in a
      list that lacks the recovered view.
    - A recovered code is drawn to its nearest neighbour's. In that code the distances are NaN
      (0 × ∞), so **it is drawn to the batch's first row**, whatever that holds.
    - The last k-means has 10 starts, not one.
    - An epoch has at least one batch. A term is left out where a batch has no rows for it.
    - Sparse word counts are reduced to a few dense columns first, unless `reduce_counts` is off, as
      under preset `paper`.
    - Gaps inside a view get column means. Layers that feed BatchNorm have no bias.

    Args:
        pretraining_epochs, flow_epochs, joint_epochs, epochs: of the four phases.
        batch_size: the last phase takes four times as many.
        hidden_size: the layers are 1, 1 and 0.6 times as wide.
        latent_size: D, which is rounded up to an even number.
        flow_size: the width of the couplings' layers.
        sources: recover a code from `all` views, with zeros for the missing ones as that code does,
            or from the `observed` ones.

    Other arguments and attributes are `NeuralClusterer`'s. An epoch drops its last, short batch
    unless `even_batches` is set.
    """

    epochs: int = 20
    batch_size: int = 128
    learning_rate: float = 3e-4
    pretraining_epochs: Count = 100
    flow_epochs: Count = 100
    joint_epochs: Count = 30
    hidden_size: Count = 500
    latent_size: Count = 128
    flow_size: Count = 200
    sources: Literal["observed", "all"] = "all"
    scaling: Scaling = "feature"

    def _learn(self, views: list[Array]) -> None:
        complete = torch.from_numpy(complete_samples(views, 2))
        inputs, present = self._scaled(views, self.scaling), presence(views)
        dims, latent = [x.shape[1] for x in inputs], self.latent_size + self.latent_size % 2
        self.model_: Model = Model(dims, self.hidden_size, latent, self.flow_size)
        model, n = self.model_.to(self.device_), len(present)
        autoencoders = [*model.encoders.parameters(), *model.decoders.parameters()]
        flows = list(model.all_flows.parameters())
        batch_of = partial(Batch, inputs, present, least=2)
        centres = torch.empty(self.n_clusters, latent, device=self.device_)

        def reconstruction(rows: Tensor, progress: float) -> Losses:
            return with_total({"reconstruction": model.reconstruction(batch_of(rows))})

        def density(rows: Tensor, progress: float) -> Losses:
            return with_total({"density": model.density(batch_of(rows))})

        def transfer(rows: Tensor, progress: float) -> Losses:
            batch = batch_of(rows)
            if len(batch.views) < len(views) or not complete[rows].any():
                return with_total({"transfer": centres.new_zeros((), requires_grad=True)})
            with torch.no_grad():
                codes = model.encode(batch)[0][:, complete[rows].nonzero().squeeze(1)]
            return with_total({"transfer": model.transfer(codes)})

        def guidance(rows: Tensor, progress: float) -> Losses:
            codes, has = self._completed(batch_of(rows))
            parts = {
                "neighbours": neighbour_loss(codes, has),
                "prototypes": prototype_loss(codes, has, centres),
            }
            return with_total(parts)

        @torch.no_grad()
        def renew_centres(last_means: Losses) -> None:
            batch = Batch(inputs, present)
            means = batch.mean(batch.through(model.encoders, batch.rows)).cpu().numpy()
            found = kmeans(means, self.n_clusters, self.random_state, starts=1)
            centres.copy_(self._tensor(found.cluster_centers_))

        pretraining, flowing, joint, guided = self._plan(
            views,
            pretraining=(self.pretraining_epochs, n),
            flows=(self.flow_epochs, n),
            joint=(self.joint_epochs, n),
            guided=(self.epochs, n),
        )
        both = (reconstruction, autoencoders), (transfer, flows)
        self._repeat(views, pretraining, self._in_turn((reconstruction, autoencoders)))
        self._repeat(views, flowing, self._in_turn((density, flows)))
        self._repeat(views, joint, self._in_turn(*both))
        last = self._in_turn(*both, (guidance, autoencoders + flows))
        self._repeat(views, guided, last, renew_centres)

    def _in_turn(self, *jobs: tuple[Step, list[torch.nn.Parameter]]) -> Step:
        """A step that descends each loss in turn, with a new optimiser of its own parameters."""
        descents = [partial(self._descend, adam(own, self.learning_rate), f) for f, own in jobs]

        def step(rows: Tensor, progress: float) -> Losses:
            parts = {name: x for f in descents for name, x in f(rows, progress).items()}
            del parts["total"]
            return with_total(parts)

        return step

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        size = self.batch_size * (4 if phase == "guided" else 1)
        return batch_sizes(n_rows, size, self.even_batches, drop_last=True)

    def _completed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        codes, has = self.model_.encode(batch)
        sources = has if self.sources == "observed" else torch.ones_like(has)
        return self.model_.completed(codes, has, sources), has

    def _embed(self, views: list[Array]) -> Array:
        codes, _ = self._completed(Batch(self._scaled(views, self.scaling), presence(views)))
        return torch.cat(list(codes), dim=1).cpu().numpy()
