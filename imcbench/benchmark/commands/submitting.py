"""`imcbench submit`: checks one method's runs, and writes them as a submission to a leaderboard."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomli_w

from imcbench.benchmark.commands.against import PublishedBoard, place_of
from imcbench.benchmark.commands.from_options import execution_of, grid_of
from imcbench.benchmark.commands.replaying import Replayer
from imcbench.benchmark.commands.tuning import TRIALS, planned_trials, winning_trial
from imcbench.benchmark.commands.verifying import draw_sample, verify
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.engine.session import open_session
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.merging import differences
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError
from imcbench.files import check_writable, write_atomically
from imcbench.methods.finding import find_method
from imcbench.plugin.records import Method
from imcbench.text import file_name

ENTRIES = "entries"  # in a leaderboard's folder, with a folder per method


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What the submitter states. Where that is None, the runs in `folder` say it."""

    folder: Path
    method: str | None
    against: str | None
    preset: str | None
    by: str
    source: str
    sample: int
    out: Path


def submit(asked: Submission) -> list[Path]:
    """Print each check as it passes, and return the files. A failed check raises InputError."""
    if not (asked.by.strip() and asked.source.strip() and asked.sample >= 1):
        raise InputError("--by and --source must not be empty, and --sample must be 1 or more.")
    check_writable(asked.out)
    records = runs_file.read_existing(asked.folder)
    own = [row for row in records if not row.borrowed]
    board = PublishedBoard(asked.against or _only({r.borrowed for r in records}, "against"))
    spec = asked.method or _only({row.base_method for row in own}, "method")
    if any(row.external and row.method == spec for row in own):
        raise InputError(f"The labels of {spec} were made outside imcbench, so cannot be verified.")
    method = find_method(spec)
    if "@" in method.name:
        raise InputError(
            f"{method.name} is a variant. A submission is a method under its own preset."
        )
    if any(row.method == method.name and not row.run_by for row in board.records):
        raise InputError(f"{board.name} has {method.name} already.")
    own = [row for row in own if row.method == method.name]
    presets = {row.preset for row in board.records}
    if len(presets) > 1:
        presets &= {row.preset for row in own}
    given = {"methods": [spec], "preset": asked.preset or _only(presets, "preset")}
    options = resolve_options(board.complete({**given, "out": asked.folder}))
    # The runs that a plain `imcbench run --against` would make now.
    with open_session(grid_of(options), execution_of(options), None, own) as session:
        planned = {place_of(row): row for row in session.records()}
    rows = _complete_rows(own, planned, board, method.name)
    print(f"ok  complete: {len(rows)} runs of {method.name}")
    board.rows_beside(rows)
    _check_current(rows, planned, board)
    print(f"ok  the data and masks of {board.name}, the installed code, and its preset's setting")
    trials = _equal_trials(rows, method, spec, asked.folder)
    print(f"ok  {'tuned equally' if trials else 'not tuned, so there are no trials to check'}")
    replayer = Replayer(Execution(jobs=options.jobs), [method])
    print(f"ok  {_verified(rows, replayer, asked.sample)} runs were fitted again, and agree")
    folder = asked.out / "leaderboards" / board.folder.resolve().name / ENTRIES
    return _write(folder / file_name(method.name), rows, trials, asked)


def with_entries(folder: Path) -> list[RunRecord]:
    """A leaderboard's own rows, and those of the submissions that its folder has now."""
    entries = sorted((folder / ENTRIES).glob(f"*/{runs_file.NAME}"))
    own = [row for row in runs_file.read(folder) if not row.run_by]
    added = [row for path in entries for row in runs_file.read(path.parent)]
    methods = {row.method for row in own}
    if bad := next((row for row in added if not row.run_by or row.method in methods), None):
        raise InputError(
            f"A submission's rows of {bad.method} were not written by `imcbench submit`."
        )
    return own + added


