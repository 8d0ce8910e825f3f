"""The record of one run. The columns of runs.csv, and their table in the docs, follow from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

FORMAT = 1  # of runs.csv, the store and exported masks; raising it needs a migration

Status = Literal["ok", "skipped", "failed", "timeout", "pending"]
BROKEN = ("failed", "timeout")
UNEXCUSED = "unexcused"  # the key of a skip that loses its games, though no fit was started

CASE = ["dataset", "masking", "rate"]
RUN_NAME = [*CASE, "seed", "method", "preset"]


def _column(meaning: str, default: Any = "") -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What is known of a run before its fit."""

    dataset: str = _column("The dataset's name, or that of its file or folder")
    masking: str = _column("How data was hidden")
    rate: float = _column("The missing rate", 0.0)
    seed: int = _column("The seed of the mask, the row order and the model", 0)
    method: str = _column("The name of the method or variant")
    preset: str = _column("The method's preset")
    base_method: str = _column("The method's name without the label of a variant")
    trial: int | None = _column("The number of the trial, if `imcbench tune` made the run", None)
    n_clusters: int | None = _column("The number of clusters asked for", None)
    n_views: int | None = _column("The number of views", None)
    largest_class: float | None = _column("The share of samples in the largest class", None)
    truth: str = _column("What scores compare with: `labels`, or the method's `own clusters`")
    filled: bool | None = _column("The harness filled gaps that the method cannot take", None)
    tuned: bool | None = _column("The method's constants were chosen on this dataset", None)
    untuned: bool | None = _column("Under preset `tuned`: it has no search space", None)
    external: bool | None = _column("The labels came through `imcbench score`", None)
    missing_samples: float | None = _column("The share of samples with a gap", None)
    missing_views: float | None = _column("The share of views that are absent", None)
    missing_entries: float | None = _column("The share of entries that are absent", None)
    native_missing_samples: float | None = _column("`missing_samples` before masking", None)
    native_missing_views: float | None = _column("`missing_views` before masking", None)
    native_missing_entries: float | None = _column("`missing_entries` before masking", None)
    params: str = _column("The method's parameters with its preset's, as JSON")
    common_params: str = _column("`params` without the values that a suite sets per dataset")
    dataset_params: str = _column("The dataset's parameters, as JSON")
    masking_params: str = _column("The masking's parameters, as JSON")
    precision: str = _column("What a neural method trained in, and else `native`")
    data_hash: str = _column("Of the values and labels; empty if the dataset could not be had")
    mask_hash: str = _column("Of what was hidden")
    source_hash: str = _column("Of the method's code, without comments and docstrings")
    text_hash: str = _column("A hash of the same files, with their comments and docstrings")

    @property
    def name(self) -> tuple[Any, ...]:
        """The values of `RUN_NAME`. A newer row replaces one of the same name."""
        return tuple(getattr(self, column) for column in RUN_NAME)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What came of a fit. `scores` are by metric, and have a column each."""

    status: Status = _column("`ok`, `skipped`, `failed` or `timeout`", "pending")
    scores: Mapping[str, float] = field(default_factory=dict)
    seconds: float | None = _column("The wall-clock time of the fit alone", None)
    message: str = _column("Why the run, or one of its metrics, has no score")
    loses: bool | None = _column("A skip counts as a loss in the ranking", None)
    failed_metrics: str = _column("The metrics that raised an error, with commas")
    cpu_seconds: float | None = _column("The fit's CPU time, with its child processes'", None)
    peak_memory_mb: float | None = _column("How far the fit raised memory use, in MiB", None)
    clusters_found: int | None = _column("The number of clusters returned", None)
    timeout: float | None = _column("The limit in seconds that a time-out exceeded", None)
    timeout_kind: str = _column("Which time that limit was on: `wall` or `cpu`")
    device: str = _column("Where the fit ran: `cpu` or `cuda`")
    processor: str = _column("The model of the machine's CPU")
    versions: str = _column("Those of Python and the numerical libraries")
    imports: str = _column("A hash per file that the fit loaded and `source_hash` does not cover")
    key: str = _column("A hash of all that decides the result; empty if it cannot be reused")
    diagnostics: str = _column("The method's `diagnostics_`, as JSON")
    log: str = _column("The file with the traceback and output of a failure or time-out")
    borrowed: str = _column("The leaderboard from which `--against` took the row")
    time_scale: float | None = _column("Reports multiply a borrowed row's times by this", None)
    run_by: str = _column("Who ran it, if the row came through `imcbench submit`")


@dataclass(frozen=True, kw_only=True)
class RunRecord(Setup, Outcome):
    """A row of runs.csv. `user_columns` are those that someone added to the file, as text."""

    metrics: str = _column("The columns of scores, each with its direction; `?` hides it in tables")
    command: str = _column("The command that repeats the run's grid")
    unfinished: int | None = _column("The runs that this command had still to do", None)
    grid: str = _column("The runs that a stopped command set out to make, as JSON")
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
