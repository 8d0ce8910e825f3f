"""Hazard ratios between the clusters, from Cox's model."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize

from imcbench.clustering.covariates.associations import SMALLEST_P
from imcbench.data.views import Array

Z_95 = stats.norm.isf(0.025)
_EVENTS_PER_TERM = 10  # with fewer, the estimates are rough
_MAX_ERROR = 20  # of a log ratio. A larger one belongs to a ratio of 0 or infinity.


def hazard_ratios(time: Array, event: Array, labels: Array, others: pd.DataFrame) -> pd.DataFrame:
    """A row per cluster, against the `reference`: the first cluster that has an event.

    The ratios are adjusted for the covariates in `others`, on the `samples` that have them all.
    `lower` and `upper` bound Wald's 95 % interval, and `p` is from his test. All are NaN where the
    data gives no finite ratio, as in a cluster without events. Ties are handled by Efron's method.
    """
    whole = others.notna().all(axis=1).to_numpy()
    time, event, labels, others = time[whole], event[whole], labels[whole], others[whole]
    by_cluster = pd.Series(event.astype(int)).groupby(labels)
    table = by_cluster.agg(samples="size", events="sum").rename_axis("cluster")
    with_events = table.index[table["events"] > 0].to_numpy()
    logs = pd.DataFrame(np.nan, table.index, ["value", "error"])
    terms = _terms(others)
    if len(with_events) > 1:
        # In the limit of the likelihood, a cluster without events has no say in the other ratios.
        rows, compared = np.isin(labels, with_events), with_events[1:]
        design = np.c_[labels[:, None] == compared, terms]
        logs.loc[compared] = _cox(time[rows], event[rows], design[rows])[: len(compared)]
    value, error = (logs[name].where(logs["error"] < _MAX_ERROR) for name in logs)
    return table.assign(
        reference=table.index.isin(with_events[:1]),
        hazard_ratio=np.exp(value),
        lower=np.exp(value - Z_95 * error),
        upper=np.exp(value + Z_95 * error),
        p=np.maximum(2 * stats.norm.sf(abs(value / error)), SMALLEST_P),
        few_events=event.sum() < _EVENTS_PER_TERM * (len(with_events) - 1 + terms.shape[1]),
    ).reset_index()


def ratios_in_words(table: pd.DataFrame) -> str:
    """Such as "cluster 1 against cluster 0, 2.10 (95% CI 1.30 to 3.39)"."""
    reference = table.loc[table["reference"], "cluster"].max()
    parts = [
        f"cluster {row['cluster']} against cluster {reference}, {ratio(row['hazard_ratio'])} "
        f"(95% CI {ratio(row['lower'])} to {ratio(row['upper'])})"
        for row in table.dropna(subset="hazard_ratio").to_dict("records")
    ]
    return "; ".join(parts) or "none can be estimated"


def ratio(value: float) -> str:
    return f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def _terms(covariates: pd.DataFrame) -> Array:
    """A standardised column per number, and an indicator for each category but the first."""
    columns = [np.empty((len(covariates), 0))]
    for _, values in covariates.loc[:, covariates.nunique() > 1].items():
        if values.dtype == "category":
            levels = values.cat.remove_unused_categories()
            columns.append(pd.get_dummies(levels, drop_first=True).to_numpy(float))
        else:
            columns.append(stats.zscore(values.to_numpy()))
    return np.column_stack(columns)


def _cox(time: Array, event: Array, design: Array) -> Array:
    """A row per column of the design: its coefficient, and the standard error of that."""
    from statsmodels.duration.hazard_regression import PHReg  # slow to import

    model = PHReg(time, design, event, ties="efron")
    # The model's own Newton steps overshoot for a small cluster at high risk. The slight ridge
    # gives a huge error to terms that repeat each other, in place of a singular matrix.
    ridge = 1e-6
    fit = minimize(
        lambda b: ridge * b @ b / 2 - model.loglike(b),
        np.zeros(design.shape[1]),
        jac=lambda b: ridge * b - model.score(b),
        hess=lambda b: ridge * np.eye(len(b)) - model.hessian(b),
        method="trust-exact",
    )
    return np.c_[fit.x, np.sqrt(np.diag(np.linalg.inv(fit.hess)))]
