"""Sample IDs across views: the part that is compared, their order, and IDs that nearly match."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import warn

_BY_PATTERN = "To match a part of each ID, give a pattern such as --id-pattern '{}'."


def matched_id(name: str, place: str, options: ReadOptions) -> str:
    """The part of an ID that `id_pattern` finds: its groups joined by `-`, or else all of it."""
    if not options.id_pattern:
        return name
    match = re.search(options.id_pattern, name)
    if not match or not (part := "-".join(filter(None, match.groups() or [match[0]]))):
        raise InputError(f"{place}: ID {name!r} does not match --id-pattern {options.id_pattern}.")
    return part


def counts_rows(index: pd.Index) -> bool:
    """Whether it is the index that pandas gives where there is none."""
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def check_unique(names: Sequence[str], source: object, kind: str = "ID") -> None:
    if (index := pd.Index(names)).has_duplicates:
        raise InputError(f"{source} has the {kind} {index[index.duplicated()][0]!r} twice.")


def sample_order(lists: Collection[Sequence[str]]) -> list[str]:
    """Every ID once. The first list that has them all gives their order."""
    if len(lists) == 1:
        return list(*lists)
    ids = list(dict.fromkeys(name for names in lists for name in names))
    return next((list(names) for names in lists if len(names) == len(ids)), ids)


def spread(values: Array, rows: Array, n_samples: int) -> Array:
    """The values at their samples' rows, and NaN at the others."""
    if np.array_equal(rows, np.arange(n_samples)):
        return np.ascontiguousarray(values)
    result = np.full((n_samples, *values.shape[1:]), np.nan)
    result[rows] = values
    return result


def check_matches(
    ids: Mapping[str, Sequence[str]], advice: str = _BY_PATTERN, or_else: str = ""
) -> None:
    """Refuse IDs that cannot be joined, and warn of those that R has renamed.

    `advice` says what to do about them, with {} for a pattern that may match them. `or_else`
    follows it where no ID matches.
    """
    if len(ids) < 2:
        return
    sets = {source: set(names) for source, names in ids.items()}
    _check_spelling(ids, sets.values())
    pairs = _renamed_pairs(list(sets.values()))
    advice = advice.format(_pattern_for_renamed(pairs[0][0]) if pairs else "^.{12}")
    for source, own in sets.items():
        others = [other for other in sets if other != source and sets[other]]
        if own and others and all(own.isdisjoint(sets[other]) for other in others):
            raise InputError(
                f"{source} shares no ID with the rest: it has {ids[source][0]!r}, where "
                f"{others[0]} has {ids[others[0]][0]!r}. {advice}{or_else}"
            )
    if pairs:
        warn(
            f"{len(pairs):,} pairs of IDs differ only as R renames them, such as {pairs[0][0]!r} "
            f"and {pairs[0][1]!r}. Each counts as two samples. {advice}"
        )


def _check_spelling(ids: Mapping[str, Sequence[str]], sets: Collection[set[str]]) -> None:
    """Refuse IDs that would make two samples of one, as 007 and 7 would."""
    first: dict[str, tuple[str, str]] = {}
    for source, names in ids.items():
        for name in names:
            key = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").lstrip("0")
            other, where = first.setdefault(key, (name, source))
            if other != name and not any(name in s and other in s for s in sets):
                raise InputError(
                    f"{source}: ID {name!r} is {other!r} in {where}. IDs are compared as text, so "
                    "spell them alike; spreadsheets drop leading zeros."
                )


def _renamed_pairs(sets: list[set[str]]) -> list[tuple[str, str]]:
    """R puts an X before a name that starts with a digit, and a point in place of any sign."""
    unmatched = set.union(*sets) - set.intersection(*sets)
    pairs = [(n, re.sub(r"\W", ".", f"X{n}" if n[:1].isdecimal() else n)) for n in unmatched]
    return sorted(p for p in pairs if p[1] in unmatched and not any(s >= {*p} for s in sets))


def _pattern_for_renamed(name: str) -> str:
    n_parts = len(re.split(r"\W", name))
    return "^X?" + (r"\W".join([r"(\w*)"] * n_parts) if n_parts > 1 else "(.+)") + "$"
