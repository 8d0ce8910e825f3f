"""Each habit as pairs of scores: under the protocol, and with the habit.

A table of pairs has the columns `habit`, `PLACE` and, per metric, `acc` and `acc_habit`.
"""

import json
import tomllib
from collections.abc import Collection
from pathlib import Path

import pandas as pd

import imcbench
from imcbench import Array, InputError, Lab
from imcbench_plugins.methods.records import neural
from imcbench_plugins.methods.shared.scaling import Range

METRICS = ["acc", "nmi"]  # where a habit chooses, it does so by the first
CELL = ["method", "dataset", "rate"]
PLACE = [*CELL, "seed"]
HABITS = SETTING, SEED, EACH_METRIC, EPOCH, LEAK, SORTED, PER_VIEW = (
    "best setting per dataset",
    "best seed",
    "each metric's best seed",
    "best epoch",
    "scaling before masking",
    "rows sorted by class",
    "rate counted per view",
)


def best_setting(folder: Path, methods: Collection[str]) -> pd.DataFrame:
    """Each dataset's best trial against the winner on all, in a folder of `imcbench tune`."""
    trials = _read_runs(folder / "trials")
    winners = tomllib.loads(_existing(folder / "tuned.toml").read_text("utf-8-sig"))
    names = trials["method"].str.extract(r"(?P<method>.*)@trial(?P<trial>\d+)$")
    trials = trials.assign(**names)[names["method"].isin(methods)]
    counts = trials.groupby(PLACE)["trial"].transform("size")
    # Only the first round counts, also for a method whose few trials all reached the second.
    second_round = trials["dataset"][counts < counts.groupby(trials["method"]).transform("max")]
    trials = trials[~trials["dataset"].isin(second_round)]
    frozen = trials["method"].map({name: str(each["trial"]) for name, each in winners.items()})
    return _paired(SETTING, trials[trials["trial"] == frozen], _best(trials, PLACE))


def read_board(folder: Path, methods: Collection[str]) -> pd.DataFrame:
    """A leaderboard's runs of these methods, under its masking `view`."""
    runs = _read_runs(folder)
    return runs[runs["method"].isin(methods) & (runs["masking"] == "view")]


def best_seed(runs: pd.DataFrame) -> pd.DataFrame:
    """A cell's best seed against its mean. Its pair has no seed, and needs two finished runs."""
    by = [*CELL, "preset"]
    runs = runs[runs.groupby(by)["acc"].transform("count") > 1]
    means, each_best = (runs.groupby(by)[METRICS].agg(how).reset_index() for how in ("mean", "max"))
    pairs = _paired(SEED, means, _best(runs, by), by), _paired(EACH_METRIC, means, each_best, by)
    return pd.concat(pairs).drop(columns="preset")


def best_epoch(lab: Lab) -> pd.DataFrame:
    """For the methods that show their labels to a callback."""
    try:
        traces = [t for t in lab.traces("snapshots", metrics=METRICS) if "acc" in t.history]
    except InputError:  # no method takes a callback
        traces = []
    last = pd.DataFrame([trace.run for trace in traces], columns=[*PLACE, *METRICS])
    epochs = [t.history[METRICS].assign(**{name: t.run[name] for name in PLACE}) for t in traces]
    return _paired(EPOCH, last, _best(pd.concat([last, *epochs]), PLACE))


def scaling_first(lab: Lab, planned: pd.DataFrame) -> pd.DataFrame:
    """Both runs get each feature in [0, 1], by the range of the observed values or of all."""
    params = _without_rescaling(planned)
    fair, leaked = (
        lab.unfair_runs(prepare=prepare, params=params, metrics=METRICS)
        for prepare in (lambda _, masked: _unit_range(masked), lambda whole, _: _unit_range(whole))
    )
    return _paired(LEAK, fair, leaked)


def sorted_rows(lab: Lab, fair: pd.DataFrame) -> pd.DataFrame:
    return _paired(SORTED, fair, lab.unfair_runs(sorted_by_class=True, metrics=METRICS))


def rate_per_view(lab: Lab, fair: pd.DataFrame) -> pd.DataFrame:
    return _paired(PER_VIEW, fair, lab.runs(masking="per-view", metrics=METRICS))


def _without_rescaling(planned: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Scaling again undoes the leak. These turn off the front, and a built-in's own scaling."""
    deep = {record.name for record in neural.RECORDS}
    params: dict[str, dict[str, str]] = {}
    for name, setting in planned[["base_method", "params"]].drop_duplicates().to_numpy():
        if json.loads(setting or "{}").get("front") == "pca":
            params.setdefault(name, {})["front"] = "none"
        if name in deep and hasattr(
            imcbench.estimator(name, preset="fast", n_clusters=2), "scaling"
        ):
            params.setdefault(name, {})["scaling"] = "none"
    return params


def _unit_range(views: list[Array]) -> list[Array]:
    return [Range.of(view).scale(view) for view in views]


def _paired(
    habit: str, fair: pd.DataFrame, unfair: pd.DataFrame, by: list[str] = PLACE
) -> pd.DataFrame:
    """A pair for each fair run with scores. Its other half is empty if that run gave none."""
    fair, unfair = (runs.reindex(columns=[*by, *METRICS]) for runs in (fair, unfair))
    pairs = fair.dropna(subset="acc").merge(unfair, "left", by, suffixes=("", "_habit"))
    return pairs.assign(habit=habit)


def _best(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return runs.sort_values("acc", ascending=False, kind="stable").drop_duplicates(by)


def _read_runs(folder: Path) -> pd.DataFrame:
    path, needed = _existing(folder / "runs.csv"), {*PLACE, *METRICS, "masking", "preset"}
    runs = pd.read_csv(
        path, usecols=lambda name: name in needed, dtype={"method": str, "dataset": str}
    )
    if lacking := needed - set(runs):
        raise InputError(f"{path} has no column {min(lacking)}.")
    return runs


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    return path
