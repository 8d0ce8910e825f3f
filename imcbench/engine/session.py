"""A grid and its store: what is known already, running the rest, and a row for each run."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from imcbench.engine.grid import Run, plan
from imcbench.engine.hashes import canonical
from imcbench.engine.job import Limits, Result
from imcbench.engine.local import run_locally
from imcbench.engine.options import Options
from imcbench.engine.progress import Forecast, kind_of, progress_bar
from imcbench.engine.scoring import Scorer
from imcbench.engine.shelf import Shelf
from imcbench.engine.store import Store, is_final
from imcbench.files import write_atomically

Row = dict[str, Any]
CELL = ["dataset", "masking", "rate", "seed", "method", "preset"]


class Session:
    """Plans on entry, which writes nothing. `execute` then fits what the store lacks."""

    def __init__(self, options: Options, keep: tuple[str, ...] = ()) -> None:
        self.options = options
        self.scorer = Scorer(options.metrics)
        self.store = Store(options.out)
        self.forecast = Forecast()
        self._keep = keep
        self._outcomes: dict[str, Row] = {}
        self._stabilities: dict[str, Row] = {}

    def __enter__(self) -> Self:
        self._shelf = Shelf()
        self.runs = plan(self.options, self._shelf, self._keep)
        # Cells with one key, such as a rate that hides nothing and rate 0, are one fit.
        needed = {r.key: r for run in self.runs for r in (run.reference, run) if r and r.key}
        self.pending = []
        for key, run in needed.items():
            result = self.store.get(key)
            if result and is_final(result, self.options.timeout):
                self._outcomes[key] = self._outcome(run, result)
            else:
                self.pending.append(run)
        return self

    def __exit__(self, *_: object) -> None:
        self._shelf.close()

    def execute(self, after_each: Callable[[], None] = lambda: None) -> None:
        if not self.pending:
            return
        bar = progress_bar(self.pending, self.forecast, self.options.jobs)
        with closing(self._results()) as results, bar as advance:
            for run, result in results:
                outcome = self._outcome(run, result)
                self.store.put(run.key, result, {name: run.columns[name] for name in CELL})
                if outcome["log"]:
                    log = "\n\n".join([result.message, result.traceback, result.output])
                    write_atomically(
                        self.options.out / outcome["log"], log.encode(errors="replace")
                    )
                self._outcomes[run.key] = outcome
                advance(run)
                after_each()

    def row(self, run: Run) -> Row | None:
        """The run's row, or None if it has not finished."""
        if run.skipped:
            return run.columns | {"status": "skipped", "message": run.skipped}
        if not all(r.key in self._outcomes for r in (run, run.reference) if r):
            return None
        row = run.columns | self._outcomes[run.key]
        if run.reference and row["status"] == "ok":
            if run.key not in self._stabilities:
                self._stabilities[run.key] = self._stability(run, run.reference)
            row |= self._stabilities[run.key]
        return row

    def _results(self) -> Generator[tuple[Run, Result], None, None]:
        options = self.options
        limits = Limits(options.timeout, options.memory, options.device)
        if options.scheduler:
            from imcbench.engine.remote import run_on_dask

            return run_on_dask(self.pending, limits, options.scheduler)
        return run_locally(self.pending, limits, options.jobs)

    def _outcome(self, run: Run, result: Result) -> Row:
        """What a row says of a result. Its scores are left in the result, to be stored with it."""
        names = ["status", "message", "seconds", "cpu_seconds", "peak_memory_mb", "device"]
        outcome = {name: getattr(result, name) for name in names}
        broke = result.status in ("failed", "timeout")
        outcome["log"] = Path("logs", f"{run.key}.txt").as_posix() if broke else ""
        outcome["versions"] = " ".join(f"{k}={v}" for k, v in sorted(result.versions.items()))
        outcome["diagnostics"] = canonical(result.diagnostics) if result.diagnostics else ""
        if result.seconds is not None:
            self.forecast.observe(*kind_of(run)[:2], result.seconds)
        if result.labels is not None:
            outcome["clusters_found"] = int(result.labels.max()) + 1
            if run.case.data and run.case.data.classes:
                classes = run.case.data.classes.get()
                outcome |= self.scorer.score(classes, result.labels, result.scores)
        return outcome

    def _stability(self, run: Run, reference: Run) -> Row:
        """Scores against the method's own clusters without masking."""
        masked, unmasked = self.store.get(run.key), self.store.get(reference.key)
        if masked and unmasked and masked.labels is not None and unmasked.labels is not None:
            return self.scorer.score(unmasked.labels, masked.labels)
        outcome = self._outcomes[reference.key]
        status = "failed" if outcome["status"] == "ok" else outcome["status"]
        return {"status": status, "message": f"without masking: {outcome['message']}"}
