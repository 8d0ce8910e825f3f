"""What else is known of the samples. It is tested against the clusters, and never clustered."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.associations import (
    SMALLEST_P,
    Association,
    cramers_v,
    false_discovery_rates,
    of_categories,
    of_numbers,
)
from imcbench.clustering.covariates.follow_up import is_followed, is_impossible
from imcbench.clustering.covariates.hazards import hazard_ratios, ratios_in_words
from imcbench.clustering.covariates.survival import LogRank, kaplan_meier, log_rank
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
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
_MAX_NAMED = 10


@dataclass(frozen=True, eq=False)
class Covariates:
    """Covariates in the order of the samples.

    Attributes:
        table: a column of floats or of categories per covariate, indexed by sample ID.
        follow_up: the columns of time and event, if they were named.
        notes: how the table was understood, and what is missing from it.
        adjust: the covariates for which the hazard ratios are also adjusted.
    """

    table: pd.DataFrame = field(repr=False)
    follow_up: pd.DataFrame | None = field(repr=False)
    notes: Sequence[str]
    adjust: Sequence[str] = ()
    _known: dict[tuple[str, bytes], pd.DataFrame] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def survival_names(self) -> tuple[str, str]:
        """The names of the time and of the event."""
        time, event = self._given_follow_up().columns
        return time, event

    def adjusted(self, names: str | Sequence[str]) -> Self:
        """A copy with these names in `adjust`, once they are checked."""
        if self.follow_up is None:
            raise InputError("--adjust is for hazard ratios, so it needs --survival TIME,EVENT.")
        if isinstance(names, str):
            names = [names] if names in self.table else [name.strip() for name in names.split(",")]
        for name in names:
            if name in self.follow_up:
                raise InputError(f"{name!r} is part of --survival, so it cannot be adjusted for.")
            if name not in self.table:
                raise unknown("covariate", name, self.table.columns)
            column = self.table[name]
            if reason := _why_untested(column):
                raise InputError(f"Cannot adjust for {name!r}: it has {reason}.")
            if column.dtype != "category" and np.isinf(column).any():
                raise InputError(f"Cannot adjust for {name!r}: it has an infinite value.")
        names = list(dict.fromkeys(names))
        if not len(self.table.loc[is_followed(self.follow_up), names].dropna()):
            raise InputError(f"No sample has its survival and all of {', '.join(names)}.")
        return replace(self, adjust=names)

    def without(self, samples: Array) -> Self:
        """With gaps for the samples that are marked True, so that no test counts them."""

        def blanked(table: pd.DataFrame) -> pd.DataFrame:
            return table.mask(np.broadcast_to(samples[:, None], table.shape))

        follow_up = None if self.follow_up is None else blanked(self.follow_up)
        return replace(self, table=blanked(self.table), follow_up=follow_up)

    def associations(self, labels: Array) -> pd.DataFrame:
        """A row per covariate, strongest evidence first, on the `n` samples that have a value.

        `effect`, from 0 to 1, is Cramér's V for categories and the correlation ratio of ranks for
        numbers. `fdr` adjusts `p` over the covariates. `test` also says why one was not tested.
        """
        return self._once(self._associations, labels)

    def _associations(self, labels: Array) -> pd.DataFrame:
        rows = [
            (name, values.count(), values.isna().sum(), *_association(values, labels))
            for name, values in self.table.items()
        ]
        table = pd.DataFrame(rows, columns=["covariate", "n", "missing", *Association._fields])
        table["p"] = table["p"].clip(SMALLEST_P)
        table["fdr"] = false_discovery_rates(table["p"].to_numpy(float))
        return table.sort_values(["p", "effect"], ascending=[True, False], ignore_index=True)

    def survival(self, labels: Array) -> pd.DataFrame:
        """Kaplan–Meier curves, with a row per cluster and time.

        The columns are `cluster`, `time`, `at_risk`, `events`, `censored`, and `survival` just
        after that time with its `standard_error` and its 95 % band from `lower` to `upper`.
        """
        return kaplan_meier(*self._followed(labels))

    def log_rank(self, labels: Array) -> LogRank | None:
        """The test of equal survival, or None without follow-up or two clusters to compare."""
        return None if self.follow_up is None else log_rank(*self._followed(labels))

    def survival_lines(self, labels: Array) -> list[str]:
        """The test in words, or why there is none. With `adjust`, the hazard ratios follow."""
        if self.follow_up is None:
            return []
        if not self._followed(labels)[1].any():
            event = self.follow_up.columns[1]
            return [f"No sample had the event {event!r}, so survival cannot be compared."]
        if (test := self.log_rank(labels)) is None:
            return ["Survival cannot be compared: that needs two clusters at risk of an event."]
        if not self.adjust:
            return [str(test)]
        models = self.hazard_ratios(labels).groupby("adjusted")
        titles = "Hazard ratios", f"Hazard ratios adjusted for {', '.join(self.adjust)}"
        ratios = [f"{titles[bool(kind)]}: {ratios_in_words(table)}." for kind, table in models]
        return ["\n".join([str(test), *ratios])]

    def hazard_ratios(self, labels: Array) -> pd.DataFrame:
        """A row per cluster from Cox's model, and with `adjust` another that is `adjusted`."""
        return self._once(self._hazard_ratios, labels)

    def _hazard_ratios(self, labels: Array) -> pd.DataFrame:
        followed, table = self._followed(labels), self.table[is_followed(self._given_follow_up())]
        models = [[], list(self.adjust)] if self.adjust else [[]]
        tables = [hazard_ratios(*followed, table[m]).assign(adjusted=bool(m)) for m in models]
        return pd.concat(tables, ignore_index=True)

    def doubts(self, labels: Array, handled: object = None) -> list[str]:
        """Warnings of impossible times, and of a batch or covariate that explains the clusters.

        `handled` names the batch that has been dealt with.
        """
        found = self._impossible_times()
        for row in self.associations(labels).query(f"fdr < {_MAX_FDR}").to_dict("records"):
            name, effect = row["covariate"], row["effect"]
            remedy = f"--batch {shlex.quote(name)} takes its offsets off"
            if name == handled:
                continue
            if BATCH.search(name):
                effect = max(effect, _effect_on_one_cluster(self.table[name], labels))
                if effect >= _BATCH_EFFECT:
                    found.append(
                        f"The clusters follow the batch {name!r} (effect {effect:.2f} of 1). As "
                        f"far as batch and group can be told apart, {remedy}."
                    )
            elif effect >= _ANY_EFFECT:
                if self.table[name].dtype != "category":
                    remedy = "correct the views for it, and cluster again"
                found.append(
                    f"The clusters largely repeat {name!r} (effect {effect:.2f} of 1). If that is "
                    f"technical, {remedy}."
                )
        return found

    def _impossible_times(self) -> list[str]:
        if self.follow_up is None:
            return []
        times = self.follow_up.iloc[:, 0]
        wrong = times[is_impossible(times)]
        named = [f"{name!r} ({time:g})" for name, time in wrong.head(_MAX_NAMED).items()]
        more = f" and {len(wrong) - len(named):,} more" * (len(wrong) > len(named))
        start = f"Left out of survival, because {times.name!r} is negative or infinite"
        return [f"{start}: {', '.join(named)}{more}."] if named else []

    def _given_follow_up(self) -> pd.DataFrame:
        if self.follow_up is None:
            raise InputError("Survival needs two covariates: give --survival TIME,EVENT.")
        return self.follow_up

    def _followed(self, labels: Array) -> tuple[Array, Array, Array]:
        rows = is_followed(follow_up := self._given_follow_up()).to_numpy()
        time, event = follow_up.to_numpy()[rows].T
        return time, event, labels[rows]

    def _once(self, compute: Callable[[Array], pd.DataFrame], labels: Array) -> pd.DataFrame:
        """The summary, the warnings and the report all ask for the same tables."""
        if (key := (compute.__name__, labels.tobytes())) not in self._known:
            self._known[key] = compute(labels)
        return self._known[key].copy()


def _association(column: pd.Series, labels: Array) -> Association:
    values, labels = column.dropna().to_numpy(), labels[column.notna().to_numpy()]
    if reason := _why_untested(column):
        return Association(f"not tested: {reason}")
    if len(np.unique(labels)) < 2:
        return Association("not tested: one cluster")
    return (of_categories if column.dtype == "category" else of_numbers)(values, labels)


def _why_untested(column: pd.Series) -> str:
    distinct = column.nunique()
    if distinct < 2:
        return "one value" if distinct else "no values"
    if column.dtype != "category":
        return ""
    words = [value for value in map(str, column.cat.categories) if is_word(value)]
    if words and distinct - len(words) > max(MAX_CODES, len(words)):
        return f"{words[0]!r} among numbers; see --na-values"
    if distinct > min(_MAX_CATEGORIES, column.count() / 2):
        return f"{distinct:,} different values"
    return ""


def _effect_on_one_cluster(column: pd.Series, labels: Array) -> float:
    """The largest effect for a cluster against the rest, which the overall one would dilute."""
    if column.dtype != "category":
        return 0
    values, labels = column.dropna().to_numpy(), labels[column.notna().to_numpy()]
    return max(cramers_v(values, labels == c) for c in np.unique(labels))
