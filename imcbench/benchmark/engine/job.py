"""What goes to a worker, what comes back, and the key under which that is stored."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from imcbench.benchmark.engine.hashes import canonical
from imcbench.benchmark.engine.method_code import MethodCode
from imcbench.benchmark.results.schema import BROKEN, Status
from imcbench.data.views import Array
from imcbench.plugin.records import Method

PROTOCOL = 1  # of shuffling, scaling, filling and the front; raising it reruns everything
OVER_MEMORY = "exceeded the memory limit"  # the start of that failure's message


@dataclass(frozen=True, kw_only=True)
class Job:
    """One fit. It holds no label and no name of a dataset.

    Attributes:
        params: the arguments of the method's class, but for the device.
        components: how many the front keeps of each view, or 0 for no front.
        filled: whether the views have gaps that are filled for the method.
        device: that of a method which takes one.
        code: the worker must run this very code.
        trace: what to keep of the training: `snapshots` of labels, or `embeddings` too.
        outputs: what to bring back if the method has it: `embedding` or `recovered`.
    """

    method: Method
    params: dict[str, Any]
    device: str | None
    code: MethodCode
    components: int = 0
    filled: bool = False
    trace: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    @property
    def device_kind(self) -> str:
        return (self.device or "cpu").partition(":")[0]

    def key(self, data_hash: str, mask_hash: str) -> str:
        """A hash of all that decides the result of this fit."""
        method = self.method
        code = [method.target.rpartition(":")[2], self.code.source_hash, method.scaled, method.gaps]
        parts = [PROTOCOL, data_hash, mask_hash, code, self.params, self.trace, self.device_kind]
        parts += [self.components] if self.components else []
        # A method that scales by itself is then told which values were filled.
        parts += ["filled"] if self.filled and not method.scaled else []
        return hashlib.sha256(canonical(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Limits:
    """Seconds and bytes that one fit may take, and where it may run."""

    timeout: float | None = None
    memory: int | None = None
    device: str = "auto"
    cpu_limit: float | None = None


@dataclass(frozen=True)
class Execution:
    """How fits are run. `gpu_jobs` is None for as many as the GPUs can hold, up to `jobs`."""

    limits: Limits = Limits()
    jobs: int = 1
    gpu_jobs: int | None = None
    scheduler: str | None = None
    debug: bool = False
    refit: bool = False


@dataclass
class Result:
    """What a job gave. The store keeps it, with labels and arrays in the dataset's row order."""

    status: Status
    message: str = ""
    labels: Array | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    timeout: float | None = None
    timeout_kind: str = ""
    exit_code: int | None = None  # of a worker that died; minus the signal, if one killed it
    device: str = ""
    processor: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)
    diagnostics: dict[str, float] = field(default_factory=dict)
    losses: list[dict[str, float]] = field(default_factory=list)
    traceback: str = ""
    output: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # those that the job asked for
    arrays: dict[str, Array] = field(default_factory=dict)

    @property
    def broke(self) -> bool:
        return self.status in BROKEN

    @property
    def recovered(self) -> list[Array]:
        return [array for name, array in self.arrays.items() if name.startswith("recovered")]
