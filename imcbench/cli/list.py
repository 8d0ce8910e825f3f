"""List the installed methods, datasets, maskings, metrics, suites, studies, layouts or plugins."""

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from imcbench.errors import unknown
from imcbench.plugin import registry
from imcbench.text import plain_table

_KINDS = {plural: kind for kind, plural in registry.KINDS.items()}
_CHOICES = [*_KINDS, "plugins"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "kind", nargs="?", metavar="|".join(_CHOICES), help="what to list (default: all)"
    )


def execute(args: Namespace) -> int:
    if args.kind not in [None, *_CHOICES]:
        raise unknown("kind", args.kind, _CHOICES)
    tables = [_table(kind) for kind in ([args.kind] if args.kind else _CHOICES)]
    print("\n\n".join(tables))
    if args.kind in _KINDS:
        for plugin in registry.plugins():
            if plugin.error:
                warnings.warn(f"Plugin {plugin.name!r} is broken: {plugin.error}", stacklevel=1)
    return 0


def _table(kind: str) -> str:
    if kind == "plugins":
        rows = [[p.name, p.package, _state(p)] for p in registry.plugins()]
        return plain_table(["Plugins", "Package", "State"], rows, left=3)
    records: Iterable[Any] = registry.records(_KINDS[kind]).values()
    rows = [[r.name + " (default)" * getattr(r, "default", False), r.summary] for r in records]
    return plain_table([kind.capitalize(), "Summary"], rows, left=2) if rows else f"No {kind}."


def _state(plugin: registry.Plugin) -> str:
    return f"broken: {plugin.error}" if plugin.error else f"{len(plugin.records)} records"
