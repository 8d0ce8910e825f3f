"""The checks that need the method's code, and no fit: were these the runs that it would make?"""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from imcbench.benchmark.commands.against import place_of
from imcbench.benchmark.commands.from_options import datasets_of, execution_of
from imcbench.benchmark.commands.submissions.files import Refused, Submission
from imcbench.benchmark.commands.submissions.leaderboard import Plan
from imcbench.benchmark.commands.tuning.rule import winning_trial
from imcbench.benchmark.commands.tuning.trials import possible_trials
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.session import open_session
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError
from imcbench.methods.finding import find_methods
from imcbench.plugin import registry
from imcbench.plugin.records import Method

_MUST_AGREE = {
    "source_hash": "other code",
    "params": "other parameters",
    "precision": "another precision",
    "tuned": "another mark `tuned`",
    "filled": "another mark `filled`",
}


@dataclass(frozen=True)
class Code:
    """A submission's method, which the user has installed or named as `spec`."""

    spec: str
    method: Method

    @classmethod
    def named(cls, spec: str) -> "Code":
        [method] = find_methods([spec]).values()
        return cls(spec, method)

    @classmethod
    def installed(cls, name: str, flag: str) -> "Code":
        """For a name from a file, which must never make us import anything else."""
        if name not in registry.records(Method):
            raise InputError(
                f"{name} is not installed. Install it, or name its file with {flag} FILE.py:{name}."
            )
        return cls.named(name)

    @cached_property
    def trials(self) -> list[RunRecord]:
        """Those that a plain `imcbench tune` may make."""
        if self.method.search is None:
            if "tuned" in self.method.presets or self.method.tuning:
                raise Refused(f"{self.method.name} has a preset tuned, so give it a search space.")
            return []
        with tempfile.TemporaryDirectory() as empty:
            return possible_trials(self.spec, Path(empty))

    def runs(self, plan: Plan, trials: Sequence[RunRecord]) -> list[RunRecord]:
        """Those that the plan asks of it. The best of the trials gives its preset `tuned`."""
        setting = json.loads(winning_trial(trials) or "{}") if trials else {}
        datasets = [row.dataset for row in trials if row.status == "ok"]
        method = replace(
            self.method,
            presets={**self.method.presets, "tuned": setting},
            tuned_on=[*self.method.tuned_on, *datasets],
        )
        options, data = plan.options, datasets_of(plan.options)
        by_dataset = {d.record.name: options.params_of(method.name, d.record.name) for d in data}
        common = options.params_of(method.name)
        asked = MethodSetting(method, options.preset, common, by_dataset, precision="float32")
        with open_session(Grid([asked], data, []), execution_of(options), None) as session:
            return session.records()


def check_code(submission: Submission, code: Code, plan: Plan) -> None:
    """Of a submission whose rows are checked."""
    method, stated = code.method, (submission.min_views, submission.max_views)
    if stated != (method.min_views, method.max_views):
        raise Refused(f"{method.name} takes other numbers of views than its submission states.")
    if submission.preset == "tuned":
        has, needs = ({row.trial for row in rows} for rows in (submission.trials, code.trials))
        if has != needs:
            raise Refused(
                f"{method.name} is not tuned like its rivals: it has {len(has)} trials for "
                f"{len(needs)}. Run `imcbench tune --methods {code.spec}`, "
                "and then the leaderboard again, with the same --out."
            )
        _compare(submission.trials, code.trials, "Tune it again, with no other flag")
    _compare(submission.runs, code.runs(plan, submission.trials), "Run it again, without --param")


def _compare(rows: Sequence[RunRecord], planned: Sequence[RunRecord], remedy: str) -> None:
    by_name = {row.name: row for row in planned}
    for row in rows:
        for column, what in _MUST_AGREE.items():
            now = by_name[row.name]
            # A skip is never filled, and skips for want of memory depend on the machine.
            is_moot = column == "filled" and "skipped" in (row.status, now.status)
            if getattr(row, column) != getattr(now, column) and not is_moot:
                raise Refused(
                    f"The run of {row.method} for {place_of(row)} had {what} than the method has "
                    f"here. {remedy}."
                )
