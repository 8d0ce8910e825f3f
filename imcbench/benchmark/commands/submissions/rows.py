"""The checks that need neither a fit nor the method's code, and the rows that come of them.

No submitted row joins a leaderboard. Each is made anew from the leaderboard's plan and the
predictions, and takes over only the columns that are named here.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from imcbench.benchmark.commands.against import place_of
from imcbench.benchmark.commands.replaying import grouped
from imcbench.benchmark.commands.submissions.files import (
    PREDICTIONS,
    Refused,
    Submission,
    run_name,
)
from imcbench.benchmark.commands.submissions.leaderboard import Leaderboard, Plan
from imcbench.benchmark.commands.tuning.rule import finalists, winning_trial
from imcbench.benchmark.commands.tuning.trials import EQUAL_TRIALS
from imcbench.benchmark.commands.verifying import IDENTICAL
from imcbench.benchmark.engine.cases import Case
from imcbench.benchmark.engine.job import Result
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.results.schema import Outcome, RunRecord, parse_metrics
from imcbench.methods.fitting import numbered

# What the method's code decides, and `code` checks. `tuned` and `filled` are the marks.
_OF_CODE = ["params", "common_params", "precision", "source_hash", "tuned", "filled"]
# What only the submitter's machine can tell. None of it earns a place.
_MEASURED = ["seconds", "cpu_seconds", "peak_memory_mb", "timeout"]
_DESCRIBED = ["timeout_kind", "device", "processor", "versions", "citation"]
_SAME_CASE = {"data_hash": "other data", "mask_hash": "another mask"}
_SAME_CASE["n_clusters"] = "another number of clusters"
_SLACK = 1.1  # a limit is enforced a little late


def checked_rows(submission: Submission, board: Leaderboard) -> Submission:
    """The submission with its rows made anew. Without predictions, they keep their scores."""
    name, plan = submission.method, board.plan(submission.preset)
    finish = f"Finish them with `imcbench run --against {board.name} --preset {submission.preset}`."
    runs = _of_plan(submission, submission.runs, None, plan, f"runs of {board.name}", finish)
    by_trial = grouped(submission.trials, lambda row: row.trial)
    if by_trial and submission.preset != "tuned":
        raise Refused(f"{name} has trials, but its runs have preset {submission.preset}.")
    if len(by_trial) > EQUAL_TRIALS or by_trial.keys() - range(1, len(by_trial) + 1):
        raise Refused(f"The trials of {name} must be numbered from 1 to at most {EQUAL_TRIALS}.")
    trials = _checked_trials(submission, board.trials(submission.max_views)) if by_trial else []
    if any(row.source_hash != runs[0].source_hash for row in trials):
        raise Refused(f"The trials of {name} had other code than its runs. Tune it again.")
    finished = {run_name(row) for row in [*runs, *trials] if row.status == "ok"}
    if strays := (submission.predictions or {}).keys() - finished:
        raise Refused(f"{PREDICTIONS} has labels for {min(strays)}, but no such run finished.")
    if trials and runs[0].common_params != winning_trial(trials):
        raise Refused(
            f"{name} did not run with its best trial's setting, {winning_trial(trials) or 'none'}. "
            "Run `imcbench tune`, and then the leaderboard again."
        )
    return replace(submission, runs=runs, trials=trials)


def _checked_trials(submission: Submission, whole: Plan) -> list[RunRecord]:
    """The scores of the first round say which trials must have the second."""
    first, by_trial = whole.first_round(), grouped(submission.trials, lambda row: row.trial)

    def checked(number: int | None, rows: Sequence[RunRecord], plan: Plan) -> list[RunRecord]:
        remedy = "It is not tuned like its rivals."
        return _of_plan(submission, rows, number, plan, "runs of a trial", remedy)

    early = {
        number: checked(number, [row for row in rows if place_of(row) in first.cases], first)
        for number, rows in sorted(by_trial.items())
    }
    best = finalists([row for rows in early.values() for row in rows])
    plans = {number: whole if number in best else first for number in early}
    return [row for n, plan in plans.items() for row in checked(n, by_trial[n], plan)]


def _of_plan(
    submission: Submission,
    rows: Sequence[RunRecord],
    trial: int | None,
    plan: Plan,
    what: str,
    remedy: str,
) -> list[RunRecord]:
    """A row for each place of the plan. Failures and time-outs count, and stay in."""
    name = f"{submission.method}@trial{trial}" if trial else submission.method
    places = Counter(map(place_of, rows))
    if stray := next((row.method for row in rows if row.method != name), None):
        raise Refused(f"Among the runs of {name} is one of {stray}.")
    if absent := [place for place in plan.cases if place not in places]:
        lacking = f"{len(absent)} of the {len(plan.cases)} {what}, the first for {absent[0]}"
        raise Refused(f"{name} lacks {lacking}. {remedy}")
    if extra := places - Counter(list(plan.cases)):
        raise Refused(f"{name} has a run too many, for {min(extra)}.")
    # A report would list the method under two names, each with some of the datasets.
    for column in "source_hash", "common_params", "precision":
        if len(values := {getattr(row, column) for row in rows}) > 1 or values == {""}:
            raise Refused(f"The runs of {name} need one and the same {column}. Run them again.")
    if rows[0].precision not in ("native", "float32"):
        raise Refused("A leaderboard needs float32 or better. Run with --precision float32.")
    untuned = not submission.trials if plan.options.preset == "tuned" else None
    names = {"method": name, "base_method": submission.method, "run_by": submission.run_by}
    claimed, made = {place_of(row): row for row in rows}, []
    for place, case in plan.cases.items():
        row = claimed[place]
        if fault := _wrong_setup(row, case, plan) or _wrong_skip(row, case, submission):
            raise Refused(f"The run of {name} for {place} {fault}.")
        outcome = _outcome(row, case, plan, submission)
        kept = {column: getattr(row, column) for column in [*_OF_CODE, *_MEASURED, *_DESCRIBED]}
        own = {"trial": trial, "untuned": untuned, "metrics": plan.metrics}
        made.append(RunRecord.of(case.setup, outcome, **kept, **names, **own))
    return made


def _wrong_setup(row: RunRecord, case: Case, plan: Plan) -> str:
    for column, what in _SAME_CASE.items():
        if getattr(row, column) != getattr(case.setup, column):
            return f"had {what} than the leaderboard's"
    of_suite = plan.options.params_of(row.method, row.dataset)
    if json.loads(row.params or "{}") != json.loads(row.common_params) | of_suite:
        return "had other parameters than its preset's. Run it again, without --param"
    if row.external:
        return "was made outside imcbench, so it cannot be verified"
    if not all(0 <= (getattr(row, column) or 0) < math.inf for column in _MEASURED):
        return "has an impossible time or memory use"
    limits = (row.seconds, plan.options.timeout), (row.cpu_seconds, plan.options.cpu_limit)
    for seconds, limit in limits if row.status == "ok" else ():
        if seconds is None:
            return "has no time"
        if limit and seconds > _SLACK * limit:
            return f"took {seconds:.0f} s, and the limit is {limit:g} s. Run it again, with --refit"
    return ""


def _wrong_skip(row: RunRecord, case: Case, submission: Submission) -> str:
    """Only the data or the number of views excuses a skip. Any other must lose its games."""
    n_views = case.setup.n_views or 0
    is_taken = (submission.min_views or 1) <= n_views <= (submission.max_views or n_views)
    if case.skipped or not is_taken:
        return "cannot have been made, and must be a skip" * (row.status != "skipped")
    is_excused = row.status == "skipped" and not row.loses
    return f"is marked as skipped, but the method takes {n_views} views" * is_excused


def _outcome(row: RunRecord, case: Case, plan: Plan, submission: Submission) -> Outcome:
    if row.status != "ok":
        loses = bool(row.loses) if row.status == "skipped" else None
        return Outcome(status=row.status, message=row.message, loses=loses)
    if submission.predictions is None:
        outcome = Outcome(status="ok", scores=row.scores, clusters_found=row.clusters_found)
    else:
        outcome = _scored(row, case, plan.scorer, submission)
    metrics = parse_metrics([plan.metrics])
    return replace(outcome, scores={n: s for n, s in outcome.scores.items() if n in metrics})


def _scored(row: RunRecord, case: Case, scorer: Scorer, submission: Submission) -> Outcome:
    run = f"{row.method} for {place_of(row)}"
    labels, classes = (submission.predictions or {}).get(run_name(row)), case.classes()
    assert classes is not None
    if labels is None or labels.shape != classes.shape or labels.dtype.kind not in "iu":
        raise Refused(f"The run of {run} needs a whole number per sample in {PREDICTIONS}.")
    outcome = scorer.score(classes, case, Result("ok", labels=numbered(labels)))
    for metric, score in outcome.scores.items():
        if not abs((recorded := row.scores.get(metric, score)) - score) <= IDENTICAL:
            raise Refused(
                f"The {metric.upper()} of {run} is recorded as {100 * recorded:.4f}, but its "
                f"predictions score {100 * score:.4f}. Run it again, with --refit."
            )
    return outcome
