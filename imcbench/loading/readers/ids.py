"""Sample IDs across views: the part that is compared, their order, and IDs that nearly match."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell

_BY_PATTERN = "To match a part of each ID, give a pattern such as --id-pattern '{}'."
_FOLDER = re.compile(r"^.*[/\\](?=.+\.(bam|sam|raw|d|mzML|wiff|dia)$)", re.M | re.I)
_SIGN, _PREFIX = re.compile(r"[^\w\n]|_"), re.compile(r"^X(?=[\d.])", re.M)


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


def rows_in_order(given: Array, ids: Sequence[str] | None) -> Array | None:
    """Each sample's row, if `given` has all their IDs, or their numbers from 0 or from 1."""
    for names in ids, range(len(given)), range(1, len(given) + 1):
        if names is not None and set(texts := list(map(str, names))) == set(given):
            return pd.Index(given).get_indexer(pd.Index(texts))
    return None


def spread(values: Array, rows: Array, n_samples: int) -> Array:
    """The values at their samples' rows, and NaN at the others."""
    if np.array_equal(rows, np.arange(n_samples)):
        if values.flags.c_contiguous or values.ndim == 1:
            return np.ascontiguousarray(values)
        # A matrix is turned much sooner in strips that fit the processor's cache.
        strips = np.array_split(values, 1 + values.shape[1] // 512, axis=1)
        return np.concatenate(strips, axis=1, out=np.empty(values.shape))
    result = np.full((n_samples, *values.shape[1:]), np.nan)
    result[rows] = values
    return result


def comparable(names: Sequence[str]) -> set[str]:
    """The names in forms that also match those which `twins` would join to them."""
    keys = _keys(names)
    return {*keys, *_without_shared_suffix(keys)} - {""}


def joined(
    ids: Mapping[str, list[str]],
    is_exact: bool = False,
    advice: str = _BY_PATTERN,
    or_else: str = "",
) -> dict[str, list[str]]:
    """Each source's IDs, with one spelling for each sample. Refuses those that cannot be joined.

    A sample is spelt as in the first source, unless that is what R makes of another spelling.
    `advice` says what to do if no ID matches, with {} for a pattern; `or_else` follows it.
    """
    result: dict[str, list[str]] = {}
    for source, names in ids.items():
        known = set().union(*result.values())
        pairs = {} if is_exact or not known else twins(names, known, source)
        if pairs:
            example = min(pairs)
            tell(
                f"{source}: {len(pairs):,} IDs are joined to those that they match one to one, "
                f"such as {example!r} to {pairs[example]!r}; --keep ids keeps them apart."
            )
            if all(old == _as_r_names_it(new) for new, old in pairs.items()):
                spelling = _extended({old: new for new, old in pairs.items()}, known, set(names))
                result = {s: [spelling.get(n, n) for n in own] for s, own in result.items()}
            else:
                spelling = _extended(pairs, set(names), known)
                names = [spelling.get(name, name) for name in names]
        result[source] = names
    if len(result) > 1:
        _check_matches(result, is_exact, advice, or_else)
    return result


def twins(
    names: Iterable[str], known: set[str], source: str, is_strict: bool = True
) -> dict[str, str]:
    """For each name that is not known, the known one that it spells otherwise, if there is one.

    The two differ in case, in signs or an X as R leaves them, or in a suffix such as -1 or -01A.
    Unless `is_strict`, they need not match one to one.
    """
    own = set(names)
    new, old = sorted(own - known), sorted(known - own)
    if not new or not old:
        return {}
    new_keys, old_keys = _keys(new), _keys(old)
    pairs = _pairs(new, new_keys, old, old_keys)
    pairs = [pair for pair in pairs if {pair[0][-1:], pair[1][-1:]} != {"+", "-"}]
    if len(pairs) < min(len(new), len(old)):
        paired = {name for pair in pairs for name in pair}
        longer = _extensions(new, new_keys, old, old_keys, known)
        shorter = [(b, a) for a, b in _extensions(old, old_keys, new, new_keys, own)]
        pairs += [pair for pair in longer + shorter if paired.isdisjoint(pair)]
    if not pairs and own.isdisjoint(known):
        pairs = _pairs(new, _without_shared_suffix(new_keys), old, _without_shared_suffix(old_keys))
        pairs = pairs if len(pairs) > min(len(new), len(old)) / 2 else []
    for side in (0, 1) if is_strict else ():
        partners: dict[str, str] = {}
        for pair in pairs:
            if (first := partners.setdefault(pair[side], pair[1 - side])) != pair[1 - side]:
                raise InputError(
                    f"{source}: ID {pair[side]!r} could be {first!r} or {pair[1 - side]!r}. Spell "
                    "the IDs alike or remove one, or give --keep ids if all three are samples."
                )
    return dict(pairs)


def _extended(pairs: dict[str, str], own: set[str], others: set[str]) -> dict[str, str]:
    """If one rule turns each ID into its twin, it also respells those that have none."""
    old, new = min(pairs.items())
    prefix = "X" * (old.startswith("X") and not new.startswith("X"))
    sign = next((b for a, b in zip(old.removeprefix(prefix), new, strict=False) if a == "."), ".")

    def restored(name: str) -> str:
        return (_PREFIX.sub("", name) if prefix else name).replace(".", sign)

    cut, added = (restored(old)[len(new) :], new[len(restored(old)) :])
    spelling = {name: restored(name).removesuffix(cut) + added for name in own - others}
    is_rule = all(spelling[name] == twin for name, twin in pairs.items())
    is_rule &= own.isdisjoint(others) or not (cut or added)
    respelt = {spelling.get(name, name) for name in own}
    is_safe = len(respelt) == len(own) and len(respelt & others) == len(own & others) + len(pairs)
    return spelling if is_rule and is_safe else pairs


def _keys(names: Sequence[str]) -> list[str]:
    """The names in lower case, with a point for each sign, and without a folder or R's X."""
    text = "\n".join(name.replace("\n", " ") for name in names)
    return (
        _PREFIX.sub("", _SIGN.sub(".", _FOLDER.sub("", text))).casefold().split("\n")
        if names
        else []
    )


def _as_r_names_it(name: str) -> str:
    return re.sub(r"\W", ".", name if name[:1].isalpha() else f"X{name}")


def _without_shared_suffix(keys: list[str]) -> list[str]:
    """A suffix that every ID has tells no sample from another."""
    suffix = keys[0][keys[0].rfind(".") :] if len(keys) > 1 and "." in keys[0] else ""
    is_shared = suffix and all(key.endswith(suffix) for key in keys)
    return [key.removesuffix(suffix) for key in keys] if is_shared else keys


def _pairs(
    first: list[str], first_keys: list[str], second: list[str], second_keys: list[str]
) -> list[tuple[str, str]]:
    by_key: dict[str, list[str]] = {}
    for name, key in zip(second, second_keys, strict=True):
        by_key.setdefault(key, []).append(name)
    return [(a, b) for a, key in zip(first, first_keys, strict=True) for b in by_key.get(key, ())]


def _extensions(
    long: list[str], long_keys: list[str], short: list[str], short_keys: list[str], beside: set[str]
) -> list[tuple[str, str]]:
    """The pairs in which the first is the second with a suffix. `beside` is the second's table."""
    stems = [
        (name, key[:end])
        for name, key in zip(long, long_keys, strict=True)
        if not re.fullmatch(r"\d+\.\d*[1-9]", name)
        for end in range(1, len(key) if "." in key else 0)
        if key[end] == "."
    ]
    pairs = _pairs([name for name, _ in stems], [key for _, key in stems], short, short_keys)
    if pairs:  # in a table that has both P1 and P1_2, a suffix makes another sample
        keys = set(_keys(list(beside)))
        if any(key.rpartition(".")[0] in keys for key in keys):
            return []
    return pairs


def _check_matches(
    ids: Mapping[str, Sequence[str]], is_exact: bool, advice: str, or_else: str
) -> None:
    sets = {source: set(names) for source, names in ids.items()}
    if not is_exact:
        _check_spelling(sets)
    for source, own in sets.items():
        others = [other for other in sets if other != source and sets[other]]
        if own and others and all(own.isdisjoint(sets[other]) for other in others):
            raise InputError(
                f"{source} shares no ID with the rest: it has {ids[source][0]!r}, where "
                f"{others[0]} has {ids[others[0]][0]!r}. "
                f"{advice.format(_pattern(own, sets[others[0]]))}{or_else}"
            )


def _check_spelling(sets: Mapping[str, set[str]]) -> None:
    """Refuse IDs that would make two samples of one, as 007 and 7 would, or P1-01A and P1-01B."""
    everywhere = set.intersection(*sets.values())
    if all(len(names) == len(everywhere) for names in sets.values()):
        return
    forms = [_plain]
    if everywhere and all(len(set(map(_stem, names))) == len(names) for names in sets.values()):
        forms.append(_stem)  # since no suffix is needed to tell samples apart
    for form in forms:
        first: dict[str, tuple[str, str]] = {}
        for source, names in sets.items():
            for name in sorted(names - everywhere):
                other, where = first.setdefault(form(name), (name, source))
                if other != name and not any(name in s and other in s for s in sets.values()):
                    raise InputError(
                        f"{source}: ID {name!r} is {other!r} in {where}. IDs are compared as text, "
                        "so spell them alike (spreadsheets drop leading zeros) or match a part "
                        "with --id-pattern. Give --keep ids if they are two samples."
                    )


def _plain(name: str) -> str:
    """Without leading zeros, and without the signs before a number."""
    name = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0")
    return re.sub(r"(?<=[a-z])[\W_]*0*(?=\d)|(?<!\d)0+(?=\d)", "", name)


def _stem(name: str) -> str:
    return re.sub(r"(?<=\d)[-_.][^\W_]+$", "", name)


def _pattern(first: set[str], second: set[str]) -> str:
    """The longest start that most IDs share with the other table, or else a TCGA patient's."""
    first, second = (set(sorted(names)[:1000]) for names in (first, second))
    for length in range(min(40, *map(len, first | second)), 0, -1):
        starts = {name[:length] for name in first} & {name[:length] for name in second}
        if len(starts) > min(len(first), len(second)) / 2:
            return f"^.{{{length - all(not start[-1].isalnum() for start in starts)}}}"
    return "^.{12}"
