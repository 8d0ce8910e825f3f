"""A grid and its store: what is known already, running the rest, and a row for each run."""

from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from imcbench.engine.grid import Run, plan
from imcbench.engine.hashes import canonical
from imcbench.engine.job import Limits, Result
from imcbench.engine.local import Machine
from imcbench.engine.options import Options
from imcbench.engine.progress import Forecast, kind_of, progress_bar
from imcbench.engine.scoring import Scorer
from imcbench.engine.shelf import Shelf
from imcbench.engine.store import Store, is_final
from imcbench.errors import InputError

if TYPE_CHECKING:
    from imcbench.engine.remote import Cluster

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
        try:
            self._plan()
        except BaseException:
            self._shelf.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._shelf.close()

    def _plan(self) -> None:
        self.runs = plan(self.options, self._shelf, self._keep)
        # Cells with one key, such as a rate that hides nothing and rate 0, are one fit.
        needed = {r.key: r for run in self.runs for r in (run.reference, run) if r and r.key}
        self.pending: list[Run] = []
        for key, run in needed.items():
            result = self.store.get(key)
            if result and is_final(result, self.options.timeout):
                self._outcomes[key] = self._outcome(run, result)
            else:
                self.pending.append(run)

    def execute(self, after_each: Callable[[], None] = lambda: None) -> None:
        if not self.pending:
            return
        with (
            closing(self._backend()) as backend,
            closing(backend.run(self.pending)) as results,
            progress_bar(self.pending, self.forecast, lambda: backend.jobs) as advance,
        ):
            for run, result in results:
                self._record(run, result)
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

    def _backend(self) -> "Machine | Cluster":
        options = self.options
        limits = Limits(options.timeout, options.memory, options.device)
        if not options.scheduler:
            return Machine(options.jobs, limits)
        if not find_spec("distributed"):
            raise InputError("--scheduler needs Dask: pip install 'imcbench[dask]'")
        from imcbench.engine.remote import Cluster

        return Cluster(options.scheduler, limits)

    def _record(self, run: Run, result: Result) -> None:
        if result.broke and (stored := self.store.get(run.key)) and not stored.broke:
            result = stored  # another command in this folder has finished the run meanwhile
        outcome = self._outcome(run, result)
        self.store.put(run.key, result, {name: run.columns[name] for name in CELL})
        self._outcomes[run.key] = outcome

    def _outcome(self, run: Run, result: Result) -> Row:
        """What a row says of a result. Its scores are left in the result, to be stored with it."""
        names = ["status", "message", "seconds", "cpu_seconds", "peak_memory_mb", "device"]
        outcome = {name: getattr(result, name) for name in names}
        log = result.broke and self.store.log(run.key).relative_to(self.options.out)
        outcome["log"] = log.as_posix() if log else ""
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
