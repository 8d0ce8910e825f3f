"""What a study works with: runs through the store, and traces of their training."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from imcbench.benchmark.commands.from_options import execution_of, grid_of
from imcbench.benchmark.engine.grid import Grid, Run
from imcbench.benchmark.engine.job import Result
from imcbench.benchmark.engine.options import Options, merged, param_owners, resolve_options
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.engine.session import Session, open_session
from imcbench.benchmark.engine.unfair import unfair_case
from imcbench.benchmark.results.runs_file import to_frame
from imcbench.benchmark.results.schema import BROKEN
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, unknown
from imcbench.plugin import registry
from imcbench.plugin.records import Metric, Params


@dataclass(frozen=True, kw_only=True)
class Trace:
    """What one run showed of itself, in the dataset's row order.

    Attributes:
        run: its row of `Lab.runs`.
        data, masked: the whole dataset, and the views with the hidden values erased.
        history: per snapshot, the `step`, the method's losses and the harness's scores.
        embeddings: the representation at each step.
        recovered: the views with the method's values in the gaps, in the data's own units.
    """

    run: Mapping[str, Any]
    data: MultiViewData
    masked: Sequence[Array]
    history: pd.DataFrame
    embeddings: Mapping[int, Array]
    recovered: Sequence[Array]


class Lab:
    """Runs grids for a study. Results go to the store, and never to a leaderboard.

    Args:
        options: those of `imcbench.run`. The ones given to a call come on top of them.

    Attributes:
        seeds, metrics: those that the options ask for.
        percentages: those of the metrics that tables and figures show as percentages.
        problems: a message for each run so far that failed or timed out.

    Example:
        >>> lab = Lab(methods="knn-kmeans", datasets="wine", rates=0.5, seeds=1)
        >>> runs = lab.sweep([{"knn-kmeans": {"n_neighbors": n}} for n in (1, 9)])
        >>> runs[["setting", "status"]].values.tolist()
        [[0, 'ok'], [1, 'ok']]
    """

    def __init__(self, **options: Any) -> None:
        resolved = resolve_options(options)
        # A study looks at the method itself, which the PCA step of a tuned setting would hide.
        preset = options.get("preset") or resolved.suite.preset or "fast"
        self._options = {**options, "preset": preset}
        self.seeds, self.metrics = resolved.seeds, Scorer(resolved.metrics).shown
        self.percentages = [name for name in self.metrics if registry.find(Metric, name).percent]
        self.problems: list[str] = []

    def runs(self, *, dry_run: bool = False, **options: Any) -> pd.DataFrame:
        """The runs of a grid, as `imcbench.run` returns them. A `dry_run` only checks the grid."""
        with self._session(*self._grid(options), dry_run=dry_run) as session:
            return to_frame(session.records())

    def unfair_runs(
        self,
        *,
        prepare: Callable[[Views, Views], Views] | None = None,
        sorted_by_class: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """The runs of a grid that breaks the protocol, to measure what that does to scores.

        Args:
            prepare: takes the whole views and the masked ones, and returns views of those shapes.
                They are masked, and the method gets them.
            sorted_by_class: the method gets the rows in the order of their classes.
        """
        alter = partial(unfair_case, prepare, sorted_by_class)
        with self._session(*self._grid(options), alter=alter) as session:
            return to_frame(session.records())

    def sweep(self, settings: Sequence[Mapping[str, Params]]) -> pd.DataFrame:
        """The runs of one grid with a variant of each method per setting, `{METHOD: {KEY: VALUE}}`.

        The column `method` has the method's own name, and `setting` the index into `settings`.
        """
        grid, options = self._grid({})
        owners = {method.name: param_owners(method.name) for method in grid.methods}
        if strays := set[str]().union(*settings).difference(*owners.values()):
            raise unknown("name in --param:", min(strays), set[str]().union(*owners.values()))
        trials = [
            method.as_trial(number, merged(setting.get(owner, {}) for owner in owners[method.name]))
            for method in grid.methods
            for number, setting in enumerate(settings, 1)
        ]
        with self._session(replace(grid, methods=trials), options) as session:
            runs = to_frame(session.records())
        names = [run.setup.method.replace(f"@trial{run.setup.trial}", "") for run in session.runs]
        runs = runs.assign(method=names, setting=runs["trial"] - 1)
        return runs.sort_values("setting", kind="stable", ignore_index=True)

    def traces(self, keep: str, **options: Any) -> list[Trace]:
        """The traces of a grid's finished runs.

        Args:
            keep: `snapshots`, for methods that take a `callback`; `embeddings`, for those too, or
                else the final `embedding_` alone; or `recovered`, for those with `recover` or
                `completed_`.
        """
        grid, resolved = self._grid(options)
        datasets = {dataset.record.name: dataset for dataset in grid.datasets}
        with self._session(grid, resolved, keep=keep) as session:
            records = session.records()
            traces = [
                _trace(session, run, datasets[row.dataset].load())
                for run, row in zip(session.runs, records, strict=True)
                if row.status == "ok"
            ]
        if not (traces := [trace for trace in traces if trace.recovered or keep != "recovered"]):
            cause = records[0].message or "gives no recovered views"
            raise InputError(f"No run has a trace. {records[0].method}: {cause}.")
        return traces

    def _grid(self, options: Params) -> tuple[Grid, Options]:
        resolved = resolve_options(layered(self._options, options))
        return grid_of(resolved), resolved

    @contextmanager
    def _session(
        self, grid: Grid, options: Options, dry_run: bool = False, **asked: Any
    ) -> Iterator[Session]:
        with open_session(grid, execution_of(options), options.out, **asked) as session:
            if not dry_run:
                session.execute()
                broken = (row for row in session.records() if row.status in BROKEN)
                self.problems += [f"{r.method} {r.status}: {r.message}" for r in broken]
            yield session


def layered(below: Params, above: Params) -> dict[str, Any]:
    """Options on top of others. Parameters are merged key by key."""
    layers = below.get("params") or {}, above.get("params") or {}
    params = {name: merged(layer.get(name, {}) for layer in layers) for name in merged(layers)}
    return {**below, **above, "params": params}


def _trace(session: Session, run: Run, data: MultiViewData) -> Trace:
    result, classes = session.result(run), run.case.classes()
    history, embeddings = [dict(losses) for losses in result.losses], {}
    for i, snapshot in enumerate(history):
        if f"embedding{i}" in result.arrays:
            embeddings[int(snapshot["step"])] = result.arrays[f"embedding{i}"]
        if classes is not None and f"labels{i}" in result.arrays:
            labelled = Result("ok", labels=result.arrays[f"labels{i}"])
            scores = session.scorer.score(classes, run.case, labelled).scores
            snapshot |= {name: scores[name] for name in session.scorer.shown if name in scores}
    return Trace(
        run=dict(to_frame([session.record(run)]).iloc[0]),
        data=data,
        masked=run.case.masked(),
        history=pd.DataFrame(history),
        embeddings=embeddings,
        recovered=result.recovered,
    )
