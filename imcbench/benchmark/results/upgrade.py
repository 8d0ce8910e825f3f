"""All that knows older formats. What a release stored becomes, as it is read, what we write."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from imcbench.benchmark.results.partial import describe_grid
from imcbench.benchmark.results.schema import COLUMNS, FORMAT, MAX_SEEDS, RunRecord
from imcbench.errors import InputError

# The columns that versions 0.2 and 0.3 added. Some files of 0.1 have `n_views` and `borrowed`.
_ADDED_IN_2 = {"base_method", "common_params", "text_hash", "timeout", "processor", "imports"}
_ADDED_IN_2 |= {"largest_class", "untuned", "time_scale", "run_by"}
_ADDED_IN_3 = {"trial", "loses", "timeout_kind", "failed_metrics", "grid"}
_ADDED_IN_3 |= {"citation", "stale_tuning", "path_hash", "metric_hashes", "n_samples"}
# By method, a second name that a parameter had, and the name that it has.
_SECOND_NAMES = dict.fromkeys(["daimc", "eerimvc", "img", "ueaf"], ("n_init", "starts"))
_SECOND_NAMES["kcca-diffusion"] = "n_neighbors", "n_neighbours"
_SCENES = ["scene-15", "scene-15+nuisance", "landuse-21", "landuse-21+nuisance"]
_SCENE_VIEWS = {"phog": "lbp59", "lbp": "phog40"}


def check_format(version: int, path: Path) -> None:
    """Of runs.csv, the store or exported masks."""
    if version > FORMAT:
        raise InputError(
            f"{path} has format version {version}, and this imcbench reads up to {FORMAT}. "
            "Upgrade imcbench, or use another folder. Nothing was changed."
        )


def expected_columns(header: Collection[str]) -> set[str]:
    """The columns of the version that wrote this header."""
    if _ADDED_IN_3.intersection(header):
        return set(COLUMNS)
    if _ADDED_IN_2.intersection(header):
        return COLUMNS.keys() - _ADDED_IN_3
    return COLUMNS.keys() - _ADDED_IN_3 - _ADDED_IN_2 - {"n_views", "borrowed"}


def records(rows: Sequence[Mapping[str, Any]]) -> list[RunRecord]:
    """The records of the rows of a runs.csv."""
    names = {row[column] for row in rows for column in ("dataset", "method")}
    stopped = {row.get("command", "") for row in rows if row.get("unfinished")}
    grids = {command: _grid_of(command, names) for command in stopped}
    return [_record(row, grids) for row in rows]


def _record(values: Mapping[str, Any], grids: Mapping[str, str]) -> RunRecord:
    """Older rows kept some facts only in the text of other columns."""
    old, new = RunRecord(**values), dict[str, Any]()
    method = new["base_method"] = old.base_method or old.method
    # Version 0.1 did not say which values a suite set per dataset, so there it stays unknown.
    if not old.common_params and not re.search("--suite (?!.*--param )", old.command):
        new["common_params"] = old.params
    if old.status == "skipped" and old.loses is None:
        new |= {"loses": bool(old.key), "key": old.key.removesuffix("unexcused")}
    if old.status == "timeout" and not old.timeout_kind:
        new["timeout_kind"] = _timeout_kind(old.message)
    if not old.failed_metrics:
        new["failed_metrics"] = ",".join(re.findall(r"(?:^|; )metric (\S+) failed: ", old.message))
    if "trial" not in values and (trial := re.search(r"@trial(\d+)(@auto)?$", old.method)):
        new["trial"] = int(trial[1])
    if old.unfinished and not old.grid:
        new["grid"] = grids[old.command]
    for column, owner, upgraded in (
        ("params", method, method_params),
        ("common_params", method, method_params),
        ("dataset_params", old.dataset, dataset_params),
    ):
        if owner in (*_SECOND_NAMES, *_SCENES) and (text := new.get(column, getattr(old, column))):
            params = upgraded(owner, json.loads(text))
            new[column] = json.dumps(params, sort_keys=True, ensure_ascii=False)
    changes = {name: value for name, value in new.items() if value != getattr(old, name)}
    return replace(old, **changes) if changes else old


def stored_result(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a result in the store."""
    kind = _timeout_kind(fields["message"]) if fields["status"] == "timeout" else ""
    return {"timeout_kind": kind, **fields}


def method_params(method: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Stored parameters of a method or variant. Where both names were given, the second counted."""
    second, name = _SECOND_NAMES.get(method.partition("@")[0], ("", ""))
    value = (params := dict(params)).pop(second, None)
    return params if value is None else params | {name: value}


def dataset_params(dataset: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Stored parameters of a dataset. Two views also had names that suited each other's columns."""

    def renamed(views: Any) -> Any:
        if isinstance(views, list):
            return list(map(renamed, views))
        return _SCENE_VIEWS.get(str(views), views)

    return {n: renamed(v) if n == "views" and dataset in _SCENES else v for n, v in params.items()}


def source_hashes(sources: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Rows' `source_hash`, made comparable. Version 0.1 put there what is now the `text_hash`."""
    current = dict(zip(texts, sources, strict=True)) | {"": ""}
    return [current.get(source, source) for source in sources]


def _timeout_kind(message: str) -> str:
    return "cpu" if message.startswith("exceeded the CPU limit") else "wall"


def _grid_of(command: str, names: Collection[str]) -> str:
    """Nothing if the command does not spell out its grid, as with --masks."""

    def name(*spellings: str) -> str:
        """Rows go by a path or a target, or by its last part."""
        return next((spelling for spelling in spellings if spelling in names), spellings[-1])

    try:
        flags = {flag: value.split(",") for flag, value in pairwise(shlex.split(command))}
        first, dash, last = flags["--seeds"][0].rpartition("-")  # a count or a span, unless a list
        span = range(int(first or 0), int(last) + bool(dash))[:MAX_SEEDS]
        grid: dict[str, list[Any]] = {
            "dataset": [name(d, Path(d).name, Path(d).stem) for d in flags["--datasets"]],
            "method": [
                name(m, Path(m.rpartition(":")[2]).name.replace(".toml", ""))
                for m in flags["--methods"]
            ],
            "rate": [float(rate) for rate in flags["--rates"]],
            "seed": list(map(int, flags["--seeds"] if flags["--seeds"][1:] else span)),
        }
        return describe_grid({**grid, "masking": flags["--masking"], "preset": flags["--preset"]})
    except (KeyError, ValueError):
        return ""
