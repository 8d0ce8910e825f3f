"""The built-in metrics."""

import math

import imcbench
from imcbench import Metric

_SCORES = f"{__name__}.scores"


def _largest_share(share: float) -> float:
    return share


def _zero(share: float) -> float:
    return 0.0


@imcbench.hookimpl
def imcbench_metrics() -> list[Metric]:
    return [
        Metric(
            name="acc",
            target=f"{_SCORES}:accuracy",
            summary="accuracy under the best one-to-one matching of clusters to classes",
            bounds=(0, 1),
            one_cluster=_largest_share,
            default=True,
        ),
        Metric(
            name="nmi",
            target=f"{_SCORES}:normalized_mutual_information",
            summary="mutual information, normalised by the arithmetic mean of the two entropies",
            bounds=(0, 1),
            one_cluster=_zero,
            default=True,
        ),
        Metric(
            name="ari",
            target=f"{_SCORES}:adjusted_rand_index",
            summary="Rand index, adjusted for chance",
            bounds=(-1, 1),
            one_cluster=_zero,
            default=True,
        ),
        Metric(
            name="ami",
            target="sklearn.metrics:adjusted_mutual_info_score",
            summary="mutual information, adjusted for chance",
            bounds=(-math.inf, 1),
            one_cluster=_zero,
        ),
        Metric(
            name="purity",
            target=f"{_SCORES}:purity",
            summary="share of samples in their cluster's commonest class",
            bounds=(0, 1),
            one_cluster=_largest_share,
        ),
        Metric(
            name="f-score",
            target=f"{_SCORES}:pairwise_f_score",
            summary="F1 over pairs of samples that are placed together",
            bounds=(0, 1),
        ),
    ]
