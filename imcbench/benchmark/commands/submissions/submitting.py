"""`imcbench submit`: gathers one method's runs and predictions, checks them, and writes them."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from imcbench.benchmark.commands.against import place_of
from imcbench.benchmark.commands.replaying import Replayer, grouped
from imcbench.benchmark.commands.submissions import files
from imcbench.benchmark.commands.submissions.code import Code, check_code
from imcbench.benchmark.commands.submissions.files import Refused, Submission, run_name
from imcbench.benchmark.commands.submissions.leaderboard import Leaderboard
from imcbench.benchmark.commands.submissions.reviewing import Scrutiny, replayer_for, review
from imcbench.benchmark.commands.submissions.rows import checked_rows
from imcbench.benchmark.commands.tuning.rule import finalists
from imcbench.benchmark.commands.tuning.trials import TRIALS
from imcbench.benchmark.engine.store import Store
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.merging import differences
from imcbench.benchmark.results.schema import RunRecord
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.files import check_writable
from imcbench.methods.finding import wrong_view_count
from imcbench.plugin.records import Method


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the submitter states. Where that is None, the runs in `folder` say it."""

    folder: Path
    method: str | None
    against: str | None
    preset: str | None
    by: str
    source: str
    sample: int
    out: Path


def submit(asked: Request) -> list[Path]:
    """Print each check as it passes, and return the files. A failed check raises `Refused`."""
    if not (asked.by.strip() and asked.source.strip() and asked.sample >= 1):
        raise InputError("--by and --source must not be empty, and --sample must be 1 or more.")
    check_writable(asked.out)
    records = runs_file.read_existing(asked.folder)
    own = [row for row in records if not row.borrowed]
    against = asked.against or _only({row.borrowed for row in records}, "against")
    name = asked.method or _only({row.base_method for row in own}, "method")
    if any(row.external and row.method == name for row in own):
        raise Refused(f"The labels of {name} were made outside imcbench, so cannot be verified.")
    is_spec = asked.method and (":" in name or all(row.method != name for row in own))
    code = Code.named(name) if is_spec else Code.installed(name, "--method")
    with closing(Leaderboard(against)) as board:
        home = asked.out / "leaderboards" / board.folder.resolve().name
        beside = files.submissions_in(home)
        board.check_name(
            code.method.name, asked.by.strip(), files.submissions_in(board.folder) | beside
        )
        submission = _gathered(asked, own, code, board)
        submission = review(
            submission, code, board, Scrutiny(secrets.randbelow(10**6), asked.sample)
        )
    folder = home / files.ENTRIES / submission.folder_name
    for path, earlier in beside.items():
        if (earlier.method, earlier.preset) == (submission.method, submission.preset):
            print(f"This replaces your submission from {earlier.source}.")
            folder = path
    return files.write(folder, submission)


def _gathered(asked: Request, own: list[RunRecord], code: Code, board: Leaderboard) -> Submission:
    """A row for each place of the leaderboard and of the trials, and their labels."""
    method = code.method
    own = [row for row in own if row.method == method.name and row.data_hash]
    presets = {row.preset for row in board.own}
    if len(presets) > 1:
        presets &= {row.preset for row in own}
    plan = board.plan(preset := asked.preset or _only(presets, "preset"))
    trials = _trials(asked.folder, code, board) if preset == "tuned" else []
    submission = Submission(
        method=method.name,
        preset=preset,
        run_by=asked.by.strip(),
        source=asked.source,
        min_views=method.min_views,
        max_views=method.max_views,
        runs=_nearest(own, code.runs(plan, trials), method),
        trials=trials,
    )
    labels = _stored(submission.runs, asked.folder) | _stored(trials, asked.folder / TRIALS)
    for rows in submission.runs, trials:
        if lost := [row for row in rows if row.status == "ok" and run_name(row) not in labels]:
            check_code(checked_rows(submission, board), code, plan)  # before any fit
            own_plan = board.trials(method.max_views) if lost[0].trial else plan
            labels |= _fitted(lost, replayer_for(code, own_plan, {}))
    return replace(submission, predictions=labels)


def _trials(folder: Path, code: Code, board: Leaderboard) -> list[RunRecord]:
    """The first round, and the second of its finalists. Earlier tunings may have left others."""
    if not (rows := _nearest(runs_file.read(folder / TRIALS), code.trials, code.method)):
        return []
    first = board.trials(code.method.max_views).first_round().cases
    best = finalists([row for row in rows if place_of(row) in first])
    return [row for row in rows if place_of(row) in first or row.trial in best]


def _nearest(
    rows: Sequence[RunRecord], planned: Sequence[RunRecord], method: Method
) -> list[RunRecord]:
    """Of the rows of each planned run's name, the latest that is most like it."""
    by_name, found = grouped(reversed(rows), lambda row: row.name), []
    for wanted in (wanted for wanted in planned if wanted.name in by_name):
        row = min(by_name[wanted.name], key=lambda row: len(differences(row, wanted)))
        # A skip for the memory or time that the method's record expects.
        could_run = wanted.mask_hash and not wrong_view_count(method, wanted.n_views or 0)
        is_declined = row.status == "skipped" and could_run and (method.memory or method.hopeless)
        found.append(replace(row, loses=True) if is_declined else row)
    return found


def _stored(rows: Sequence[RunRecord], folder: Path) -> dict[str, Array]:
    store = Store(folder)
    results = {run_name(r): store.get(r.store_key) for r in rows if r.status == "ok"}
    return {name: r.labels for name, r in results.items() if r and r.labels is not None}


def _fitted(rows: Sequence[RunRecord], replayer: Replayer) -> dict[str, Array]:
    print(f"The predictions of {len(rows)} runs are not stored, so these are fitted again.")
    labels = {}
    for row, refit in zip(rows, replayer.refit(rows), strict=True):
        if refit.labels is None:
            raise Refused(f"The run for {place_of(row)} does not finish now: {refit.row.message}")
        labels[run_name(row)] = refit.labels
    return labels


def _only(values: set[str], flag: str) -> str:
    if len(values := values - {""}) != 1:
        found = ", ".join(sorted(values)) or "none"
        raise InputError(f"Choose with --{flag}: these runs have {found}.")
    return values.pop()
