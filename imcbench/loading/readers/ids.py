"""Sample IDs across views: the part that is compared, their order, and IDs that nearly match."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import warn


def matched_id(name: str, place: str, options: ReadOptions) -> str:
    """The part of an ID that `id_pattern` finds: its groups joined by `-`, or else all of it."""
    if not options.id_pattern:
        return name
    match = re.search(options.id_pattern, name)
    if not match or not (part := "-".join(filter(None, match.groups() or [match[0]]))):
        raise InputError(f"{place}: ID {name!r} does not match --id-pattern {options.id_pattern}.")
    return part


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


def check_matches(ids: Mapping[str, Sequence[str]], advice: str = "") -> None:
    """Refuse a source that shares no ID with the others, and warn of IDs that R has renamed."""
    if len(ids) < 2:
        return
    sets = {source: set(names) for source, names in ids.items()}
    pairs = _renamed_pairs(list(sets.values()))
    pattern = _pattern_for_renamed(pairs[0][0]) if pairs else "^.{12}"
    for source, own in sets.items():
        others = [other for other in sets if other != source]
        if all(own.isdisjoint(sets[other]) for other in others):
            raise InputError(
                f"{source} shares no ID with the rest: it has {ids[source][0]!r}, where "
                f"{others[0]} has {ids[others[0]][0]!r}. To match a part of each ID, give a "
                f"pattern such as --id-pattern '{pattern}'.{advice}"
            )
    if pairs:
        warn(
            f"{len(pairs):,} pairs of IDs differ only as R renames them, such as {pairs[0][0]!r} "
            f"and {pairs[0][1]!r}. Each counts as two samples; --id-pattern '{pattern}' joins them."
        )


def _renamed_pairs(sets: list[set[str]]) -> list[tuple[str, str]]:
    """R puts an X before a name that starts with a digit, and a point in place of any sign."""
    unmatched = set.union(*sets) - set.intersection(*sets)
    pairs = [(n, re.sub(r"\W", ".", f"X{n}" if n[:1].isdecimal() else n)) for n in unmatched]
    return sorted(p for p in pairs if p[1] in unmatched and not any(s >= {*p} for s in sets))


def _pattern_for_renamed(name: str) -> str:
    n_parts = len(re.split(r"\W", name))
    return "^X?" + (r"\W".join([r"(\w*)"] * n_parts) if n_parts > 1 else "(.+)") + "$"
