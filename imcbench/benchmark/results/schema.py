"""The record of one run. The columns of runs.csv, and their table in the docs, follow from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

FORMAT = 1  # of runs.csv, the store and exported masks; raising it needs a migration

Status = Literal["ok", "skipped", "failed", "timeout", "pending"]
BROKEN = ("failed", "timeout")
MAX_SEEDS = 100_000  # of one grid

CASE = ["dataset", "masking", "rate"]
RUN_NAME = [*CASE, "seed", "method", "preset"]


def _column(meaning: str, default: Any = "") -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What is known of a run before its fit."""

    dataset: str = _column("The dataset's name, or that of its file or folder")
    masking: str = _column("The masking, which says how data was hidden")
    rate: float = _column("The missing rate", 0.0)
    seed: int = _column("The seed of the mask, the row order and the model", 0)
    method: str = _column("The name of the method or variant")
    preset: str = _column("The method's preset")
    base_method: str = _column("The method's name without the label of a variant")
    citation: str = _column("The method's paper, if a program's file names one")
    trial: int | None = _column("The number of the trial, if `imcbench tune` made the run", None)
    n_clusters: int | None = _column("The number of clusters asked for", None)
    n_samples: int | None = _column("The number of samples", None)
    n_views: int | None = _column("The number of views", None)
    largest_class: float | None = _column("The share of samples in the largest class", None)
    truth: str = _column("What was scored against: `labels`, or the method's `own clusters`")
    filled: bool | None = _column("Whether gaps were filled, as the method cannot take them", None)
    tuned: bool | None = _column("Whether the method's setting was chosen on this dataset", None)
    untuned: bool | None = _column("Whether preset `tuned` ran the defaults of the method", None)
    stale_tuning: bool | None = _column(
        "Whether its setting may have been tuned for other code or another search space", None
    )
    external: bool | None = _column("Whether the labels came through `imcbench score`", None)
    missing_samples: float | None = _column("The share of samples with a gap", None)
    missing_views: float | None = _column("The share of views that are absent", None)
    missing_entries: float | None = _column("The share of entries that are absent", None)
    native_missing_samples: float | None = _column("`missing_samples` before masking", None)
    native_missing_views: float | None = _column("`missing_views` before masking", None)
    native_missing_entries: float | None = _column("`missing_entries` before masking", None)
    params: str = _column("The method's parameters, including its preset's, as JSON")
    common_params: str = _column("`params` without the values that a suite sets per dataset")
    dataset_params: str = _column("The dataset's parameters, as JSON")
    masking_params: str = _column("The masking's parameters, as JSON")
    precision: str = _column("The precision of a neural method; `native` for other methods")
    data_hash: str = _column("A hash of the values and labels; empty if the data was unavailable")
    mask_hash: str = _column("A hash of the mask")
    source_hash: str = _column("A hash of the method's code, without comments and docstrings")
    text_hash: str = _column("A hash of the same files, with their comments and docstrings")
    path_hash: str = _column("A hash of the path of the method's file, unless it is registered")

    @property
    def name(self) -> tuple[Any, ...]:
        """The values of `RUN_NAME`. Rows of one name differ in their data, file or setting."""
        return tuple(getattr(self, column) for column in RUN_NAME)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What came of a fit. `scores` are by metric, and have a column each."""

    status: Status = _column("`ok`, `skipped`, `failed` or `timeout`", "pending")
    scores: Mapping[str, float] = field(default_factory=dict)
    seconds: float | None = _column("The wall-clock time of the fit alone", None)
    message: str = _column("Why the run, or one of its metrics, has no score")
    loses: bool | None = _column("Whether a skipped run counts as a loss in the ranking", None)
    failed_metrics: str = _column("The metrics that raised an error, separated by commas")
    metric_hashes: str = _column("A hash of the code of each metric that gave a score")
    cpu_seconds: float | None = _column("The CPU time of the fit and its child processes", None)
    peak_memory_mb: float | None = _column("How far the fit raised memory use, in MiB", None)
    clusters_found: int | None = _column("The number of clusters returned", None)
    timeout: float | None = _column("The limit in seconds that a time-out exceeded", None)
    timeout_kind: str = _column("`wall` if that limit was `--timeout`, `cpu` if `--cpu-limit`")
    device: str = _column("Where the fit ran: `cpu` or `cuda`")
    processor: str = _column("The model of the machine's CPU, and of the GPU if the fit used one")
    versions: str = _column("The versions of Python and the numerical libraries")
    imports: str = _column("A hash of each further file that the fit loaded, as JSON")
    key: str = _column("A hash of all that decides the result; empty if it cannot be reused")
    diagnostics: str = _column("The method's `diagnostics_`, as JSON")
    log: str = _column("The file with the traceback and output of a failure or time-out")
    borrowed: str = _column("The leaderboard from which `--against` took the row")
    time_scale: float | None = _column("The factor by which reports scale a borrowed time", None)
    run_by: str = _column("Who ran it, if the row came through `imcbench submit`")

    @property
    def store_key(self) -> str:
        """The `key` is the store's, followed by a hash of the `imports` if there are any."""
        return self.key.partition("-")[0]


@dataclass(frozen=True, kw_only=True)
class RunRecord(Setup, Outcome):
    """A row of runs.csv. `user_columns` are those that someone added to the file, as text."""

    metrics: str = _column("The metrics, and whether `max` or `min` is best; `?` hides one")
    command: str = _column("The command that repeats the run's grid")
    unfinished: int | None = _column("How many runs that command had still to do", None)
    grid: str = _column("The whole grid of that command, as JSON, if it was stopped")
    format: int | None = _column("The version of this format", FORMAT)
    user_columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, setup: Setup, outcome: Outcome, **others: Any) -> "RunRecord":
        """Join the two halves. Either may be taken from another record."""
        values = {name: getattr(setup, name) for name in Setup.__annotations__}
        values |= {name: getattr(outcome, name) for name in Outcome.__annotations__}
        return cls(**values | others)


COLUMNS = {column.name: column for column in fields(RunRecord) if column.metadata}


@dataclass(frozen=True)
class MetricColumn:
    """What the column `metrics` says of one metric, as in `acc:max` or `?rmse:min+raw`."""

    name: str
    higher_is_better: bool = True
    shown: bool = True
    percent: bool = True
    ranked: bool = True

    def __str__(self) -> str:
        words = ["max" if self.higher_is_better else "min"]
        words += ["raw"] * (not self.percent) + ["unranked"] * (not self.ranked)
        return f"{'?' * (not self.shown)}{self.name}:{'+'.join(words)}"


def parse_metrics(texts: Iterable[str]) -> dict[str, MetricColumn]:
    """The metrics that these values of `metrics` list. One is shown if any of them shows it."""
    metrics: dict[str, MetricColumn] = {}
    for item in (item for text in dict.fromkeys(texts) for item in text.split(",") if item):
        name, _, traits = item.removeprefix("?").rpartition(":")
        shown = not item.startswith("?") or (name in metrics and metrics[name].shown)
        words = traits.split("+")
        metrics[name] = MetricColumn(
            name, "max" in words, shown, "raw" not in words, "unranked" not in words
        )
    return metrics


def parse_hashes(text: str) -> dict[str, str]:
    """The items of `metric_hashes`, such as `acc@0a1b2c3d`, by their metric."""
    return {item.rpartition("@")[0]: item for item in text.split(",") if item}
