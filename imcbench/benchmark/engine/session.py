"""A grid from start to end: reuse what is known, fit the rest, and make a record of each run."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from imcbench.benchmark.engine.backends import results_of
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.grid import Alter, Grid, Run, plan
from imcbench.benchmark.engine.hashes import canonical, digest
from imcbench.benchmark.engine.job import OVER_MEMORY, Execution, Result
from imcbench.benchmark.engine.machine import describe_versions
from imcbench.benchmark.engine.progress import Forecast, progress_bar
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.engine.store import Store
from imcbench.benchmark.results.schema import Outcome, RunRecord
from imcbench.errors import InputError

_AS_IN_RESULT = ["seconds", "cpu_seconds", "peak_memory_mb", "timeout", "timeout_kind"]
_AS_IN_RESULT += ["device", "processor"]
_NOT_TRIED = "not tried, since the first seed exceeded a limit"


@contextmanager
def open_session(
    grid: Grid,
    execution: Execution,
    out: Path | None,
    earlier: Sequence[RunRecord] = (),
    published: Sequence[RunRecord] = (),
    keep: str = "",
    alter: Alter = lambda case, cache: case,
) -> Iterator["Session"]:
    """Plan a grid. Nothing is written until `execute`.

    Args:
        out: the folder of the store, or None to keep no result.
        earlier: the rows of the folder's runs.csv, which are reused like stored results.
        published: rows that the runs will be compared with.
        keep: what a study needs of each fit, as for `Lab.traces`.
        alter: what a study that breaks the protocol makes of each case.
    """
    if sys.platform == "win32":
        raise InputError("imcbench cannot run a benchmark on Windows itself. Use WSL.")
    scorer = Scorer(grid.metrics)
    # A method goes on in the precision of its rows, whatever `auto` would choose on this machine.
    rows = (row for row in [*published, *earlier] if row.precision not in ("", "native"))
    precisions = {(row.method, row.preset): row.precision for row in rows}
    trace = (keep,) if keep in ("snapshots", "embeddings") else ()
    outputs = tuple({*scorer.outputs, keep} & {"embedding", "recovered"})
    with closing(DiskCache()) as cache, tempfile.TemporaryDirectory() as scratch:
        runs = plan(grid, execution, cache, precisions, alter, trace=trace, outputs=outputs)
        # A debugger may have changed a fit, so its result is not kept for later.
        store = Store(out if out and not execution.debug else Path(scratch))
        yield Session(execution, runs, scorer, store, earlier)


class Session:
    """`pending` has a run for each fit that is still to do. Runs with one key share a fit."""

    def __init__(
        self,
        execution: Execution,
        runs: list[Run],
        scorer: Scorer,
        store: Store,
        earlier: Sequence[RunRecord],
    ) -> None:
        self.execution, self.runs, self.scorer, self.store = execution, runs, scorer, store
        self.forecast = Forecast(earlier)
        # Both are by key. On data without labels, a fit's outcome still lacks its scores.
        self._fitted: dict[str, Outcome] = {}
        self._scored: dict[str, Outcome] = {}
        rows: dict[str, list[RunRecord]] = {}
        for row in earlier:
            rows.setdefault(row.store_key, []).append(row)
        pending: dict[str, Run] = {}
        for run in (run for run in runs if not run.skipped):
            fits = list(filter(None, [run.reference, run]))
            stored = list(map(self._reuse_stored, fits))
            # A finished row of runs.csv is better than a stored time-out.
            if not (all(o and o.status != "timeout" for o in stored) or self._reuse_row(run, rows)):
                pending |= {fit.key: fit for fit in fits if fit.key not in self._fitted}
        self.pending = [run for run in pending.values() if not self._is_given_up(run)]

    def records(self) -> list[RunRecord]:
        return list(map(self.record, self.runs))

    def execute(self, after_each: Callable[[], object] = lambda: None) -> None:
        if not self.pending:
            return
        with progress_bar(self.pending, self.forecast, self.execution) as advance:
            for is_later in False, True:
                turn = [run for run in self.pending if bool(run.after) == is_later]
                if not (turn := [run for run in turn if not self._is_given_up(run)]):
                    continue
                with closing(results_of(turn, self.execution)) as results:
                    for run, result in results:
                        outcome = self._outcome(run, result)
                        self.store.put(run.key, result, run.setup)
                        self._fitted[run.key] = outcome
                        advance(run, result)
                        after_each()

    def record(self, run: Run) -> RunRecord:
        """The run's row. Its status is `pending` until it has finished."""
        if run.skipped:
            outcome = Outcome(status="skipped", message=run.skipped, loses=run.loses)
        elif self._is_given_up(run):
            outcome = Outcome(status="skipped", message=_NOT_TRIED, loses=True)
        elif run.key in self._scored:
            outcome = self._scored[run.key]
        elif not all(fit.key in self._fitted for fit in (run, run.reference) if fit):
            outcome = Outcome(key=run.key)
        elif run.reference and self._fitted[run.key].status == "ok":
            outcome = self._scored[run.key] = self._stability(run, run.reference)
        else:
            outcome = self._fitted[run.key]
        if self.execution.debug:
            outcome = replace(outcome, key="", log="")
        return RunRecord.of(run.setup, outcome, metrics=self.scorer.column)

    def result(self, run: Run) -> Result:
        """The stored result of a run that was fitted, now or before."""
        result = self.store.get(run.key)
        assert result is not None
        return result

    def _is_given_up(self, run: Run) -> bool:
        first = run.after and (self._scored.get(run.after.key) or self._fitted.get(run.after.key))
        return bool(first and (first.status == "timeout" or first.message.startswith(OVER_MEMORY)))

    def _reuse_stored(self, run: Run) -> Outcome | None:
        if run.key not in self._fitted and (result := self.store.get(run.key)):
            has_outputs = result.status != "ok" or set(run.job.outputs) <= set(result.outputs)
            if has_outputs and self._can_reuse(run, result, result.imports):
                self._fitted[run.key] = self._outcome(run, result)
        return self._fitted.get(run.key)

    def _reuse_row(self, run: Run, rows: dict[str, list[RunRecord]]) -> bool:
        if run.key in self.store.damaged:
            return False  # a fit restores its predictions
        for row in rows.get(run.key, []):
            scored = row.status != "ok" or self.scorer.has_scored(row)
            if scored and self._can_reuse(run, row, json.loads(row.imports or "{}")):
                self._scored[run.key] = row
                return True
        return False

    def _can_reuse(self, run: Run, old: Result | Outcome, imports: dict[str, str]) -> bool:
        """A failure is always tried again, and a time-out only under a longer limit."""
        if self.execution.refit or self.execution.debug or old.status == "failed":
            return False
        limits = self.execution.limits
        limit = limits.cpu_limit if old.timeout_kind == "cpu" else limits.timeout
        if old.status == "timeout" and (limit or float("inf")) > (old.timeout or 0):
            return False
        return run.job.code.is_current(imports)

    def _outcome(self, run: Run, result: Result) -> Outcome:
        """What a row says of a result. Its scores are left in the result, to be stored with it."""
        outcome = Outcome(status=result.status, message=result.message)
        if result.labels is not None and (classes := run.case.classes()) is not None:
            outcome = self.scorer.score(classes, run.case, result)
        imports = canonical(result.imports) if result.imports else ""
        return replace(
            outcome,
            **{name: getattr(result, name) for name in _AS_IN_RESULT},
            loses=result.status == "skipped" or None,  # a refusal that its record does not declare
            clusters_found=None if result.labels is None else int(result.labels.max()) + 1,
            versions=describe_versions(result.versions),
            imports=imports,
            key=f"{run.key}-{digest([imports.encode()])[:8]}" if imports else run.key,
            diagnostics=canonical(result.diagnostics) if result.diagnostics else "",
            log=Store.log_name(run.key) if result.broke else "",
        )

    def _stability(self, run: Run, reference: Run) -> Outcome:
        """Score against the method's own clusters without masking."""
        masked, unmasked = self._fitted[run.key], self._fitted[reference.key]
        if unmasked.status != "ok":
            return replace(unmasked, key=masked.key, message=f"without masking: {unmasked.message}")
        own_clusters = self.result(reference).labels
        assert own_clusters is not None
        new = self.scorer.score(own_clusters, run.case, self.result(run))
        scored = ["scores", "message", "failed_metrics", "metric_hashes"]
        return replace(masked, **{name: getattr(new, name) for name in scored})
