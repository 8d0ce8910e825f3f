"""The command that repeats a grid."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.hashes import canonical
from imcbench.benchmark.engine.options import FLAGS, Options
from imcbench.methods.finding import find_methods

# Flags that a command leaves out, and the two that hold further ones.
_APART = ["device", "jobs", "shard", "scheduler", "refit", "replace", "debug", "out"]
_APART += ["params", "reading"]


def command_for(options: Options, runs: Sequence[Run], against: str | None) -> str:
    """It spells out the suite's grid, and leaves out where and how fast the grid ran."""
    precisions = {run.setup.precision for run in runs} - {"native"}
    precision = precisions.pop() if len(precisions) == 1 else None
    return shlex.join(["imcbench", "run", *flags_of(options, precision=precision, against=against)])


def flags_of(options: Options, **changes: str | None) -> list[str]:
    """The words that give these options. A flag that is changed to None is left out."""
    drawn = not options.masks
    has_same_rates = "rates" in options.given or not options.suite.dataset_rates
    flags: dict[str, Any] = {n: getattr(options, n) for n in FLAGS if n not in _APART}
    flags |= {name: options.given.get(name) for name in ("suite", "memory")}
    if not has_same_rates:  # only the suite can give each dataset its own
        flags["suite"] = flags["suite"] or options.suite.name
    flags |= {
        "methods": list(find_methods(options.methods)),
        "masking": drawn and options.masking,
        "rates": drawn and has_same_rates and [f"{rate:.15g}" for rate in options.rates],
        "seeds": (drawn or "seeds" in options.given) and _seeds(options.seeds),
        "timeout": options.timeout and f"{options.timeout:g}",
        "cpu_limit": options.cpu_limit and f"{options.cpu_limit:g}",
        **changes,
        **options.reading,
    }
    words = []
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value:
            words += [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    for name, values in json.loads(canonical(options.params)).items():
        for key, value in values.items():
            words += ["--param", f"{name}.{key}={json.dumps(value, separators=(',', ':'))}"]
    return words


def _seeds(seeds: list[int]) -> str:
    first, last = seeds[0], seeds[-1]
    if len(seeds) != last - first + 1 or seeds != sorted(seeds):
        return ",".join(map(str, seeds))
    return str(len(seeds)) if first == 0 else f"{first}-{last}"
