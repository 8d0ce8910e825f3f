"""What the pairs of scores add up to, per method and per family."""

import numpy as np
import pandas as pd
from scipy import stats

from imcbench_plugins.methods.records import FAMILIES
from imcbench_plugins.studies.inflation.habits import HABITS, METRICS, SORTED

ALL = "all"  # in place of a method or a family, on a row that pools them
SCORES = [f"{metric}{end}" for metric in METRICS for end in ("", "_low", "_high")]
_FAMILY_OF = {record.name: family for family, records in FAMILIES.items() for record in records}


def summary(pairs: pd.DataFrame) -> pd.DataFrame:
    """Per habit: the mean gains of all methods, each family and each method.

    Each dataset weighs the same, and a gain's 95 % interval is Student's over the datasets.
    `places` is how far the gain in ACC lifts a method that alone has it. On a row that pools
    methods, that is the method in the middle of the ranking.
    """
    gains = pairs.assign(**{m: pairs[f"{m}_habit"] - pairs[m] for m in METRICS})
    gains = gains.groupby(["habit", "method", "dataset"])[METRICS].mean().dropna().reset_index()
    gains["family"] = gains["method"].map(_FAMILY_OF).fillna("other")
    pooled = gains.assign(method=ALL)
    rows = pd.concat([pooled.assign(family=ALL), pooled, gains])
    by_dataset = rows.groupby(["habit", "family", "method", "dataset"], sort=False)[METRICS].mean()
    groups = by_dataset.groupby(["habit", "family", "method"], sort=False)
    table = groups.size().to_frame("datasets")
    for metric in METRICS:
        mean = groups[metric].mean()
        margin = groups[metric].sem() * stats.t.ppf(0.975, table["datasets"] - 1)
        table = table.assign(
            **{metric: mean, f"{metric}_low": mean - margin, f"{metric}_high": mean + margin}
        )
    table, ranking = table.reset_index(), fair_ranking(pairs)
    table["places"] = [climb(ranking, *row) for row in table[["method", "acc"]].to_numpy()]
    return table.sort_values("habit", key=lambda h: h.map(HABITS.index), kind="stable")


def fair_ranking(pairs: pd.DataFrame) -> pd.Series:
    """The mean ACC of the study's own fair runs, best first, for the methods that have them all."""
    fair = pairs[pairs["habit"] == SORTED].groupby(["method", "dataset"])["acc"].mean()
    return fair.unstack().dropna().mean(axis=1).sort_values(ascending=False)


def middle(ranking: pd.Series) -> str:
    return str(ranking.index[len(ranking) // 2])


def climb(ranking: pd.Series, method: str, gain: float) -> float:
    """How many methods it passes with this gain. Negative if it falls behind some."""
    if method == ALL and len(ranking):
        method = middle(ranking)
    if method not in ranking:
        return np.nan
    others, own = ranking.drop(method), ranking[method]
    return float((others > own).sum() - (others > own + gain).sum())
