"""Which rows stay when new ones join a leaderboard."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.display_names import code_versions
from imcbench.benchmark.results.runs_file import to_frame
from imcbench.benchmark.results.schema import BROKEN, CASE, RunRecord, parse_hashes, parse_metrics
from imcbench.errors import InputError

# What makes two rows of one name incomparable, beside their code: the column, and the columns
# within which pooled folders must agree on it.
_SETTINGS = {
    "data": ("data_hash", ["dataset"]),
    "numbers of clusters": ("n_clusters", ["dataset"]),
    "masks": ("mask_hash", [*CASE, "seed"]),
    "parameters": ("params", ["method", "preset", "dataset"]),
    "precisions": ("precision", ["method", "preset", "dataset"]),
}


@dataclass
class Changes:
    """What merging did that the user should know. `replaced` is by method and reason.

    `kept_apart` has, by method, what set each row apart.
    """

    replaced: Counter[tuple[str, str]] = field(default_factory=Counter)
    kept_apart: dict[str, list[list[str]]] = field(default_factory=dict)
    failed_reruns: dict[tuple[Any, ...], RunRecord] = field(default_factory=dict)

    def notices(self) -> Iterator[str]:
        for (method, reason), count in self.replaced.items():
            yield f"Replaced {_rows(count)} of {method} that had other {reason}."
        for method, rows in self.kept_apart.items():
            reasons = " or ".join(dict.fromkeys(reason for row in rows for reason in row))
            yield (
                f"Kept {_rows(len(rows), 'earlier ')} of {method} that had other {reasons}. "
                "Tables show both; --replace keeps only the new rows."
            )
        if count := len(self.failed_reruns):
            first = next(iter(self.failed_reruns.values()))
            yield (
                f"Kept {_rows(count, 'finished ')} whose rerun broke, the first with: "
                f"{first.message}{first.log and f' (see {first.log})'}"
            )


def merge(
    old: Iterable[RunRecord], new: Iterable[RunRecord], changes: Changes, by_name: bool = False
) -> list[RunRecord]:
    """The old rows with the new ones, each in the place of the row of the same run.

    A row of that name with other data, another file or another setting stays, unless rows are
    replaced `by_name`. A row that may not replace the old one is dropped, or added beside it if the
    tables can tell the two apart: the failure of edited code must neither erase a score nor hide
    behind it.
    """
    rows: dict[tuple[Any, ...], list[RunRecord]] = {}
    for row in old:
        rows.setdefault(row.name, []).append(row)
    for row in new:
        named = rows.setdefault(row.name, [])
        apart = [other for other in named if not by_name and _distinctions(other, row)]
        earlier = [other for other in named if other not in apart]
        if apart and not (earlier or row.borrowed):
            reasons_by_row = changes.kept_apart.setdefault(row.method, [])
            reasons_by_row += [_distinctions(other, row) for other in apart]
        kept = [other for other in earlier if _outranks(other, row)]
        if kept and row.status in BROKEN and not row.borrowed:
            changes.failed_reruns[row.name] = row
        if not all(_belongs_beside(other, row) for other in kept):
            continue
        for other in (other for other in earlier if other not in kept):
            if _same_fit(other, row):
                row = _with_additions(row, other)
            elif reasons := differences(other, row) or _other_key(other, row):
                changes.replaced[row.method, " and ".join(reasons)] += 1
        rows[row.name] = [*apart, *kept, row]
    return [row for same_name in rows.values() for row in same_name]


def outdated_scores(rows: Iterable[RunRecord], new: Iterable[RunRecord]) -> Iterator[str]:
    """A notice for each metric that gave some rows' scores with other code than the new rows'."""
    current = parse_hashes(",".join({row.metric_hashes for row in new if not row.borrowed}))
    methods: dict[str, set[str]] = {}
    for hashes, method in {(row.metric_hashes, row.method) for row in rows if not row.borrowed}:
        for metric, version in parse_hashes(hashes).items():
            if current.get(metric, version) != version:
                methods.setdefault(metric, set()).add(method)
    for metric, names in sorted(methods.items()):
        yield (
            f"Metric {metric} has changed since it scored rows of {', '.join(sorted(names))}. "
            "Repeat their commands to score them again."
        )


def pool(folders: Mapping[Path, list[RunRecord]]) -> list[RunRecord]:
    """The rows of several folders as one leaderboard, unless the folders contradict each other."""
    records = [record for rows in folders.values() for record in rows]
    runs = to_frame(records)
    runs = runs.assign(
        code=code_versions(runs), folder=[str(f) for f in folders for _ in folders[f]]
    )
    rules = {"presets": ("preset", []), "versions of the source": ("code", ["method"])} | _SETTINGS
    for what, (column, within) in rules.items():
        known = runs[runs[column].notna() & (runs[column] != "")]
        values: dict[tuple[Any, ...], dict[str, set[str]]] = {}
        for value, folder, *names in known[[column, "folder", *within]].drop_duplicates().values:
            values.setdefault(tuple(names), {}).setdefault(folder, set()).add(str(value))
        for owner, by_folder in values.items():
            (first, there), *others = by_folder.items()
            for folder, here in others:
                if here != there:
                    subject = ", ".join(f"{n} {v}" for n, v in zip(within, owner, strict=True))
                    raise InputError(
                        f"{first} and {folder} cannot be pooled: they have different {what}"
                        f"{subject and ' for '}{subject} "
                        f"({' '.join(sorted(there))} against {' '.join(sorted(here))})."
                    )
    return reduce(lambda old, new: merge(old, new, Changes()), folders.values())


def _rows(count: int, kind: str = "") -> str:
    return f"{count} {kind}row{'s' * (count > 1)}"


def _distinctions(old: RunRecord, new: RunRecord) -> list[str]:
    """What makes two rows of one name different runs, and not two attempts at one."""
    is_unavailable = any(not row.data_hash and row.status == "skipped" for row in (old, new))
    if is_unavailable or (old.borrowed and old.borrowed == new.borrowed):
        return []
    found = [what for what in differences(old, new) if what != "code"]
    if old.path_hash != new.path_hash and "code" in differences(old, new):
        found.append("source files")
    masking_params = {row.masking_params or "{}" for row in (old, new)}
    return found or ["masks"] * (len(masking_params) > 1)


def _outranks(old: RunRecord, new: RunRecord) -> bool:
    """Whether the new row may not replace the old one."""
    if not old.data_hash and old.status == "skipped":  # its dataset could not be had
        return False
    if (not new.data_hash and new.status == "skipped") or (new.borrowed and not old.borrowed):
        return True
    if old.status != "ok":
        return False
    skipped_or_debugged = new.status == "skipped" or bool(old.key and not new.key)
    return new.status in BROKEN or (skipped_or_debugged and not differences(old, new))


def _belongs_beside(old: RunRecord, new: RunRecord) -> bool:
    if new.borrowed:
        return old.params != new.params
    return new.status in BROKEN and bool(differences(old, new))


def differences(old: RunRecord, new: RunRecord) -> list[str]:
    """What differs between the setups of two rows, in words. What a row lacks is no difference."""
    pairs = {what: (getattr(old, c), getattr(new, c)) for what, (c, _) in _SETTINGS.items()}
    found = [what for what, (a, b) in pairs.items() if a and b and a != b]
    if "data" in found and "masks" in found:  # masks follow the data
        found.remove("masks")
    before, after = (json.loads(row.imports or "{}") for row in (old, new))
    edited = any(before[file] != after[file] for file in before.keys() & after.keys())
    a, b = upgrade.source_hashes([old.source_hash, new.source_hash], [old.text_hash, new.text_hash])
    if edited or (a and b and a != b):
        found.append("code")
    return found


def _other_key(old: RunRecord, new: RunRecord) -> list[str]:
    """What only the key shows, such as a change of a record's `scaled`, or of the protocol."""
    if not (old.key and new.key and old.processor and new.processor) or old.key == new.key:
        return []
    return ["devices" if old.device != new.device else "code"]


def _same_fit(old: RunRecord, new: RunRecord) -> bool:
    return (
        bool(old.key)
        and old.key == new.key
        and math.isclose(old.seconds or 0, new.seconds or 0, abs_tol=1e-6)
    )


def _with_additions(new: RunRecord, old: RunRecord) -> RunRecord:
    """The new row with the old one's further scores, hidden from tables, and users' columns."""
    listed = parse_metrics([new.metrics])
    further = [
        m for n, m in parse_metrics([old.metrics]).items() if n in old.scores.keys() - listed
    ]
    hashes = parse_hashes(old.metric_hashes)
    versions = [new.metric_hashes, *(hashes.get(metric.name) for metric in further)]
    return replace(
        new,
        metric_hashes=",".join(filter(None, versions)),
        scores={**{metric.name: old.scores[metric.name] for metric in further}, **new.scores},
        metrics=",".join([new.metrics, *(str(replace(m, shown=False)) for m in further)]),
        user_columns=old.user_columns,
    )
