"""Reads the data so that each view is transformed by its kind, unless the options say otherwise."""

from typing import Any

from imcbench.data.container import MultiViewData
from imcbench.loading.annotated import is_annotated
from imcbench.loading.counts import AUTO
from imcbench.loading.datasets import is_path
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.source import Source, as_data
from imcbench.loading.transforms import Plan, describe

_OPTIONS = ("transform", "top_features")


def read_prepared(source: Source, options: dict[str, Any]) -> MultiViewData:
    """The readers transform as they read, so that a sparse matrix is cut before it is expanded."""
    if options.get("fitted_transforms"):
        return as_data(source, **options)
    chosen = _chosen(options)
    if is_annotated(source) or is_path(source):
        return as_data(source, **options | {"transform": chosen.transform})
    others = {name: value for name, value in options.items() if name not in _OPTIONS}
    return Plan.of(chosen).apply(as_data(source, **others))


def untouched(data: MultiViewData, options: dict[str, Any]) -> list[str]:
    """The views whose values the user wants as they are."""
    plan = Plan.of(_chosen(options))
    return [name for name in data.view_names if plan.steps_of(name) == [NONE]]


def transform_lines(data: MultiViewData) -> list[str]:
    done = data.transforms
    return [f"{name}: {describe(own)}" for name, own in done.items() if "steps" in own]


def _chosen(options: dict[str, Any]) -> ReadOptions:
    """The options, with `auto` for the views that they give no transform."""
    given = {name: options[name] for name in _OPTIONS if name in options}
    if given.get("transform", "") is None:  # `--param` turns the word none into None
        given["transform"] = NONE
    steps = list(ReadOptions.parse(**given).transform)
    if not steps or "=" in steps[0]:
        steps.insert(0, AUTO)
    return ReadOptions.parse(**given | {"transform": steps})
