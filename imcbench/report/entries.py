"""Names that keep apart whatever may not be averaged together."""

import json
from typing import Any

import pandas as pd

CASE = ["dataset", "masking", "rate"]


def disambiguated(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, with names extended wherever one name stands for different things."""
    runs = runs.copy()
    for name in "dataset", "masking":
        runs[name] += runs[f"{name}_params"].map(_in_brackets)
    _extend(runs, "dataset", ["dataset"], "data " + runs["data_hash"].str[:6], "data_hash")
    counts = runs["n_clusters"].map("{:.0f} clusters".format)
    _extend(runs, "dataset", ["dataset"], counts, "data_hash")
    _extend(runs, "method", ["preset", "method"], "source " + runs["source_hash"].str[:6], "key")
    for setting in runs["precision"], runs["params"].map(settings):
        _extend(runs, "method", ["preset", "method", *CASE], setting, "key")
    return runs


def settings(params: str) -> str:
    """Parameters in JSON as `key=value, …`."""
    return ", ".join(f"{key}={_plain(value)}" for key, value in json.loads(params or "{}").items())


def _plain(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _in_brackets(params: str) -> str:
    return f" ({text})" if (text := settings(params)) else ""


def _extend(runs: pd.DataFrame, name: str, within: list[str], detail: pd.Series, has: str) -> None:
    """Add the detail to a name where it varies within a group, among the rows that have `has`."""
    detail = detail.where(runs[has] != "")
    varies = detail.groupby([runs[column] for column in within]).transform("nunique") > 1
    varies &= detail.notna() & (detail != "")
    runs.loc[varies, name] += " (" + detail[varies] + ")"
