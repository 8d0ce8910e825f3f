"""What a study works with: runs through the store, and traces of their training."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from imcbench.api.running import metrics_column
from imcbench.data.container import MultiViewData
from imcbench.data.loading import find_dataset, load_record
from imcbench.data.masks import erase
from imcbench.data.views import Array
from imcbench.engine.cases import unpack
from imcbench.engine.grid import Run
from imcbench.engine.options import Given, settle
from imcbench.engine.scoring import Scorer
from imcbench.engine.session import Session
from imcbench.errors import InputError
from imcbench.report import runs_file


@dataclass(frozen=True, kw_only=True)
class Trace:
    """What one run showed of itself, in the dataset's row order.

    Attributes:
        run: its row of `Lab.runs`.
        data, masked: the whole dataset, and the views as the method got them.
        history: per snapshot, the `step`, the method's losses and the harness's scores.
        embeddings: the representation at each step.
        recovered: the views with the method's values in the gaps.
    """

    run: Mapping[str, Any]
    data: MultiViewData
    masked: Sequence[Array]
    history: pd.DataFrame
    embeddings: Mapping[int, Array]
    recovered: Sequence[Array]


class Lab:
    """Runs grids for a study. Results go to the store, and never to a leaderboard.

    Its options are those of `imcbench.run`. The ones given to a call come on top of them.

    Attributes:
        seeds, metrics: those that the options ask for.
        problems: a message for each run so far that failed or timed out.
    """

    def __init__(self, **options: Unpack[Given]) -> None:
        self._options = options
        settled = settle(options)
        self.seeds = settled.seeds
        self.metrics = [metric.name for metric in Scorer(settled.metrics).shown]
        self.problems: list[str] = []

    def runs(self, *, dry_run: bool = False, **options: Unpack[Given]) -> pd.DataFrame:
        """The runs of a grid, as `imcbench.run` returns them. A `dry_run` only checks the grid."""
        with self._session(options, (), dry_run) as session:
            common = {"metrics": metrics_column(session.scorer)}
            rows = [session.row(r) or r.columns | {"status": "pending"} for r in session.runs]
        return runs_file.typed(runs_file.as_text(row | common for row in rows))

    def traces(self, keep: str, **options: Unpack[Given]) -> list[Trace]:
        """The traces of a grid's finished runs.

        `keep` is `snapshots` or `embeddings`, for methods that take a `callback`, or `recovered`,
        for those with `recover`.
        """
        with self._session(options, (keep,)) as session:
            rows = {run: session.row(run) or {} for run in session.runs}
            traces = [_trace(session, run) for run, row in rows.items() if row["status"] == "ok"]
        if not traces:
            row = next(iter(rows.values()))
            raise InputError(f"No run finished. {row['method']}: {row['message']}.")
        return traces

    @contextmanager
    def _session(
        self, options: Given, keep: tuple[str, ...], dry_run: bool = False
    ) -> Iterator[Session]:
        with Session(settle(layered(self._options, options)), keep) as session:
            if not dry_run:
                session.execute()
                for row in filter(None, map(session.row, session.runs)):
                    if row["status"] in ("failed", "timeout"):
                        self.problems.append(f"{row['method']} {row['status']}: {row['message']}")
            yield session


def layered(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Options on top of others. Parameters are merged key by key."""
    params = {name: dict(values) for name, values in (below.get("params") or {}).items()}
    for name, values in (above.get("params") or {}).items():
        params.setdefault(name, {}).update(values)
    return {**below, **above, "params": params}


def _trace(session: Session, run: Run) -> Trace:
    result, row = session.store.get(run.key), session.row(run)
    assert result and row and run.case.data and run.case.mask
    record = next(
        found
        for found in map(find_dataset, session.options.datasets)
        if found.name == row["dataset"]
    )
    data = load_record(record, **json.loads(row["dataset_params"]))
    classes, arrays = run.case.data.classes, result.arrays
    history = [dict(losses) for losses in result.losses]
    for i, snapshot in enumerate(history):
        if classes and f"labels{i}" in arrays:
            scores = session.scorer.score(classes.get(), arrays[f"labels{i}"])
            snapshot |= {metric.name: scores[metric.name] for metric in session.scorer.shown}
    steps = {f"embedding{i}": int(losses["step"]) for i, losses in enumerate(result.losses)}
    return Trace(
        run=row,
        data=data,
        masked=erase(data.views, unpack(run.case.mask.get(), data.views)),
        history=pd.DataFrame(history),
        embeddings={step: arrays[name] for name, step in steps.items() if name in arrays},
        recovered=[array for name, array in arrays.items() if name.startswith("recovered")],
    )
