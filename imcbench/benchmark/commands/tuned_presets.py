"""Gives methods their preset `tuned`, if it was made for the code and the space that they have."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.results import upgrade
from imcbench.errors import InputError
from imcbench.methods.finding import split_variant
from imcbench.methods.search import space_hash
from imcbench.methods.tunings import (
    FILE,
    Tuning,
    read_tunings,
    shipped_tuning,
    tuning_of,
    with_tuning,
)
from imcbench.plugin.records import Method


def with_tuned_presets(methods: Mapping[str, Method], out: Path) -> tuple[list[Method], set[str]]:
    """The records, given by what the user wrote, and the names of those with a stale tuning.

    An outdated tuning in `out` is refused, since the user can tune again. One that a method ships,
    or one that does not say what it was made for, is used and marked.
    """
    tunings = {
        name: replace(tuning, params=upgrade.method_params(name, tuning.params))
        for name, tuning in read_tunings(out).items()
    }
    stale = set()
    for spec, method in methods.items():
        own = tuning_of(method.name, tunings)
        tuning = own or shipped_tuning(method)
        if not tuning or not (other := changes_since(method, tuning)):
            continue
        if own and own.source_hash:
            tuned = spec if method.name in tunings else split_variant(spec)[0]
            command = shlex.join(["imcbench", "tune", "--methods", tuned, "--out", str(out)])
            raise InputError(
                f"The setting of {method.name} in {out / FILE} was tuned for {other}. "
                f"Tune it again with `{command}` and the flags that you gave before, "
                "or run it with --preset fast."
            )
        stale.add(method.name)
    return [with_tuning(method, tunings) for method in methods.values()], stale


def changes_since(method: Method, tuning: Tuning) -> str:
    """What has changed since the tuning, in words."""
    code = code_of(method.target)
    is_same = {
        "other code": code.source_hash == tuning.source_hash and code.is_current(tuning.imports),
        "another search space": space_hash(method) == tuning.space_hash,
    }
    return " and ".join(what for what, same in is_same.items() if not same)
