"""What else is known of the samples. It is tested against the clusters, and never clustered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.associations import (
    Association,
    cramers_v,
    false_discovery_rates,
    of_categories,
    of_numbers,
)
from imcbench.clustering.covariates.survival import LogRank, kaplan_meier, log_rank
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.numbers import is_word

BATCH = re.compile(
    r"batch|(?<![a-z])(plate|site|cent(er|re)|run|lane|chip|slide|lab|platform|instrument)s?"
    r"(id)?(?![a-z])",
    re.I,
)
_BATCH_EFFECT = 0.5  # from here a batch gets a warning
_ANY_EFFECT = 0.8  # and from here any covariate does
_MAX_FDR = 0.05
MAX_CODES = 10  # up to so many distinct whole numbers are codes for categories
_MAX_CATEGORIES = 100


@dataclass(frozen=True, eq=False)
class Covariates:
    """Covariates in the order of the samples.

    Attributes:
        table: a column of floats or of categories per covariate, indexed by sample ID.
        follow_up: the columns of time and event, if they were named.
        notes: how the table was understood, and what is missing from it.
    """

    table: pd.DataFrame = field(repr=False)
    follow_up: pd.DataFrame | None = field(repr=False)
    notes: Sequence[str]

    def associations(self, labels: Array) -> pd.DataFrame:
        """A row per covariate, strongest evidence first, on the `n` samples that have a value.

        `effect`, from 0 to 1, is Cramér's V for categories and the correlation ratio of ranks for
        numbers. `fdr` adjusts `p` over the covariates. `test` also says why one was not tested.
        """
        rows = [
            (name, values.count(), values.isna().sum(), *_association(values, labels))
            for name, values in self.table.items()
        ]
        table = pd.DataFrame(rows, columns=["covariate", "n", "missing", *Association._fields])
        table["fdr"] = false_discovery_rates(table["p"].to_numpy(float))
        return table.sort_values(["p", "effect"], ascending=[True, False], ignore_index=True)

    def survival(self, labels: Array) -> pd.DataFrame:
        """Kaplan–Meier curves, with a row per cluster and time.

        The columns are `cluster`, `time`, `at_risk`, `events`, `censored`, and `survival` just
        after that time with its `standard_error`.
        """
        return kaplan_meier(*self._followed(labels))

    def log_rank(self, labels: Array) -> LogRank | None:
        """The test of equal survival, or None without follow-up or two clusters to compare."""
        return None if self.follow_up is None else log_rank(*self._followed(labels))

    def doubts(self, labels: Array) -> list[str]:
        """Warnings of a batch that explains a cluster, and of any covariate that explains all."""
        found = []
        for row in self.associations(labels).query(f"fdr < {_MAX_FDR}").to_dict("records"):
            name, effect = row["covariate"], row["effect"]
            if BATCH.search(name):
                effect = max(effect, _effect_on_one_cluster(self.table[name], labels))
                if effect >= _BATCH_EFFECT:
                    found.append(
                        f"The clusters follow the batch {name!r} (effect {effect:.2f} of 1), so "
                        "they may be technical. Correct the views for it, and cluster again."
                    )
            elif effect >= _ANY_EFFECT:
                found.append(
                    f"The clusters largely repeat {name!r} (effect {effect:.2f} of 1). If that is "
                    "a batch or another nuisance, correct the views for it, and cluster again."
                )
        return found

    def _followed(self, labels: Array) -> tuple[Array, Array, Array]:
        if self.follow_up is None:
            raise InputError("Survival needs two covariates: give --survival TIME,EVENT.")
        known = self.follow_up.notna().all(axis=1).to_numpy()
        time, event = self.follow_up.to_numpy()[known].T
        return time, event, labels[known]


def _association(column: pd.Series, labels: Array) -> Association:
    values, labels = column.dropna().to_numpy(), labels[column.notna().to_numpy()]
    distinct = column.nunique()
    if distinct < 2:
        return Association("not tested: one value" if distinct else "not tested: no values")
    if len(np.unique(labels)) < 2:
        return Association("not tested: one cluster")
    if column.dtype != "category":
        return of_numbers(values, labels)
    words = [value for value in map(str, column.cat.categories) if is_word(value)]
    if words and distinct - len(words) > max(MAX_CODES, len(words)):
        return Association(f"not tested: {words[0]!r} among numbers; see --na-values")
    if distinct > min(_MAX_CATEGORIES, len(values) / 2):
        return Association(f"not tested: {distinct:,} different values")
    return of_categories(values, labels)


def _effect_on_one_cluster(column: pd.Series, labels: Array) -> float:
    """The largest effect for a cluster against the rest, which the overall one would dilute."""
    if column.dtype != "category":
        return 0
    values, labels = column.dropna().to_numpy(), labels[column.notna().to_numpy()]
    return max(cramers_v(values, labels == c) for c in np.unique(labels))
