"""Every check of a submission, as both `imcbench submit` and `imcbench verify` make them."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from imcbench.benchmark.commands.from_options import execution_of
from imcbench.benchmark.commands.replaying import Replayer, selected
from imcbench.benchmark.commands.submissions import files, refits
from imcbench.benchmark.commands.submissions.code import Code, check_code
from imcbench.benchmark.commands.submissions.files import Refused, Submission
from imcbench.benchmark.commands.submissions.leaderboard import Leaderboard, Plan
from imcbench.benchmark.commands.submissions.rows import checked_rows
from imcbench.benchmark.commands.verifying import Pair
from imcbench.benchmark.engine.options import resolve_options
from imcbench.errors import InputError
from imcbench.plugin.records import Params

_PATIENCE = 2  # times the leaderboard's limits, since this machine may be slower


@dataclass(frozen=True)
class Scrutiny:
    """What the user asks of the refits. `flags` are options of `imcbench run`."""

    draw: int
    sample: int | None = None
    tolerance: float | None = None
    flags: Params = field(default_factory=dict)


def verify_submission(folder: Path, against: str | None, asked: Scrutiny) -> None:
    """Print each check as it passes. A failed one raises `Refused`."""
    submission, specs = files.read(folder), resolve_options(asked.flags).methods
    if "methods" not in asked.flags:
        code = Code.installed(submission.method, "--methods")
    elif len(specs) > 1 or (code := Code.named(specs[0])).method.name != submission.method:
        raise InputError(f"--methods must name the submission's method, {submission.method}.")
    home = folder.resolve().parent
    if not (against or home.name == files.ENTRIES):
        raise InputError(f"{folder} lies in no leaderboard's folder. Name one with --against.")
    if submission.predictions is None:
        print("It carries no predictions, so all its runs are fitted again.")
        method = code.method
        submission = replace(submission, min_views=method.min_views, max_views=method.max_views)
        asked = replace(asked, sample=len(submission.runs) + len(submission.trials))
    with closing(Leaderboard(against) if against else Leaderboard.at(home.parent)) as board:
        others = files.submissions_in(board.folder) | files.submissions_in(home.parent)
        board.check_name(submission.method, submission.run_by, others)
        review(submission, code, board, asked)
    if submission.predictions is None:
        print(f"To join {board.name}, it needs them: `imcbench submit {folder}` adds them.")


def review(submission: Submission, code: Code, board: Leaderboard, asked: Scrutiny) -> Submission:
    """Returns the submission as it joins the leaderboard."""
    submission = checked_rows(submission, board)
    runs, trials, plan = submission.runs, submission.trials, board.plan(submission.preset)
    _passed(f"all {len(runs)} runs of {board.name}, on its data and masks, and each skip")
    if count := sum(bool(row.loses) for row in runs):
        print(f"    {count} skips lose their games, since the number of views does not excuse them")
    if submission.predictions is not None:
        _passed(f"the scores of {len(submission.predictions)} runs are those of their predictions")
    check_code(submission, code, plan)
    _passed(f"the code of {submission.method} as it is here, and its preset {submission.preset}")
    if trials:
        replayer = replayer_for(code, board.trials(submission.max_views), asked.flags)
        pairs = refits.check_trials(replayer, trials, asked.sample, asked.draw)
        _passed(f"tuned equally, and the best trial's setting ran. Of its trials, {_told(pairs)}")
    runs = selected(runs, resolve_options(asked.flags))
    if not (finished := [row for row in runs if row.status == "ok"]):
        raise Refused("No run finished, so there is nothing to verify.")
    replayer = replayer_for(code, plan, asked.flags)
    if not code.method.memory:  # which makes skips depend on the machine
        refits.check_skips(replayer, runs)
    _passed(_told(refits.check_runs(replayer, finished, asked.sample, asked.draw, asked.tolerance)))
    return submission


def replayer_for(code: Code, plan: Plan, flags: Params) -> Replayer:
    limits = {name: getattr(plan.options, name) for name in ("timeout", "cpu_limit")}
    patient = {name: _PATIENCE * limit for name, limit in limits.items() if limit}
    return Replayer(execution_of(resolve_options({**patient, **flags})), [code.method])


def _told(pairs: list[Pair]) -> str:
    differing = sum(pair.differs for pair in pairs)
    told = f"{len(pairs)} {'run was' if len(pairs) == 1 else 'runs were'} fitted again, and "
    told += f"{differing} differed as on other hardware" if differing else "none differed"
    timed = [(p.again.cpu_seconds or 0, p.run.cpu_seconds or 0) for p in pairs if p.has_scores]
    here, recorded = sum(t[0] for t in timed), sum(t[1] for t in timed)
    return f"{told} ({here:.3g} CPU seconds here, {recorded:.3g} recorded)"


def _passed(check: str) -> None:
    print(f"ok  {check}", flush=True)
