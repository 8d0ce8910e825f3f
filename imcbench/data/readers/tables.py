"""Data from a table per view, or from one wide table."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from imcbench.data.readers.columns import categorical_columns, categories, features, matching
from imcbench.data.readers.draft import Draft
from imcbench.data.readers.folder import find_tables
from imcbench.data.readers.join import Part, join
from imcbench.data.readers.limits import check_size
from imcbench.data.readers.options import NONE, Options
from imcbench.data.readers.table import Table
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown

_LABEL_COLUMN = re.compile(r"((true|class).?)?labels?|class|target|(ground.?)?truth", re.I)

# Some columns of a table.
Columns = tuple[Part, list[int]]


def read_tables(path: Path, options: Options) -> Draft:
    options.refuse("variables", "indicator", because="it is for .mat and .npz files")
    tables, label_table = find_tables(path, options)
    every_table = [*tables, label_table] if label_table else tables
    _check_names(every_table, options)
    parts, ids = join(every_table, options)
    n_samples = 1 + max(int(part.samples.max()) for part in parts)
    label_columns = _label_columns(parts, label_table is not None, options)
    assigned = _assign(parts[: len(tables)], label_columns, options)
    check_size(path, n_samples, [len(columns) for _, columns in assigned.values()])

    sources = list(assigned.values())
    views, feature_names, origins = [], [], []
    for part, columns in sources:
        values, names, origin = features(part.table, columns, options)
        views.append(np.full((n_samples, len(names)), np.nan))
        views[-1][part.samples] = values
        feature_names.append(names if part.table.has_header else None)
        origins.append(origin)

    def cell(view: int, sample: int, feature: int) -> str:
        part = sources[view][0]
        return part.table.place(part.row_of(sample), origins[view][feature])

    def row(sample: int) -> str:
        part = next(part for part in parts if sample in part.samples)
        return part.table.place(part.row_of(sample))

    labels = None
    if label_columns and options.labels != NONE:
        labels = _labels(label_columns[-1:] if label_table else label_columns, n_samples, options)
        if (gaps := np.flatnonzero(labels == "")).size:
            raise InputError(
                f"{row(gaps[0])}: this sample has no label in {label_columns[-1][0].table.source} "
                f"({gaps.size} such in all). Fill it in, or give --labels none."
            )
        whole = all(re.fullmatch(r"-?(0|[1-9]\d{0,17})", label) for label in set(labels))
        labels = labels.astype(np.int64 if whole else str)
    return Draft(
        views=views,
        view_names=list(assigned),
        labels=labels,
        ids=ids,
        notes=[_note(part, label_columns, sources) for part in parts],
        cell=cell,
        row=row,
        feature_names=feature_names,
    )


def _check_names(tables: list[Table], options: Options) -> None:
    for pattern in [*options.categorical, *options.drop]:
        whole = pattern in options.categorical and pattern in [table.name for table in tables]
        if not whole and not any(matching(table, pattern) for table in tables):
            raise unknown("column", pattern, {name for t in tables for name in t.columns[:30]})


def _label_columns(parts: list[Part], has_label_table: bool, options: Options) -> list[Columns]:
    """Every column of labels, so that none becomes a feature. The label table's comes last."""
    found = []
    for part in parts:
        table, is_label_table = part.table, has_label_table and part is parts[-1]
        free = _free_columns(part)
        columns = [c for c in free if table.columns[c] == options.labels]
        if not columns:
            categorical = categorical_columns(table, options)
            columns = [c for c in free if _LABEL_COLUMN.fullmatch(table.columns[c])]
            columns = [c for c in columns if c not in categorical]
        if is_label_table:
            columns = columns or free
        if len(columns) > 1 and options.labels != NONE:
            fix = " or ".join(f"--labels {table.columns[c]!r}" for c in columns[:10])
            raise InputError(f"{table.source}: several columns could be the labels. Give {fix}.")
        found += [(part, columns)] if columns else []
    given = [(p, c) for p, c in found if p.table.columns[c[0]] == options.labels]
    if options.labels not in ("", NONE) and not given:
        tables = [part.table.name for part in parts]
        if not has_label_table or tables[-1] not in (options.labels, Path(options.labels).stem):
            names = [name for part in parts for name in part.table.columns[:30]]
            raise unknown("table or column of labels", options.labels, {*tables, *names})
    return [entry for entry in found if entry not in given] + given


def _free_columns(part: Part) -> list[int]:
    """The columns other than the IDs and an unnamed row counter before them."""
    counter = 0 if part.id_column and part.table.columns[0] == "" else None
    return [c for c in range(len(part.table.columns)) if c not in (part.id_column, counter)]


def _assign(parts: list[Part], labels: list[Columns], options: Options) -> dict[str, Columns]:
    """The columns of each view."""
    views = {}
    for part in parts:
        taken = [c for other, columns in labels if other is part for c in columns]
        taken += [c for pattern in options.drop for c in matching(part.table, pattern)]
        if not (free := [c for c in _free_columns(part) if c not in taken]):
            raise InputError(f"{part.table.source} has no column of features.")
        views[part.table.name] = part, free
    if not options.columns:
        return views
    if len(parts) > 1:
        raise InputError("--columns splits one wide table, but here each table is a view.")
    return _split(*views.popitem()[1], options)


def _split(part: Part, free: list[int], options: Options) -> dict[str, Columns]:
    table, name, allowed = part.table, "", set(free)
    views: dict[str, Columns] = {}
    for item in options.columns:
        if "=" in item:
            name, _, item = item.partition("=")
        if not name:
            raise InputError(f"--columns takes VIEW=COLUMN,COLUMN…; got {item!r}.")
        if not (found := [c for c in matching(table, item) if c in allowed]):
            raise unknown(f"column in {table.source}:", item, [table.columns[c] for c in free[:30]])
        views.setdefault(name, (part, []))[1].extend(found)
    column, count = Counter(c for _, columns in views.values() for c in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"--columns assigns column {table.columns[column]!r} more than once.")
    return views


def _labels(sources: list[Columns], n_samples: int, options: Options) -> Array:
    """The label of each sample as text, or "". Tables that repeat the column must agree."""
    labels = np.full(n_samples, "", object)
    last = sources[-1][0].table.columns[sources[-1][1][0]]
    for part, (column, *_) in sources:
        if part.table.columns[column] != last and last == options.labels:
            continue
        found, known = categories(part.table, column, options), labels[part.samples]
        if (clash := np.flatnonzero((found != known) & (found != "") & (known != ""))).size:
            raise InputError(
                f"{part.table.place(clash[0], column)}: the label is {found[clash[0]]!r} here "
                f"and {known[clash[0]]!r} in another table."
            )
        labels[part.samples] = np.where(found == "", known, found)
    return labels


def _note(part: Part, labels: list[Columns], views: list[Columns]) -> str:
    """How a table was understood."""
    table = part.table
    in_labels = [c for other, columns in labels if other is part for c in columns]
    used = {c for other, columns in views if other is part for c in columns} | {*in_labels}
    roles = {
        "IDs in": [] if part.id_column is None else [part.id_column],
        "labels in": in_labels,
        "not used:": [c for c in _free_columns(part) if c not in used],
    }
    facts = [f"{len(table.rows):,} samples", *([] if table.has_header else ["no header"])]
    for role, columns in roles.items():
        if columns:
            facts.append(f"{role} {', '.join(repr(table.columns[c]) for c in columns)}")
    return f"{table.source}: {'; '.join(facts)}"
