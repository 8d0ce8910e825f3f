"""The columns and rows that a known layout takes its values from."""

import re
from dataclasses import replace

import numpy as np

from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.numbers import is_gap
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.transforms import by_view
from imcbench.plugin.records import Layout


def with_layout_columns(table: Table, options: ReadOptions) -> Table:
    """The column that names the rows, then those of the values, then any flags."""
    if (layout := table.layout) is None or not layout.is_view:
        return table
    names = table.columns
    key = next((c for c, name in enumerate(names) if _is(layout.id_column, name)), 0)
    flags = [c for c, name in enumerate(names) if _is(layout.flags, name, options)]
    notes = [c for c, n in enumerate(names) if c != key and _is(layout.annotations, n, options)]
    values = {c: names[c] for c in sorted(set(range(len(names))) - {key, *flags, *notes})}
    facts = []
    if layout.values:
        quantity, values = _quantity(table, layout, list(values), options)
        facts.append(f"--layer {quantity}")
    if not values:
        raise InputError(f"{table.source} has no column of values. Check --layout.")
    table = table.with_columns([key, *values, *flags])
    return replace(
        table,
        columns=[names[key], *values.values(), *(names[c] for c in flags)],
        left_out=[names[c] for c in notes],
        flag_columns=list(range(1 + len(values), len(table.columns))),
        second_headers=[] if layout.values else table.second_headers,
        id_column=0 if layout.samples_in == "rows" and not options.id_column else None,
        facts=[*table.facts, *facts],
    )


def with_layout_rows(table: Table, options: ReadOptions) -> Table:
    """The rows that hold values, without the columns of flags."""
    if (layout := table.layout) is None or not (layout.rows or table.flag_columns):
        return table
    names, is_kept = table.text(0).tolist(), np.ones(len(table.rows), bool)
    for pattern in layout.rows:
        if any(found := list(map(bool, map(re.compile(pattern).fullmatch, names)))):
            is_kept = np.array(found)
            break
    for column in table.flag_columns:
        marks = [cell for cell in set(table.text(column)) if not is_gap(cell)]
        is_kept &= ~np.isin(table.text(column), marks)
    if options.keep:
        is_kept |= np.array(list(map(options.keeps, names)))
    others = [c for c in range(len(table.columns)) if c not in table.flag_columns]
    table = replace(table.only(is_kept).with_columns(others), flag_columns=[])
    if (left_out := np.flatnonzero(~is_kept)).size:
        table.facts = [*table.facts, f"{left_out.size:,} rows left out: {names[left_out[-1]]!r}…"]
    return table


def _quantity(
    table: Table, layout: Layout, columns: list[int], options: ReadOptions
) -> tuple[str, dict[int, str]]:
    """The quantity to read, and its columns with their samples' names."""
    headers = list(zip(table.columns, *table.second_headers[:1], strict=True))
    titles = list(map("\t".join, headers))
    layers = by_view(options.layer)
    given = layers.get(table.name, layers.get(layout.name, layers.get("", [])))[-1:]
    if given and given[0] not in layout.values:
        raise unknown(f"--layer of {table.source}:", given[0], layout.values)
    for quantity in given or layout.values:
        pattern = re.compile(layout.values[quantity], re.I)
        names = titles if re.search(r"\t|\\t", pattern.pattern) else table.columns
        if found := {c: match for c in columns if (match := pattern.fullmatch(names[c]))}:
            return quantity, {c: match[1 if pattern.groups else 0] for c, match in found.items()}
    raise InputError(
        f"{table.source} looks like layout {layout.name}, but has no columns of "
        f"{' or '.join(given or layout.values)}. --layout none reads it as a plain table."
    )


def _is(pattern: str, name: str, options: ReadOptions | None = None) -> bool:
    """Whether the name fits the pattern, and `keep` does not ask for it."""
    return bool(pattern and re.fullmatch(pattern, name, re.I)) and not (
        options and options.keeps(name)
    )
