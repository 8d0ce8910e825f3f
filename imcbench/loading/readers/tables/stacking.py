"""Files that hold one sample each, and together one view."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import split_name, tell
from imcbench.loading.readers.ids import check_unique
from imcbench.loading.readers.numbers import is_number
from imcbench.loading.readers.tables.body import read_body
from imcbench.loading.readers.tables.cells import as_text
from imcbench.loading.readers.tables.direction import COLUMNS, ROWS, has_features_in_rows
from imcbench.loading.readers.tables.features import features
from imcbench.loading.readers.tables.parsing import Source
from imcbench.loading.readers.tables.roles import ID_COLUMN, LABEL_TABLE, QUANTITY, SAMPLE_COLUMN
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.transposing import annotations

_GENERAL = "per-sample"  # the view's name, if the files have no known layout
_MANY_FILES = 4
# What programs and pipelines put after the sample's name.
_ENDING = re.compile(
    r"(ReadsPerGene\.out|(^|[._-])(htseq|featurecounts|star|genes?|quant|abundance|isoforms"
    r"|(raw)?counts?|metaphlan\d?|profiled?)|[._-])+$",
    re.I,
)


def groups(sources: Mapping[Path, Source], options: ReadOptions) -> dict[str, dict[Path, Source]]:
    """The files that are a sample each, by the name of their view."""
    found: dict[str, dict[Path, Table]] = {}
    for file, source in sources.items():
        layout, name = source.layout, split_name(file)[0]
        is_other = LABEL_TABLE.fullmatch(name) or name in (options.labels, *options.views)
        may_be = layout.per_sample if layout else len(sources) > 1 and not is_other
        if source.text and may_be and options.samples_in != ROWS:
            with suppress(InputError):
                top = source.peek()
                if len(top.columns) < 10 and len(_value_columns(top, options)) == 1:
                    found.setdefault(layout.name if layout else _GENERAL, {})[file] = top
    if _GENERAL in found and not _are_samples(list(found[_GENERAL].values()), options):
        del found[_GENERAL]
    return {view: {file: sources[file] for file in tops} for view, tops in found.items()}


def stacked(view: str, folder: Path, files: Mapping[Path, Source], options: ReadOptions) -> Source:
    """One table with a column for each file."""
    first = next(iter(files.values()))
    place = f"{folder} ({len(files):,} files)" if len(files) > 1 else first.place
    return Source(place, partial(_stack, view, place, files, options), None, first.layout)


def _value_columns(table: Table, options: ReadOptions) -> list[int]:
    columns = list(range(1, len(table.columns)))
    if len(columns) > 1:
        others = {*annotations(table, columns, options), *table.matching(*options.drop)}
        columns = [column for column in columns if column not in others]
    return [column for column in columns if any(map(is_number, table.text(column, 20)))]


def _are_samples(tops: list[Table], options: ReadOptions) -> bool:
    """Whether files of no known layout, each with names and one column of values, are samples."""
    first, titles = tops[0], {top.columns[-1] for top in tops if top.has_header}
    names = [set(top.text(0)) for top in tops]
    if len(tops) < 2 or any(map(is_number, names[0])) or not all(names[0] & own for own in names):
        return False
    is_quantity = len(titles) < 2 and all(map(QUANTITY.fullmatch, titles))
    if has_features_in_rows(first, replace(options, samples_in="")):
        return is_quantity or len(titles) > 1  # or else they are views of the one that they name
    is_keyed = ID_COLUMN.fullmatch(first.columns[0]) or SAMPLE_COLUMN.fullmatch(first.columns[0])
    if is_keyed or not is_quantity or len(tops) < _MANY_FILES or options.id_column:
        return False
    if options.samples_in == COLUMNS:
        return True
    raise InputError(
        f"{first.source} and {len(tops) - 1} more files have one column of values. Give "
        "--samples-in columns if each is a sample, or --samples-in rows if each is a view."
    )


def _stack(view: str, place: str, files: Mapping[Path, Source], options: ReadOptions) -> Table:
    names: Array = np.empty(0, object)
    columns: list[tuple[Array | slice, Array]] = []
    seen: list[Any] = []

    def convert(strings: Any) -> Array:
        """The files mostly list the same features, whose names are then made only once."""
        if not (seen and strings.equals(seen[0])):
            seen[:] = strings, as_text(strings)
        return seen[1]

    for text in [source.text for source in files.values() if source.text]:
        table = read_body(text, convert).without_blank_rows()
        values = features(table, _value_columns(table, options)[:1], options)[0].ravel()
        own = table.text(0)
        names = names if columns else own
        is_shared = len(own) == len(names) and np.may_share_memory(own, names)
        if is_shared or np.array_equal(own, names):
            columns.append((slice(len(own)), values))
            continue
        check_unique(own.tolist(), table.source, "feature")
        check_unique(names.tolist(), place, "feature")
        is_new = ~pd.Index(own).isin(names)
        if is_new.mean() > 0.5 and not (table.layout and table.layout.zeros == "unlisted"):
            raise InputError(
                f"{table.source} lists other features than the files before it, such as "
                f"{own[is_new][0]!r}. Put the files of each view in a folder of their own."
            )
        names = np.append(names, own[is_new])
        columns.append((pd.Index(names).get_indexer(pd.Index(own)), values))
        check_value_count(place, len(names) * len(files))
    layout = table.layout
    absent = 0.0 if layout and layout.zeros == "unlisted" else np.nan
    numbers = np.full((len(files), len(names)), absent)
    for sample, (rows, values) in zip(numbers, columns, strict=True):
        sample[rows] = values
    if not layout:
        tell(f"{place}: each file is a sample; --samples-in rows makes each a view.")
    return Table(
        *(view, place, ["", *_sample_names(list(files))], names[:, None]),
        rows=np.arange(len(names)) + 1,
        has_header=True,
        numbers=numbers.T,
        text_columns=[0],
        layout=layout,
        samples_in=COLUMNS,
        facts=[*table.facts, "a file per sample"],
    )


def _sample_names(files: list[Path]) -> list[str]:
    """Each file's name without the program's ending. If that fails, its folder's or its own."""
    whole = [split_name(file)[0] for file in files]
    for names in [_ENDING.sub("", name) for name in whole], [file.parent.name for file in files]:
        if all(names) and len(set(names)) == len(names):
            return names
    return whole
