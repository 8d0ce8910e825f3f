"""The command line that repeats a grid. It leaves out where and how fast the grid ran."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from imcbench.engine.grid import Run
from imcbench.engine.hashes import canonical
from imcbench.engine.options import Options


def command_for(
    options: Options, methods: Sequence[str], runs: Sequence[Run], against: str | None = None
) -> str:
    precisions = {run.entry.columns["precision"] for run in runs} - {"native"}
    drawn = not options.masks
    flags: dict[str, Any] = {
        "suite": options.given.get("suite"),
        "methods": methods,
        "against": against,
        "datasets": options.datasets,
        "masking": drawn and options.masking,
        "rates": drawn and [f"{rate:.15g}" for rate in options.rates],
        "masks": options.masks,
        "mask_variable": options.mask_variable,
        "seeds": (drawn or "seeds" in options.given) and _seeds(options.seeds),
        "metrics": options.metrics,
        "preset": options.preset,
        "precision": precisions.pop() if len(precisions) == 1 else None,
        "clusters": options.clusters,
        "timeout": options.timeout and f"{options.timeout:g}",
        "memory": options.given.get("memory"),
        **options.reading,
    }
    words = ["imcbench", "run"]
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value:
            words += [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    for name, params in options.params.items():
        for key, value in json.loads(canonical(params)).items():
            words += ["--param", f"{name}.{key}={json.dumps(value, separators=(',', ':'))}"]
    return shlex.join(words)


def _seeds(seeds: list[int]) -> str:
    first, last = seeds[0], seeds[-1]
    if len(seeds) != last - first + 1 or seeds != sorted(seeds):
        return ",".join(map(str, seeds))
    return str(len(seeds)) if first == 0 else f"{first}-{last}"
