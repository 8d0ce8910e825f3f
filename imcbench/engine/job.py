"""What goes to a worker, and what comes back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from imcbench.data.views import Array
from imcbench.records import Method

Status = Literal["ok", "skipped", "failed", "timeout"]


@dataclass(frozen=True, kw_only=True)
class Job:
    """One fit. It holds no label and no name of a dataset.

    Attributes:
        params: all the arguments of the method's class.
        source_hash: the worker must have this very code.
        files: the code of a `file.py:Class` method, for a worker that lacks it.
        keep: arrays to bring back: `snapshots` of labels in training, `embeddings` in training,
            or the `recovered` views.
    """

    method: Method
    params: dict[str, Any]
    source_hash: str
    files: dict[str, bytes] = field(default_factory=dict)
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    """Seconds and bytes that one fit may take, and where it may run."""

    timeout: float | None = None
    memory: int | None = None
    device: str = "auto"


@dataclass
class Result:
    """The outcome of a job. Labels and arrays are in the dataset's own row order once returned."""

    status: Status
    message: str = ""
    labels: Array | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    timeout: float | None = None
    device: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    diagnostics: dict[str, float] = field(default_factory=dict)
    losses: list[dict[str, float]] = field(default_factory=list)
    traceback: str = ""
    output: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    @property
    def broke(self) -> bool:
        return self.status in ("failed", "timeout")
