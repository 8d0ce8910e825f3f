"""Data from a table per view, from one wide table, or from long tables.

`folder` finds the tables. `parsing` makes a `Table` of each, from the `cells` of a text file, a
`workbook` or a `binary` file; `numeric` is its quick way for clean numbers. `transposing` and
`long` give every table a row per sample. Then come `join`, `labels`, `features` and `doubts`.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from imcbench.data.container import MultiViewData
from imcbench.errors import InputError, unknown
from imcbench.loading.limits import check_size
from imcbench.loading.read_options import NONE, TABLES, ReadOptions
from imcbench.loading.readers.checks import check_views, only_labelled, warn
from imcbench.loading.readers.ids import spread
from imcbench.loading.readers.tables import doubts
from imcbench.loading.readers.tables.features import features
from imcbench.loading.readers.tables.folder import find_tables
from imcbench.loading.readers.tables.join import join
from imcbench.loading.readers.tables.labels import find_labels, read_labels
from imcbench.loading.readers.tables.table import Table, matching

# For each view, its table and its columns there.
ViewColumns = dict[str, tuple[Table, list[int]]]


def read_tables(path: Path, options: ReadOptions) -> MultiViewData:
    options.check_format(TABLES)
    found = find_tables(path, options)
    tables = [*found.views, *filter(None, [found.labels, found.records])]
    _check_column_names(tables, options)
    tables, ids = join(tables, options, has_records=found.records is not None)
    view_tables = tables[: len(found.views)]
    if doubt := doubts.direction_doubt(view_tables, options):
        warn(
            f"The rows are taken as the samples, but {doubt}. Give --samples-in columns if the "
            "columns are the samples, or else --samples-in rows."
        )
    n_samples = 1 + max(int(table.samples.max()) for table in tables)
    if found.records:
        find_labels(view_tables, False, replace(options, labels=NONE))  # these are no features
        labelled = tables[-1:]
    else:
        labelled = find_labels(tables, found.labels is not None, options)
    sources = _view_columns(view_tables, options)
    check_size(path, n_samples, [len(columns) for _, columns in sources.values()])

    views, origins, feature_names = {}, {}, []
    for view, (table, columns) in sources.items():
        doubts.warn_of_saved_index(table, columns)
        values, origins[view] = features(table, columns, options)
        views[view] = spread(values, table.samples, n_samples)
        feature_names.append([name for name, _ in origins[view]] if table.has_header else None)
    doubts.warn_of_other_roles(view_tables, views, options)

    def entry_place(view: str, sample: int, feature: int) -> str:
        table, (_, column) = sources[view][0], origins[view][feature]
        return table.place(table.samples.tolist().index(sample), column)

    def sample_place(sample: int) -> str:
        table = next(table for table in tables if sample in table.samples)
        return table.place(table.samples.tolist().index(sample))

    labels = read_labels(labelled, n_samples, options, sample_place) if labelled else None
    check_views(views, ids, options, entry_place, sample_place)
    notes = [_note(table, sources) for table in tables]
    data = MultiViewData(list(views.values()), None, ids, list(views), feature_names, notes=notes)
    return only_labelled(data, *labels) if labels else data


def _check_column_names(tables: list[Table], options: ReadOptions) -> None:
    own = [name for name in ("categorical", "drop") if name not in options.inherited]
    for pattern in [pattern for name in own for pattern in getattr(options, name)]:
        is_table = pattern in options.categorical and pattern in [table.name for table in tables]
        if not is_table and not any(matching(t.columns + t.left_out, pattern) for t in tables):
            raise unknown("column", pattern, {name for t in tables for name in t.columns[:30]})


def _view_columns(tables: list[Table], options: ReadOptions) -> ViewColumns:
    views = {}
    for table in tables:
        taken = {*table.label_columns, *table.matching(*options.drop)}
        if not (free := [c for c in table.value_columns if c not in taken]):
            raise InputError(f"{table.source} has no column of features.")
        views[table.name] = table, free
    if options.columns and len(tables) > 1:
        raise InputError("--columns splits one wide table, but here each table is a view.")
    return _split_wide_table(*views[tables[0].name], options) if options.columns else views


def _split_wide_table(table: Table, free: list[int], options: ReadOptions) -> ViewColumns:
    name, allowed = "", set(free)
    views: ViewColumns = {}
    has_any = allowed & {*table.matching(*(item.split("=", 1)[-1] for item in options.columns))}
    for item in options.columns:
        if "=" in item:
            name, _, item = item.partition("=")
        if not name:
            raise InputError(f"--columns takes VIEW=COLUMN,COLUMN…; got {item!r}.")
        if found := [c for c in table.matching(item) if c in allowed]:
            views.setdefault(name, (table, []))[1].extend(found)
        elif "columns" in options.inherited and has_any:
            warn(f"{table.source} has no {item!r} for view {name!r}, so that counts as missing.")
        else:
            raise unknown(f"column in {table.source}:", item, [table.columns[c] for c in free[:30]])
    column, count = Counter(c for _, columns in views.values() for c in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"--columns assigns column {table.columns[column]!r} more than once.")
    return views


def _note(table: Table, views: ViewColumns) -> str:
    """How a table was understood."""
    used = {c for other, columns in views.values() if other is table for c in columns}
    roles = {
        "IDs in": [] if table.id_column is None else [table.id_column],
        "labels in": table.label_columns,
        "not used:": sorted(set(table.value_columns) - used - set(table.label_columns)),
    }
    facts = [f"{len(table.rows):,} samples", *([] if table.has_header else ["no header"])]
    for role, columns in roles.items():
        if columns:
            facts.append(f"{role} {', '.join(repr(table.columns[c]) for c in columns)}")
    if table.left_out:
        facts.append(f"no samples: {', '.join(map(repr, table.left_out))}")
    return f"{table.source}: {'; '.join(facts)}"
