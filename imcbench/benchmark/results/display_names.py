"""Names that keep apart whatever may not be averaged together."""

import json
from typing import Any

import pandas as pd

from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.schema import CASE

_METHOD = ["preset", "method"]


def distinct_names(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, with a detail in brackets wherever one name stands for different things."""
    runs = runs.copy()
    for name in "dataset", "masking":
        runs[name] += runs[f"{name}_params"].map(lambda p: (t := describe_params(p)) and f" ({t})")
    loaded = runs["data_hash"] != ""
    _extend(runs, "dataset", ["dataset"], "data " + runs["data_hash"].str[:6], loaded)
    _extend(runs, "dataset", ["dataset"], runs["n_clusters"].map("{:.0f} clusters".format), loaded)
    masks = runs["mask_hash"]
    _extend(runs, "masking", [*CASE, "seed"], "mask " + masks.str[:6], masks != "")
    code, fitted = code_versions(runs), (runs["status"] != "skipped") | runs["loses"]
    _extend(runs, "method", _METHOD, "source " + code, fitted & (code != ""))
    _extend(runs, "method", _METHOD, runs["precision"], fitted & (runs["precision"] != ""))
    has_common = runs["common_params"] != ""
    common = runs["common_params"].where(has_common, runs["params"])
    _extend(runs, "method", _METHOD, _varying(runs, common), fitted & has_common)
    _extend(runs, "method", [*_METHOD, *CASE], _varying(runs, runs["params"]), fitted)
    return runs


def describe_params(params: str) -> str:
    """Parameters in JSON as `key=value, …`."""
    return ", ".join(f"{key}={_plain(value)}" for key, value in json.loads(params or "{}").items())


def code_versions(runs: pd.DataFrame) -> pd.Series:
    """A short text that is equal for the rows of a method that ran the same code."""
    hashed = upgrade.source_hashes(runs["source_hash"].tolist(), runs["text_hash"].tolist())
    source = [text[:6] for text in hashed]
    imports = {text: json.loads(text or "{}") for text in runs["imports"].unique()}
    rows = list(zip(runs["method"], source, runs["imports"], strict=True))
    hashes: dict[tuple[str, str, str], set[str]] = {}
    for method, version, text in set(rows):
        for file, file_hash in imports[text].items():
            hashes.setdefault((method, version, file), set()).add(file_hash)

    def edited(method: str, version: str, text: str) -> list[str]:
        return [h[:6] for f, h in imports[text].items() if len(hashes[method, version, f]) > 1]

    return pd.Series(["+".join([row[1], *edited(*row)]) for row in rows], runs.index, dtype=str)


def _varying(runs: pd.DataFrame, params: pd.Series) -> pd.Series:
    """Each row's parameters in words, without those that all rows of its method share."""
    words = params.copy()
    for _, texts in params.groupby([runs[name] for name in _METHOD]):
        values = {text: json.loads(text or "{}") for text in texts.unique()}
        for text, own in values.items():
            others = [other.items() for other in values.values()]
            rest = dict(item for item in own.items() if any(item not in o for o in others))
            words[texts.index[texts == text]] = describe_params(json.dumps(rest)) or "defaults"
    return words


def _plain(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _extend(
    runs: pd.DataFrame, column: str, within: list[str], detail: pd.Series, counted: pd.Series
) -> None:
    """Add the detail to the `counted` rows' names, where it varies within a group."""
    groups = detail.where(counted).groupby([runs[name] for name in within])
    varies = counted & (groups.transform("nunique") > 1)
    runs.loc[varies, column] += " (" + detail[varies] + ")"
