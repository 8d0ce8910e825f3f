"""Kaplan–Meier curves of the clusters, and the log-rank test between them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from imcbench.clustering.covariates.associations import SMALLEST_P
from imcbench.clustering.covariates.hazards import Z_95
from imcbench.data.views import Array

_FEW_EVENTS = 5  # expected in a cluster
MIN_AT_RISK = 5  # when a curve reaches one half, for that time to count as its median


@dataclass(frozen=True)
class LogRank:
    """The log-rank test of equal survival. `str()` gives a sentence for people.

    Attributes:
        statistic, df, p: chi-squared, its degrees of freedom, and its p-value.
        n_samples, n_events: how many have both a time and an event, and how many had the event.
        few_events: whether a cluster expects so few events that `p` is rough.
    """

    statistic: float
    df: int
    p: float
    n_samples: int
    n_events: int
    few_events: bool

    def __str__(self) -> str:
        rough = f" A cluster expects under {_FEW_EVENTS} events, so p is rough."
        p = f"= {self.p:.2g}" if self.p > SMALLEST_P else f"< {SMALLEST_P}"
        return (
            f"Log-rank test: chi-squared {self.statistic:.2f} (df {self.df}), p {p}; "
            f"{self.n_events:,} events in {self.n_samples:,} samples.{rough * self.few_events}"
        )


def kaplan_meier(time: Array, event: Array, labels: Array) -> pd.DataFrame:
    """A row per cluster and time at which a sample has its event or leaves the study."""
    from statsmodels.duration.survfunc import SurvfuncRight  # slow to import

    curves = []
    for cluster in np.unique(labels):
        times, events = time[labels == cluster], event[labels == cluster]
        steps, step = np.unique(times, return_inverse=True)
        n_leaving, n_events = np.bincount(step), np.bincount(step, events).astype(int)
        fit = SurvfuncRight(times, events)
        latest = np.searchsorted(fit.surv_times, steps, side="right")
        curve = {
            "cluster": cluster,
            "time": steps,
            "at_risk": n_leaving[::-1].cumsum()[::-1],
            "events": n_events,
            "censored": n_leaving - n_events,
            "survival": np.r_[1, fit.surv_prob][latest],
            "standard_error": np.r_[0, fit.surv_prob_se][latest],
        }
        curves.append(pd.DataFrame(curve))
    return _with_bands(pd.concat(curves, ignore_index=True))


def _with_bands(curves: pd.DataFrame) -> pd.DataFrame:
    """The 95 % band on the log-log scale, which stays within 0 and 1. It is NaN at both."""
    share = curves["survival"].where(curves["survival"].between(0, 1, inclusive="neither"))
    power = np.exp(Z_95 * curves["standard_error"] / (share * -np.log(share)))
    return curves.assign(lower=share**power, upper=share ** (1 / power))


def medians(curves: pd.DataFrame) -> pd.DataFrame:
    """By cluster: whether its curve `reached` one half, and the first time at which it did.

    That `median` is NaN if few samples were left by then. `lower` and `upper` are the times at
    which the band did.
    """

    def halved(column: str) -> pd.DataFrame:
        below = curves[curves[column].round(9) <= 0.5]
        return below.groupby("cluster")[["time", "at_risk"]].first()

    half = halved("survival")
    times = {"median": half["time"], **{end: halved(end)["time"] for end in ("lower", "upper")}}
    table = pd.DataFrame(times).reindex(half.index[half["at_risk"] >= MIN_AT_RISK])
    table = table.reindex(curves["cluster"].unique())
    return table.assign(reached=table.index.isin(half.index))


def log_rank(time: Array, event: Array, labels: Array) -> LogRank | None:
    """None unless two clusters still have samples in the study when the first event happens."""
    from statsmodels.duration.survfunc import survdiff

    first = time[event == 1].min(initial=np.inf)
    compared = np.unique(labels[time >= first])
    # If every sample that is left has its event at once, the test has no variance.
    if len(compared) < 2 or ((time == first) & (event == 1))[time >= first].all():
        return None
    kept = np.isin(labels, compared)
    time, event, labels = time[kept], event[kept], labels[kept]
    statistic = float(survdiff(time, event, labels)[0])
    event_times = time[event == 1]
    at_risk = np.array([_at_risk(time[labels == cluster], event_times) for cluster in compared])
    few_events = bool((at_risk / at_risk.sum(axis=0)).sum(axis=1).min() < _FEW_EVENTS)
    df = len(compared) - 1
    p = max(float(stats.chi2.sf(statistic, df)), SMALLEST_P)  # statsmodels rounds a small p to 0
    return LogRank(statistic, df, p, len(time), len(event_times), few_events)


def _at_risk(times: Array, when: Array) -> Array:
    return len(times) - np.searchsorted(np.sort(times), when)
