"""`imcbench.tune`: the same number of trials for every method, and the setting that wins."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.dry_run import describe_plan
from imcbench.benchmark.commands.from_options import execution_of, grid_of
from imcbench.benchmark.commands.running import execute, records_of
from imcbench.benchmark.engine.command_line import flags_of
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.options import Options, merged, resolve_options
from imcbench.benchmark.engine.session import open_session
from imcbench.benchmark.results.display_names import describe_params
from imcbench.benchmark.results.runs_file import to_frame
from imcbench.benchmark.results.schema import BROKEN, CASE, RunRecord, parse_metrics
from imcbench.errors import InputError
from imcbench.files import check_writable
from imcbench.methods.finding import check_method_params, find_methods, preset_params
from imcbench.methods.search import checked_space, space_hash, trial_settings
from imcbench.methods.tunings import FILE, Tuning, add_tunings, read_tunings
from imcbench.plugin import registry
from imcbench.plugin.records import Method, Params, Suite
from imcbench.text import plain_table

EQUAL_TRIALS, MAX_TRIALS = 16, 1000
TRIALS = "trials"  # the folder of their runs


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
    asked = _resolved(options, trials)
    # A trial's number stands for one setting. The store keeps the fits of earlier ones.
    grid, board = _trials(asked, trials), Board(asked.out / TRIALS, has_pages=False, replaces=True)
    methods = find_methods(asked.methods)
    searched = [spec for spec, method in methods.items() if method.search is not None]
    untuned = [method.name for method in methods.values() if method.search is None]
    asked = replace(asked, params={n: v for n, v in asked.params.items() if n not in untuned})
    flags = flags_of(asked, methods=",".join(searched), preset=None, clusters=None)
    command = shlex.join(["imcbench", "tune", *flags, "--trials", str(trials)])
    with open_session(grid, execution_of(asked), board.folder, board.records) as session:
        if unlabelled := [run.setup.dataset for run in session.runs if run.reference]:
            raise InputError(f"Tuning needs labels, and {unlabelled[0]} has none.")
        if dry_run:
            if not quiet:
                print(describe_plan(session))
            return to_frame(records_of(session, command))
        runs = to_frame(execute(session, board, command))
    board.announce_changes()
    if asked.shard[1] > 1:
        summary = "When all shards are done, run this command without --shard to choose settings."
    else:
        names = runs["method"].map({run.setup.method: run.job.method.name for run in session.runs})
        summary = _choose(runs, names, grid.methods, asked.out) + (
            f"\nWithout a search space, so run as they are: {', '.join(untuned)}." * bool(untuned)
        )
    if not quiet:
        print(summary)
    return runs


def tuning_suite() -> str | None:
    return next((s.name for s in registry.records(Suite).values() if s.for_tuning), None)


def planned_trials(spec: str, out: Path) -> list[RunRecord]:
    """The runs that `imcbench tune` makes of one method when no other flag is given."""
    asked = _resolved({"methods": [spec], "out": out}, EQUAL_TRIALS)
    with open_session(_trials(asked, EQUAL_TRIALS), execution_of(asked), None) as session:
        return session.records()


def winning_trial(trials: Sequence[RunRecord]) -> str:
    """The `common_params` of the best among one method's trials, or nothing if none has a score."""
    runs = to_frame(trials)
    if (ranks := mean_ranks(runs)).empty:
        return ""
    return str(runs["common_params"][runs["trial"] == _best(ranks)].iloc[0])


def mean_ranks(runs: pd.DataFrame) -> pd.Series:
    """Each trial's rank among one method's, averaged over cases, seeds and metrics.

    Equal scores share their ranks, and a trial without a score takes the last.
    """
    ranks = []
    for metric in parse_metrics(runs["metrics"]).values():
        if metric.ranked and metric.shown and metric.name in runs:
            scores = runs.pivot(index=[*CASE, "seed"], columns="trial", values=metric.name)
            ranked = scores.round(6).rank(axis=1, ascending=not metric.higher_is_better)
            ranks.append(ranked.dropna(how="all").fillna(scores.shape[1]))
    return pd.concat(ranks).mean().dropna() if ranks else pd.Series()


