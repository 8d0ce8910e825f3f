"""The training loop of every neural method."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from imcbench import Array, choose_hardware
from imcbench_plugins.methods.shared.batch_norm import has_running_statistics, statistics_measured
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.losses import Losses
from imcbench_plugins.methods.shared.parameters import AtLeast, Count, Positive
from imcbench_plugins.methods.shared.processor import denormals_flushed, memory_retained
from imcbench_plugins.methods.shared.scaling import Scaling, scaled
from imcbench_plugins.methods.shared.schedule import Phase, batch_sizes, within_budget

# Takes a batch's rows, on the host, and the share of the phase's epochs that are done.
Step = Callable[[Tensor, float], Losses]
# Takes the same, and passes the batch through the networks without training them.
Forward = Callable[[Tensor, float], object]

MEASURED_BATCHES = 16  # the most that BatchNorm's statistics are measured on


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralClusterer(Clusterer):
    """Trains networks for a fixed budget, then runs k-means on what the last epoch learnt.

    Args:
        epochs: passes over the training samples in the last phase, reshuffled each time.
        max_steps: if given, all phases are shortened alike, to about this many steps in all.
            BatchNorm's running statistics lag in so short a run, so they are measured afresh.
        full_budget_from: on fewer samples than this, `max_steps` shrinks in proportion, down to
            a third.
        even_batches: split an epoch into batches of near-equal size, with no small last one.
        device: `auto`, `cpu` or `cuda`.
        precision: `auto`, `float32` or `bfloat16`, for the networks' products in training.
        callback: called with (epoch, losses, embedding, labels) after every `callback_every`-th
            epoch of the last phase, and after its last epoch. It does not change the result.

    Attributes:
        embedding_: the representation that was clustered.
        phases_: by each phase's name, per epoch, the mean of each loss over its batches.
        history_: the same for the last phase.
        device_, precision_: what was used.
    """

    drops_last_batch_in: ClassVar[tuple[str, ...]] = ()  # names of phases

    n_clusters: Count
    epochs: Count
    batch_size: Annotated[int, AtLeast(2)]
    learning_rate: Positive
    max_steps: Count | None = None
    full_budget_from: Count | None = None
    even_batches: bool = False
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    callback: Callable[[int, dict[str, float], Array, Array], Any] | None = None
    callback_every: Count = 1

    @abstractmethod
    def _learn(self, views: list[Array]) -> None:
        """Build `model_`, `_plan` the phases, and `_train` in each."""

    @abstractmethod
    def _embed(self, views: list[Array]) -> Array:
        """The representation to cluster. Called in evaluation mode."""

    def _cluster(self, views: list[Array]) -> Array:
        self.device_, self.precision_ = choose_hardware(self.device, self.precision)
        self.model_: nn.Module
        self.phases_: dict[str, list[dict[str, float]]] = {}
        with _seeded(self.random_state, self.device_), denormals_flushed(), memory_retained():
            self._learn(views)
        self.model_.zero_grad()
        self.embedding_, labels = self._read_out(views)
        return labels

    def _read_out(self, views: list[Array]) -> tuple[Array, Array]:
        with self._evaluating():
            embedding = self._embed(views)
        return embedding, kmeans(embedding, self.n_clusters, self.random_state).labels_

    def _plan(self, views: list[Array], **phases: tuple[int, int]) -> list[Phase]:
        """The phases within the budget. Each is given by its name, as (epochs, rows per epoch)."""
        share = np.clip(len(views[0]) / (self.full_budget_from or 1), 1 / 3, 1)
        budget = self.max_steps and math.ceil(self.max_steps * share)
        planned = [
            Phase(name, epochs, n_rows, self._batch_sizes(name, n_rows))
            for name, (epochs, n_rows) in phases.items()
        ]
        return within_budget(planned, budget)

    def _batch_sizes(self, phase: str, n_rows: int) -> list[int]:
        drop_last = phase in self.drops_last_batch_in
        return batch_sizes(n_rows, self.batch_size, self.even_batches, drop_last)

    def _train(
        self,
        views: list[Array],
        phase: Phase,
        optimiser: torch.optim.Optimizer,
        losses: Step,
        forward: Forward | None = None,
    ) -> None:
        """Minimise `losses(rows, progress)["total"]`, with one step of the optimiser per batch.

        Give `forward` if `losses` changes any state, or leaves out networks at random.
        """
        step = partial(self._descend, optimiser, losses)
        self._repeat(views, phase, step, forward=forward or losses)

    def _repeat(
        self,
        views: list[Array],
        phase: Phase,
        step: Step,
        before_epoch: Callable[[Losses], None] = lambda last_means: None,
        forward: Forward | None = None,
    ) -> None:
        """Call `step` on each batch. `before_epoch` gets the previous epoch's mean losses, if any.

        A model with BatchNorm needs `forward`, to measure its statistics.

        Losses stay on the device until the end, so this loop reads nothing back from a GPU.
        A step may: DCCA's Cholesky factors and singular values do.
        """
        history: list[Losses] = []
        for epoch in range(1, phase.epochs + 1):
            before_epoch(history[-1] if history else {})
            means: Losses = {}
            for rows in phase.batches():
                for name, value in step(rows, (epoch - 1) / phase.epochs).items():
                    means[name] = means.get(name, 0) + value.detach() / len(phase.sizes)
            history.append(means)
            is_watched = self.callback and epoch % self.callback_every == 0
            if phase.final and (is_watched or epoch == phase.epochs):
                if forward:
                    self._measure_statistics(phase, forward)
                if self.callback:
                    self.callback(epoch, _numbers(means), *self._read_out(views))
        self.history_ = self.phases_[phase.name] = [_numbers(means) for means in history]

    def _measure_statistics(self, phase: Phase, forward: Forward) -> None:
        """Under a budget, bring BatchNorm up to date. The random numbers of training stay."""
        if self.max_steps and has_running_statistics(self.model_):
            with _seeded(0, self.device_), statistics_measured(self.model_):
                for rows in phase.batches()[:MEASURED_BATCHES]:
                    forward(rows, 1)

    def _descend(
        self, optimiser: torch.optim.Optimizer, losses: Step, rows: Tensor, progress: float
    ) -> Losses:
        with self._autocast():
            parts = losses(rows, progress)
        optimiser.zero_grad()
        parts["total"].backward()
        optimiser.step()
        return parts

    def _autocast(self) -> torch.autocast:
        kind = torch.device(self.device_).type
        return torch.autocast(kind, torch.bfloat16, self.precision_ == "bfloat16")

    def _scaled(self, views: list[Array], scaling: Scaling) -> list[Tensor]:
        return [self._tensor(view) for view in scaled(views, scaling)]

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device_)

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self.model_.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            self.model_.train()


@dataclass(eq=False, repr=False, kw_only=True)
class HeadClusterer(NeuralClusterer):
    """A neural method whose own cluster head gives the labels.

    Args:
        allow_empty: keep the head's labels even if they leave a cluster empty. Otherwise k-means
            on the embedding then gives the labels.
    """

    allow_empty: bool = False

    @abstractmethod
    def _memberships(self, views: list[Array]) -> tuple[Tensor, Tensor]:
        """The embedding, and each sample's score for each cluster. Called in evaluation mode."""

    def _embed(self, views: list[Array]) -> Array:
        return self._memberships(views)[0].cpu().numpy()

    def _read_out(self, views: list[Array]) -> tuple[Array, Array]:
        with self._evaluating():
            embedding, scores = self._memberships(views)
        if not scores.isfinite().all():
            raise FloatingPointError("training diverged; lower learning_rate, or scale the views")
        points, labels = embedding.cpu().numpy(), scores.argmax(dim=1).cpu().numpy()
        if len(np.unique(labels)) < self.n_clusters and not self.allow_empty:
            labels = kmeans(points, self.n_clusters, self.random_state).labels_
        return points, labels


def adam(parameters: Iterable[Any], learning_rate: float, **options: Any) -> torch.optim.Adam:
    return torch.optim.Adam(parameters, learning_rate, fused=True, **options)


def _numbers(losses: Losses) -> dict[str, float]:
    return {name: value.item() for name, value in losses.items()}


@contextmanager
def _seeded(seed: int | None, device: str) -> Iterator[None]:
    """Seed the CPU's and the device's generators inside the block, and restore them after it."""
    gpus = [] if device == "cpu" else [torch.device(device)]
    torch_seed = int(np.random.default_rng(seed).integers(2**63))
    with torch.random.fork_rng(gpus):
        # Not torch.manual_seed, which also reseeds every GPU that is not restored here.
        torch.default_generator.manual_seed(torch_seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(torch_seed)
        yield
