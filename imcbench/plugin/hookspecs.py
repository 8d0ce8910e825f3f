"""The hooks. Each is called once per process, when its kind is first needed, and returns records.

A plugin is a module named by an entry point in the group `imcbench`. It should import little:
the code that a record names is imported only when it runs.
"""
# mypy: disable-error-code=empty-body

from collections.abc import Iterable

import pluggy

from imcbench.plugin.records import Dataset, Layout, Masking, Method, Metric, Study, Suite

hookspec = pluggy.HookspecMarker("imcbench")
hookimpl = pluggy.HookimplMarker("imcbench")


@hookspec
def imcbench_datasets() -> Iterable[Dataset]:
    """Return the datasets that `--datasets` may name."""


@hookspec
def imcbench_maskings() -> Iterable[Masking]:
    """Return the ways of hiding data that `--masking` may name."""


@hookspec
def imcbench_methods() -> Iterable[Method]:
    """Return clustering methods. All of them join `--methods all`."""


@hookspec
def imcbench_metrics() -> Iterable[Metric]:
    """Return the scores that `--metrics` may name."""


@hookspec
def imcbench_suites() -> Iterable[Suite]:
    """Return the named grids that `--suite` may name."""


@hookspec
def imcbench_studies() -> Iterable[Study]:
    """Return the experiments that `imcbench study` may name."""


@hookspec
def imcbench_layouts() -> Iterable[Layout]:
    """Return the layouts of files that are recognised, and that `--layout` may name."""