def _only(values: set[str], flag: str) -> str:
    if len(values := values - {""}) != 1:
        found = ", ".join(sorted(values)) or "none"
        raise InputError(f"Choose with --{flag}: these runs have {found}.")
    return values.pop()


def _complete_rows(
    rows: Sequence[RunRecord], planned: dict[str, RunRecord], board: PublishedBoard, name: str
) -> list[RunRecord]:
    """A row for every planned place. Failures and time-outs count, and stay in."""
    found = [row for row in rows if row.data_hash and place_of(row) in planned]
    if absent := sorted(planned.keys() - set(map(place_of, found))):
        flags = f"--against {board.name} --preset {planned[absent[0]].preset}"
        raise InputError(
            f"{name} lacks {len(absent)} of the {len(planned)} runs of {board.name}, the first "
            f"for {absent[0]}. Finish them with `imcbench run {flags}`."
        )
    return found


def _check_current(
    rows: Sequence[RunRecord], planned: dict[str, RunRecord], board: PublishedBoard
) -> None:
    if any(row.precision == "bfloat16" for row in rows):
        raise InputError("A leaderboard needs float32 or better. Run with --precision float32.")
    for row in rows:
        if reasons := differences(row, planned[place_of(row)]):
            raise InputError(
                f"The run for {place_of(row)} had other {' and '.join(reasons)} than {row.method} "
                f"has now. Run it again with --against {board.name}, and without --param."
            )


def _equal_trials(
    rows: Sequence[RunRecord], method: Method, spec: str, folder: Path
) -> list[RunRecord]:
    """The trials of a plain `imcbench tune`, whose winner must be the rows' setting."""
    if rows[0].preset != "tuned" or (method.search is None and "tuned" not in method.presets):
        return []
    remedy = f"Run `imcbench tune --methods {spec} --out {folder}`, and then the leaderboard again."
    if method.search is None:
        raise InputError(f"{method.name} has a preset tuned, but no search space. Give it one.")
    recorded = {row.name: row for row in runs_file.read(folder / TRIALS)}
    trials = []
    for planned in planned_trials(spec, folder):
        if not (trial := recorded.get(planned.name)) or differences(trial, planned):
            lacking = f"{planned.method} has no current run on {planned.dataset}"
            raise InputError(f"{method.name} is not tuned like its rivals: {lacking}. {remedy}")
        trials.append(trial)
    if {row.common_params for row in rows} != {winning_trial(trials)}:
        raise InputError(f"{method.name} did not run with its best trial's setting. {remedy}")
    return trials


def _verified(rows: Sequence[RunRecord], replayer: Replayer, size: int) -> int:
    runs = [row for row in rows if row.status == "ok" and not replayer.obstacle(row)]
    sample = draw_sample(runs, size, secrets.randbelow(10**6))
    if not sample:
        raise InputError("No run finished, so there is nothing to verify.")
    for found in verify(replayer, runs, sample, None):
        if found.verdict == "DIFFERS":
            scores = f"{found.metric} is {found.again:.4f}, and {found.recorded:.4f} was recorded"
            raise InputError(
                f"A rerun differs for {place_of(found.run)}: {found.problem or scores}."
            )
    return len(sample)


def _write(
    folder: Path, rows: Sequence[RunRecord], trials: Sequence[RunRecord], asked: Submission
) -> list[Path]:
    """Commands and logs are left out, since they may name the submitter's own paths."""
    written = []
    for where, kept in {folder: rows, folder / TRIALS: trials}.items():
        if kept:
            cleaned = (replace(row, command="", log="", unfinished=0, grid="") for row in kept)
            runs_file.write(where, [replace(row, run_by=asked.by.strip()) for row in cleaned])
            written.append(where / runs_file.NAME)
    entry = {"method": rows[0].method, "run_by": asked.by.strip(), "source": asked.source}
    write_atomically(folder / "entry.toml", tomli_w.dumps(entry).encode())
    return [*written, folder / "entry.toml"]
