"""Finds the installed plugins and gathers their records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from importlib.util import find_spec
from typing import Any, TypeVar

import pluggy
from packaging.requirements import Requirement

from imcbench.errors import InputError, unknown
from imcbench.plugin import hookspecs
from imcbench.plugin.records import Dataset, Layout, Masking, Method, Metric, Record, Study, Suite

R = TypeVar("R", bound=Record | Suite | Layout)

KINDS: dict[type, str] = {
    Method: "methods",
    Dataset: "datasets",
    Masking: "maskings",
    Metric: "metrics",
    Suite: "suites",
    Study: "studies",
    Layout: "layouts",
}


@dataclass(frozen=True)
class Plugin:
    """One entry point: its records, or the error that broke it."""

    name: str
    package: str
    records: list[Any] = field(default_factory=list)
    error: str = ""


@cache
def plugins() -> list[Plugin]:
    """Every plugin in the entry-point group `imcbench`, broken ones included."""
    return [_load(entry) for entry in sorted(entry_points(group="imcbench"), key=lambda e: e.name)]


def records(kind: type[R]) -> dict[str, R]:
    """The records of one kind that can be used here, by name."""
    return {name: record for name, record in described(kind).items() if not _lacking(record)}


def described(kind: type[R]) -> dict[str, R]:
    """All records of one kind, also those that require a package which is not installed."""
    found: dict[str, R] = {}
    owners: dict[str, str] = {}
    for plugin in plugins():
        for record in plugin.records:
            if not isinstance(record, kind):
                continue
            owner = f"{plugin.name!r} (package {plugin.package})"
            if record.name in found:
                raise InputError(
                    f"The {kind.__name__.lower()} name {record.name!r} is claimed by two plugins: "
                    f"{owners[record.name]} and {owner}. Rename or uninstall one."
                )
            found[record.name], owners[record.name] = record, owner
    return found


def find(kind: type[R], name: str) -> R:
    """The record of that name, or an error that offers the nearest."""
    known = records(kind)
    if name in known:
        return known[name]
    if record := described(kind).get(name):
        raise InputError(f"{name} needs {' and '.join(_lacking(record))}. Install that first.")
    error = unknown(kind.__name__.lower(), name, known)
    broken = "".join(f" Plugin {p.name!r} is broken: {p.error}" for p in plugins() if p.error)
    raise InputError(f"{error}{broken}")


def default(kind: type[R]) -> R:
    """The one record of this kind that calls itself the default."""
    chosen = [record for record in records(kind).values() if getattr(record, "default", False)]
    if len(chosen) != 1:
        names = ", ".join(record.name for record in chosen) or "none"
        raise InputError(f"Exactly one {kind.__name__.lower()} must be the default; found {names}.")
    return chosen[0]


def _lacking(record: object) -> list[str]:
    return [package for package in getattr(record, "requires", ()) if not find_spec(package)]


def _load(entry: EntryPoint) -> Plugin:
    package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
    try:
        return Plugin(entry.name, package, list(_call_hooks(entry)))
    except (Exception, SystemExit) as error:
        cause = _version_conflict(entry) or f"{type(error).__name__}: {error}"
        return Plugin(entry.name, package, error=cause)


def _version_conflict(entry: EntryPoint) -> str:
    installed = version("imcbench")
    for needed in map(Requirement, (entry.dist and entry.dist.requires) or []):
        if needed.name.lower() == "imcbench" and not needed.specifier.contains(installed, True):
            return f"needs imcbench{needed.specifier}; {installed} is installed"
    return ""


def _call_hooks(entry: EntryPoint) -> Iterator[Any]:
    # A manager per plugin, so that one plugin's fault cannot hide another's records.
    manager = pluggy.PluginManager("imcbench")
    manager.add_hookspecs(hookspecs)
    manager.register(entry.load(), entry.name)
    manager.check_pending()
    for kind, plural in KINDS.items():
        for returned in getattr(manager.hook, f"imcbench_{plural}")():
            for record in returned:
                if not isinstance(record, kind):
                    raise TypeError(
                        f"imcbench_{plural} must return imcbench.{kind.__name__} records, "
                        f"not {record!r}"
                    )
                yield record
