"""What each view contributes to the clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from imcbench.data.views import Array

_MIN_SAMPLES = 10
_DECIDES, _DISAGREES = 0.6, 0.25


def contributions(
    names: Sequence[str], present: Array, evidence: Array, labels: Array, weights: Array | None
) -> pd.DataFrame:
    """A row per view. `evidence` is held out, views × samples × clusters.

    `alone` is how well the view tells the clusters of the samples that have it. `others` is how
    well the other views do, for those of them that have another. 0 is chance and 1 is perfect.
    """
    total, several = evidence.sum(axis=0), present.sum(axis=1) > 1
    views = list(zip(evidence, present.T, strict=True))
    return pd.DataFrame(
        {
            "view": names,
            "samples": present.sum(axis=0),
            "weight": np.nan if weights is None else weights,
            "alone": [_skill(own[has], labels[has]) for own, has in views],
            "others": [
                _skill((total - own)[has & several], labels[has & several]) for own, has in views
            ],
        }
    )


def doubts(table: pd.DataFrame) -> list[str]:
    deciding = table[(table.alone >= _DECIDES) & (table.others <= _DISAGREES)]
    return [
        f"View {row.view!r} decides the clusters alone: it tells them with a score of "
        f"{row.alone:.2f}, and the other views together with {row.others:.2f} (0 is chance)."
        for row in deciding.itertuples()
    ]


def _skill(evidence: Array, labels: Array) -> float:
    """Cohen's kappa between the labels and the likeliest clusters, but at least 0."""
    if len(labels) < _MIN_SAMPLES or labels.min() == labels.max():
        return np.nan
    return max(0.0, float(cohen_kappa_score(labels, evidence.argmax(axis=1))))
