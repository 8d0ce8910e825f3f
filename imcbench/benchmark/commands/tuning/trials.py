"""The settings that tuning tries, and the datasets on which it tries them."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from imcbench.benchmark.commands.from_options import execution_of, grid_of
from imcbench.benchmark.engine.cases import DatasetSetting
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.options import Options, resolve_options
from imcbench.benchmark.engine.session import open_session
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError
from imcbench.methods.finding import check_method_params, preset_params
from imcbench.methods.search import checked_space, trial_settings
from imcbench.plugin import registry
from imcbench.plugin.records import Method, Params, Suite

EQUAL_TRIALS = 16
TRIALS = "trials"  # the folder of their runs


class Trials:
    """`settings` has a numbered setting for each trial of each method with a search space."""

    def __init__(self, asked: Options, count: int) -> None:
        self._grid = grid_of(asked)
        self._first_round = first_round(asked, [d.record.name for d in self._grid.datasets])
        if not (searched := [m for m in self._grid.methods if m.record.search is not None]):
            raise InputError(
                "None of these methods has a search space. Give its record or its class "
                'one, such as search = {"alpha": [0.1, 1, 10]}.'
            )
        self.settings = [
            method.as_trial(number, setting)
            for method in searched
            for number, setting in enumerate(_settings(method.record, method.params, count), 1)
        ]

    def grid(self, is_finalist: Callable[[MethodSetting], bool], first_round: bool = True) -> Grid:
        """The finalists' runs of the second round, with or without all runs of the first."""

        def datasets(trial: MethodSetting) -> list[DatasetSetting]:
            return [
                with_views_of(dataset, trial.record.max_views)
                for dataset in self._grid.datasets
                if (first_round if dataset.record.name in self._first_round else is_finalist(trial))
            ]

        return replace(self._grid, methods=[replace(t, only=datasets(t)) for t in self.settings])


def tuning_options(given: Params) -> Options:
    suite = next((s.name for s in registry.records(Suite).values() if s.for_tuning), None)
    if (preset := given.get("preset") or "fast") != "fast":
        raise InputError(f"Tuning starts from preset fast, not {preset}.")
    return resolve_options({**given, "suite": given.get("suite") or suite, "preset": preset})


def first_round(options: Options, datasets: Collection[str]) -> set[str]:
    """Those of the datasets that all trials meet."""
    return {*options.suite.first_round} & {*datasets} or {*datasets}


def with_views_of(dataset: DatasetSetting, max_views: int | None) -> DatasetSetting:
    """Cut to as many views as a method takes."""
    if max_views is None:
        return dataset
    most = min(max_views, dataset.params.get("max_views", max_views))
    return replace(dataset, params={**dataset.params, "max_views": most})


def possible_trials(spec: str, out: Path) -> list[RunRecord]:
    """The runs that a plain `imcbench tune` would make of a method, if all trials went on."""
    asked = tuning_options({"methods": [spec], "out": out})
    grid = Trials(asked, EQUAL_TRIALS).grid(lambda _: True)
    with open_session(grid, execution_of(asked), None) as session:
        return session.records()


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
