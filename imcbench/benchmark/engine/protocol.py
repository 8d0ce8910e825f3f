"""One fit under the protocol: masked and shuffled rows, seeds, an empty folder and no labels."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from typing import Any

import numpy as np

from imcbench.benchmark.engine import machine
from imcbench.benchmark.engine.job import Job, Result
from imcbench.benchmark.engine.meter import Meter
from imcbench.data.masks import shuffled_rows
from imcbench.data.tripwire import labels_forbidden
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable
from imcbench.methods.fitting import check_labels, numbered
from imcbench.methods.prepared_method import PreparedMethod
from imcbench.methods.working_folder import empty_folder
from imcbench.plugin.targets import accepts


def shown_views(masked: Views, seed: int) -> list[Array]:
    """What a method gets. The command makes it, so hidden values never reach a worker."""
    order = shuffled_rows(len(masked[0]), seed)
    return [view[order] for view in masked]


def run_job(cls: Any, job: Job, views: Views, meter: Meter) -> tuple[Any, Result]:
    """Fit `shown_views`. Returns the estimator, and its result in the dataset's row order."""
    seed, n_samples, snapshots = job.params["random_state"], len(views[0]), _Snapshots(job.trace)
    params = job.params | ({"device": job.device} if job.device else {})
    if job.components:
        params["front"] = "pca"
    if job.trace and accepts(cls, "callback"):
        params["callback"] = snapshots
    elif "snapshots" in job.trace:
        raise NotApplicable("takes no callback, so its training cannot be followed")
    with labels_forbidden(), empty_folder(), seeded(seed):
        model = PreparedMethod(job.method, cls, params).fit(views, meter=meter)
        labels = numbered(model.labels_)
        arrays = snapshots.arrays
        has_embedding = getattr(model, "embedding_", None) is not None
        if snapshots.keeps_embeddings and not any(name.startswith("emb") for name in arrays):
            if not has_embedding:
                raise NotApplicable("has no embedding_, and shows none to a callback")
            snapshots.add_final(model.embedding_, labels)
        if "embedding" in job.outputs and has_embedding:
            arrays["embedding"] = np.asarray(model.embedding_, float)
        if "recovered" in job.outputs:
            recovered = model.recovered(views) or []
            arrays |= {f"recovered{v}": view for v, view in enumerate(recovered)}
    for name, array in arrays.items():
        if array.shape[:1] != (n_samples,):
            raise ValueError(f"{name} needs a row for each of {n_samples} samples: {array.shape}")
    back = np.argsort(shuffled_rows(n_samples, seed))
    device = str(getattr(model, "device_", job.device or "cpu"))
    return model, Result(
        "ok",
        labels=labels[back],
        seconds=meter.seconds,
        cpu_seconds=meter.cpu_seconds,
        peak_memory_mb=meter.peak_memory_mb,
        device=device,
        processor=machine.processors(device),
        versions=machine.versions(),
        diagnostics=_numbers(getattr(model, "diagnostics_", {})),
        losses=snapshots.losses,
        outputs=list(job.outputs),
        arrays={name: array[back] for name, array in arrays.items()},
    )


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, for code that ignores `random_state`."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    sys.meta_path.insert(0, seeder := _SeedTorchOnImport(seed))
    try:
        yield
    finally:
        sys.meta_path.remove(seeder)


class _SeedTorchOnImport:
    """For a method that imports torch late. Importing it for every method would take seconds."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def find_spec(self, name: str, *_: Any) -> Any:
        spec: Any = name == "torch" and PathFinder.find_spec(name)
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda torch: (execute(torch), torch.manual_seed(self.seed))
        return spec or None


class _Snapshots:
    """The callback that keeps what a method shows of its training."""

    def __init__(self, trace: tuple[str, ...]) -> None:
        self.keeps_embeddings = "embeddings" in trace
        self.losses: list[dict[str, float]] = []
        self.arrays: dict[str, Array] = {}

    def __call__(self, step: int, losses: Any, embedding: Any, labels: Any) -> None:
        if labels is not None:
            self.arrays[f"labels{len(self.losses)}"] = numbered(check_labels(labels, len(labels)))
        if embedding is not None and self.keeps_embeddings:
            self.arrays[f"embedding{len(self.losses)}"] = np.array(embedding, np.float32)
        self.losses.append({**_numbers(losses), "step": int(step)})

    def add_final(self, embedding: Any, labels: Array) -> None:
        self(int(self.losses[-1]["step"]) + 1 if self.losses else 1, {}, embedding, labels)


def _numbers(named: Any) -> dict[str, float]:
    """The values of a dict that are single numbers. The others are left out."""
    numbers = {}
    for name, value in named.items() if isinstance(named, dict) else []:
        with suppress(TypeError, ValueError):
            if np.ndim(value) == 0 and not isinstance(value, str):
                numbers[str(name)] = float(value)
    return numbers