def _best(ranks: pd.Series) -> int:
    """A tie goes to the earlier trial."""
    return int(ranks.index[int(ranks.round(9).argmin())])


def _resolved(given: Params, trials: int) -> Options:
    if not (isinstance(trials, int) and 1 <= trials <= MAX_TRIALS):
        raise InputError(f"--trials takes a count from 1 to {MAX_TRIALS}; got {trials!r}.")
    options = resolve_options({**given, "suite": given.get("suite") or tuning_suite()})
    if options.preset != "fast":
        raise InputError(f"Tuning starts from preset fast, not {options.preset}.")
    check_writable(options.out)
    read_tunings(options.out)  # a damaged file should show now, not after the trials
    return options


def _trials(asked: Options, trials: int) -> Grid:
    grid = grid_of(asked)
    if not (searched := [method for method in grid.methods if method.record.search is not None]):
        raise InputError(
            "None of these methods has a search space. Give its record or its class "
            'one, such as search = {"alpha": [0.1, 1, 10]}.'
        )
    numbered = (
        method.as_trial(number, setting)
        for method in searched
        for number, setting in enumerate(_settings(method.record, method.params, trials), 1)
    )
    return replace(grid, methods=list(numbered))


def _settings(method: Method, given: Params, trials: int) -> list[dict[str, Any]]:
    """What the user gave holds in every trial, and is not searched."""
    space = checked_space(method)
    for name, values in space.items():
        for value in values:
            try:
                check_method_params(method, "fast", {**given, name: value})
                json.dumps(value)
            except (InputError, TypeError) as error:
                raise InputError(f"Mend the search space of {method.name}. {error}") from error
    free = replace(method, search={name: space[name] for name in space if name not in given})
    settings = trial_settings(free, {**preset_params(method, "fast"), **given}, trials)
    complete = ({**setting, **given} for setting in settings)
    return list({repr(sorted(setting.items())): setting for setting in complete}.values())


def _choose(
    runs: pd.DataFrame, names: pd.Series, trials: Sequence[MethodSetting], out: Path
) -> str:
    """Write each method's winner, and return a table of them. `names` has each run's method."""
    tunings, rows = {}, []
    for name, own in runs.groupby(names):
        tried = [dict(trial.params) for trial in trials if trial.record.name == name]
        counts = len(tried), own["status"].isin(BROKEN).sum()
        if (ranks := mean_ranks(own)).empty:
            rows.append([name, f"none: {own['message'].iloc[0]}", *counts, "", "", ""])
            continue
        best = _best(ranks)
        datasets = sorted(own.loc[own["status"] == "ok", "dataset"].unique())
        source_hash, imports = own["source_hash"].iloc[0], own["imports"].unique()
        tunings[str(name)] = Tuning(
            trial=best,
            trials=len(tried),
            datasets=datasets,
            params=tried[best - 1],
            source_hash=source_hash,
            space_hash=space_hash(next(t.record for t in trials if t.record.name == name)),
            imports=merged(json.loads(text or "{}") for text in imports),
        )
        setting = describe_params(json.dumps(tried[best - 1]))
        rows.append([name, setting, *counts, best, f"{ranks[best]:.2f}", f"{ranks[1]:.2f}"])
    header = ["Method", "Setting", "Trials", "Broken runs", "Best", "Mean rank", "Default's"]
    table = plain_table(header, rows, left=2)
    if not tunings:
        return f"{table}\n\nNo trial has a score, so nothing was chosen."
    add_tunings(out, tunings)
    command = shlex.join(["imcbench", "run", "--preset", "tuned", "--out", str(out)])
    return f"{table}\n\nWrote {out / FILE}. Use it with: {command}"
