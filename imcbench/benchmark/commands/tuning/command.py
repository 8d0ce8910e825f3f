"""`imcbench.tune`: the same number of trials for every method, and the setting that wins."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.dry_run import describe_plan
from imcbench.benchmark.commands.from_options import execution_of
from imcbench.benchmark.commands.replaying import grouped
from imcbench.benchmark.commands.running import execute, records_of
from imcbench.benchmark.commands.tuning import rule
from imcbench.benchmark.commands.tuning.trials import EQUAL_TRIALS, TRIALS, Trials, tuning_options
from imcbench.benchmark.engine.command_line import flags_of
from imcbench.benchmark.engine.grid import MethodSetting
from imcbench.benchmark.engine.options import Options, merged
from imcbench.benchmark.engine.session import Session, open_session
from imcbench.benchmark.results.display_names import describe_params
from imcbench.benchmark.results.runs_file import to_frame
from imcbench.benchmark.results.schema import BROKEN, RunRecord
from imcbench.errors import InputError
from imcbench.files import check_writable
from imcbench.methods.finding import find_methods
from imcbench.methods.search import space_hash
from imcbench.methods.tunings import FILE, Tuning, add_tunings, read_tunings
from imcbench.text import plain_table

MAX_TRIALS = 1000

ByMethod = Mapping[str, Sequence[RunRecord]]


def tune(
    *, trials: int = EQUAL_TRIALS, dry_run: bool = False, quiet: bool = False, **options: Any
) -> pd.DataFrame:
    """Try settings from each method's search space, and keep the best as its preset `tuned`.

    The winners go to `tuned.toml` in the folder `out`, and the runs to `trials` inside it.

    Args:
        trials: per method. A space with fewer settings is tried in full.
        dry_run, quiet, options: as for `imcbench.run`. The default suite is the one for tuning.

    Returns:
        A row per run, with the columns of runs.csv. Trial 3 of `m` is the variant `m@trial3`.

    Example:
        >>> runs = tune(methods="knn-kmeans", datasets="wine", trials=2, out="mine", quiet=True)
        >>> runs[["method", "params"]].values.tolist()
        [['knn-kmeans@trial1', '{"front": "none"}'], ['knn-kmeans@trial2', '{"front": "pca"}']]
    """
    if not (isinstance(trials, int) and 1 <= trials <= MAX_TRIALS):
        raise InputError(f"--trials takes a count from 1 to {MAX_TRIALS}; got {trials!r}.")
    asked = tuning_options(options)
    check_writable(asked.out)
    read_tunings(asked.out)  # a damaged file should show now, not after the trials
    tuner = _Tuner(asked, trials)
    rows, summary = tuner.plan() if dry_run else tuner.run()
    if not quiet:
        print(summary)
    return to_frame(rows)


class _Tuner:
    """`plan` and `run` give the rows, and what to print."""

    def __init__(self, asked: Options, count: int) -> None:
        self.asked, self.trials = asked, Trials(asked, count)
        # A trial's number stands for one setting. The store keeps the fits of earlier ones.
        self.board = Board(asked.out / TRIALS, has_pages=False, replaces=True)
        methods = find_methods(asked.methods)
        searched = [spec for spec, method in methods.items() if method.search is not None]
        self.untuned = [method.name for method in methods.values() if method.search is None]
        params = {name: own for name, own in asked.params.items() if name not in self.untuned}
        flags = flags_of(
            replace(asked, params=params), methods=",".join(searched), preset=None, clusters=None
        )
        self.command = shlex.join(["imcbench", "tune", *flags, "--trials", str(count)])

    def plan(self) -> tuple[list[RunRecord], str]:
        """Until the first round is known, its first trials stand in for the finalists."""
        with self._session({}) as session:
            known = [row for row in session.records() if row.status != "pending"]
        stand_ins = list(range(1, rule.FINALISTS + 1))
        finalists = {trial.record.name: stand_ins for trial in self.trials.settings}
        for name, own in self._by_method(known).items():
            finalists[name] = rule.finalists(own) if rule.mean_scores(own) else stand_ins
        with self._session(finalists) as session:
            return records_of(session, self.command), describe_plan(session)

    def run(self) -> tuple[list[RunRecord], str]:
        any_finalist = {trial.record.name: [1] for trial in self.trials.settings}
        with self._session(any_finalist, first_round=False):
            pass  # bad data of the second round should show now, not after the first
        rows = self._round({}, first_round=True)
        if self.asked.shard[1] > 1:
            summary = "When all shards are done, run this command without --shard to finish."
        else:
            finalists = {name: rule.finalists(own) for name, own in self._by_method(rows).items()}
            rows += self._round(finalists, first_round=False)
            self._drop_earlier(rows)
            summary = _choose(self._by_method(rows), self.trials.settings, self.asked.out)
            if untuned := ", ".join(self.untuned):
                summary += f"\nWithout a search space, so run as they are: {untuned}."
        self.board.announce_changes()
        return rows, summary

    def _round(self, finalists: Mapping[str, list[int]], first_round: bool) -> list[RunRecord]:
        with self._session(finalists, first_round) as session:
            return execute(session, self.board, self.command)

    def _drop_earlier(self, rows: Sequence[RunRecord]) -> None:
        """An earlier tuning on these datasets may have had other finalists, or other rates."""
        names = {row.name for row in rows}
        met = {(row.method.rpartition("@")[0], row.dataset) for row in rows if row.data_hash}
        self.board.drop(
            lambda row: (
                (row.method.rpartition("@")[0], row.dataset) in met and row.name not in names
            )
        )

    @contextmanager
    def _session(
        self, finalists: Mapping[str, list[int]], first_round: bool = True
    ) -> Iterator[Session]:
        grid = self.trials.grid(lambda t: t.trial in finalists.get(t.record.name, []), first_round)
        board = self.board
        with open_session(grid, execution_of(self.asked), board.folder, board.records) as session:
            if unlabelled := [run.setup.dataset for run in session.runs if run.reference]:
                raise InputError(f"Tuning needs labels, and {unlabelled[0]} has none.")
            yield session

    def _by_method(self, rows: Sequence[RunRecord]) -> ByMethod:
        methods = {trial.name: trial.record.name for trial in self.trials.settings}
        return grouped(rows, lambda row: methods[row.method])


def _choose(rows: ByMethod, trials: Sequence[MethodSetting], out: Path) -> str:
    """Write each method's winner, and return a table of them."""
    tunings, lines = {}, []
    for name, own in sorted(rows.items()):
        tried = [trial for trial in trials if trial.record.name == name]
        counts = len(tried), sum(row.status in BROKEN for row in own)
        if not (scores := rule.final_scores(own)):
            lines.append([name, f"none: {own[0].message}", *counts, "", "", ""])
            continue
        best = next(iter(scores))
        tunings[name] = Tuning(
            trial=best,
            trials=len(tried),
            datasets=sorted({row.dataset for row in own if row.status == "ok"}),
            params=dict(tried[best - 1].params),
            source_hash=own[0].source_hash,
            space_hash=space_hash(tried[0].record),
            imports=merged(json.loads(row.imports or "{}") for row in own),
        )
        pair = rule.mean_scores([row for row in own if row.trial in (1, best)])
        lead = f"{100 * (pair[best] - pair[1]):+.1f}" if pair else ""
        setting = describe_params(json.dumps(tunings[name].params))
        lines.append([name, setting, *counts, best, f"{100 * scores[best]:.1f}", lead])
    header = ["Method", "Setting", "Trials", "Broken runs", "Best", "Mean score", "Over default"]
    table = plain_table(header, lines, left=2)
    if not tunings:
        return f"{table}\n\nNo trial has a score, so nothing was chosen."
    add_tunings(out, tunings)
    command = shlex.join(["imcbench", "run", "--out", str(out)])
    return f"{table}\n\nWrote {out / FILE}. Use it with: {command}"
