"""Which way the samples run in each table: by its layout, its names, or the other tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.ids import comparable
from imcbench.loading.readers.numbers import is_number, is_word
from imcbench.loading.readers.tables import names
from imcbench.loading.readers.tables.roles import (
    DOUBTFUL_COLUMN,
    FEATURE_COLUMN,
    ID_COLUMN,
    LABEL_COLUMN,
    PLACE_COLUMNS,
    SAMPLE_COLUMN,
)
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.transposing import LEADING_COLUMNS, name_column, transposed

ROWS, COLUMNS = "rows", "columns"
_CLEAR = 2  # so much more must speak for one way than for the other
_COMPARED = 20_000  # names of each table
_GENOME_SIZES = range(5_000, 70_000)
_MIN_SHARED = 3  # names that two headers share by more than chance
_MANY_SHARED = 10


@dataclass(eq=False)
class Evidence:
    """A table's names, and the `way` that its samples run once that is settled, with the reason."""

    table: Table
    way: str = ""
    why: str = ""
    conflict: str = ""

    @cached_property
    def corner(self) -> str:
        return self.table.columns[name_column(self.table)] if self.table.has_header else ""

    @cached_property
    def rows(self) -> list[str]:
        """The rows' names, if they have any."""
        first = self.table.text(column := name_column(self.table), 50)
        if sum(map(is_word, first)) <= len(first) / 2 and not ID_COLUMN.fullmatch(self.corner):
            return []
        found = self.table.text(column, _COMPARED).tolist()
        return found if len(set(found)) > len(found) / 2 else []

    @cached_property
    def header(self) -> list[str]:
        found = self.table.columns[1:_COMPARED] if self.table.has_header else []
        return [name for name in found if not name[:1].isdecimal() or not is_number(name)]

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        return {ROWS: comparable(self.rows), COLUMNS: comparable(self.header)}

    def shares(self, way: str, other: "Evidence") -> int:
        """How many of its names along that way could be samples of the other table."""
        counts = [0]
        for other_way in [other.way] if other.way else [ROWS, COLUMNS]:
            own, theirs = self.keys[way], other.keys[other_way]
            count, fewest = len(own & theirs), min(len(own), len(theirs))
            by_chance = way == other_way == COLUMNS and not other.way and count < _MIN_SHARED
            counts.append(count if count > fewest / 4 and not by_chance else 0)
        return max(counts)


def oriented(
    tables: list[Table], options: ReadOptions, beside: Callable[[], list[Table]] = list
) -> list[Table]:
    """The tables with a row per sample. `beside` gives more tables, which serve as evidence."""
    own = [_by_itself(table, options) for table in tables]
    is_open = [e for e in own if not e.way and (e.conflict or not ID_COLUMN.fullmatch(e.corner))]
    everything = own + [_by_itself(table, options) for table in (beside() if is_open else [])]
    while [one for one in everything if not one.way and _by_others(one, everything)]:
        pass  # each table that is settled may settle more
    for one in own:
        _check(one, everything, options)
    return [_turned(one, options) if one.way == COLUMNS else one.table for one in own]


def has_features_in_rows(table: Table, options: ReadOptions) -> bool:
    """Whether the table shows that by itself."""
    return _by_itself(table, options).way == COLUMNS


def _by_itself(table: Table, options: ReadOptions) -> Evidence:
    found, layout = Evidence(table), table.layout
    if table.samples_in:
        found.way = table.samples_in
    elif options.samples_in == ROWS or len(table.columns) == 1:
        found.way = ROWS
    elif layout:
        found.way = layout.samples_in
    elif options.samples_in == COLUMNS:
        is_list = len(table.columns) == 2 and not FEATURE_COLUMN.fullmatch(found.corner)
        found.way = ROWS if is_list and not is_number(table.text(0)[-1]) else COLUMNS
    elif any(given and given in table.columns for given in [options.id_column, *options.long[2:3]]):
        found.way = ROWS
    else:
        _by_names(found, options)
    return found


def _by_names(found: Evidence, options: ReadOptions) -> None:
    """Weigh what the names of the rows, of the columns and of the first column say."""
    rows, header, corner = found.rows, found.header, found.corner
    known = options.known_features
    if known and len(known.intersection(rows)) != len(known.intersection(header)):
        found.way = COLUMNS if len(known & {*rows}) > len(known & {*header}) else ROWS
        return
    seconds = [row[0] for row in found.table.second_headers] + rows[:1]
    is_named = bool(rows) or (found.table.has_header and not corner)
    called = f"its first column is called {corner!r}"
    reasons = {
        COLUMNS: [
            (3, called, bool(rows and FEATURE_COLUMN.fullmatch(corner))),
            (3, "its rows are named like genes, molecules or taxa", names.like_features(rows)),
            (3, "its rows are numbered like human genes", _has_gene_numbers(found.table)),
            (2, "its rows are named like sequence variants", names.like_hashes(rows)),
            (3, "its first columns place each row", _has_places(found.table)),
            (6, "its second row holds the labels", any(map(LABEL_COLUMN.fullmatch, seconds))),
            (3, "its columns are named like samples", names.like_accessions(header)),
            (2, "its columns are named like samples", is_named and names.like_samples(header)),
            (1, "its columns are numbered like samples", is_named and names.leaning(header) > 0),
            (1, "its rows are numbered like features", names.leaning(rows) < 0),
            (1, called, bool(DOUBTFUL_COLUMN.fullmatch(corner))),
        ],
        ROWS: [
            (4, called, bool(SAMPLE_COLUMN.fullmatch(corner))),
            (3, "its columns are named like genes, molecules or taxa", names.like_features(header)),
            (3, "its rows are named like samples", names.like_accessions(rows)),
            (2, "its rows are named like samples", names.like_samples(rows)),
            (1, called, corner.lower() == "id"),
        ],
    }
    weights = {way: sum(w for w, _, holds in listed if holds) for way, listed in reasons.items()}
    why = {way: next((t for _, t, holds in listed if holds), "") for way, listed in reasons.items()}
    way, other = sorted(weights, key=weights.__getitem__, reverse=True)
    if weights[way] - weights[other] >= _CLEAR:
        found.way, found.why = way, why[way]
    elif weights[way] >= _CLEAR:
        found.conflict = f"{why[COLUMNS]}, but {why[ROWS]}"


def _has_gene_numbers(table: Table) -> bool:
    is_long = len(table.rows) in _GENOME_SIZES and table.text(0, 1)[0].isdecimal()
    return is_long and names.like_gene_numbers(table.text(0).tolist())


def _has_places(table: Table) -> bool:
    first = table.columns[:LEADING_COLUMNS]
    return any(all(any(map(p.fullmatch, first)) for p in pair) for pair in PLACE_COLUMNS)


def _by_others(one: Evidence, everything: list[Evidence]) -> bool:
    """Settle the way along which it shares names with the others. Settled ones count first."""
    others = [other for other in everything if other is not one]
    for group in [other for other in others if other.way], others:
        shared = {w: max((one.shares(w, o) for o in group), default=0) for w in (ROWS, COLUMNS)}
        if any(shared.values()):
            break
    else:
        return False
    is_keyed = bool(ID_COLUMN.fullmatch(one.corner))
    hint = names.leaning(one.header) - names.leaning(one.rows)
    if shared[ROWS] and (shared[COLUMNS] <= _MANY_SHARED or is_keyed or hint < 0):
        one.way = ROWS
    elif shared[ROWS] and not hint:
        one.conflict = "it shares the names of both its rows and its columns with another table"
    elif shared[ROWS] or all(other.way for other in group) or _could_be_ids(one, is_keyed, hint):
        one.way, one.why = COLUMNS, "its header has the samples of another table"
    return bool(one.way)


def _could_be_ids(one: Evidence, is_keyed: bool, hint: int) -> bool:
    """Whether a shared header may name samples, and not the features of two sets of samples."""
    is_numbered = sum(any(map(str.isdecimal, name)) for name in one.header) > len(one.header) / 2
    return bool(one.rows) and hint >= 0 and (is_numbered or not is_keyed)


def _check(one: Evidence, everything: list[Evidence], options: ReadOptions) -> None:
    """Stop if its way is in doubt, or if its names say one thing and the other tables another."""
    settled = [other for other in everything if other is not one and other.way]
    across = COLUMNS if one.way == ROWS else ROWS
    if one.way and one.table.has_header and not (one.table.layout or one.table.samples_in):
        partner = next((other for other in settled if one.shares(across, other)), None)
        if partner and not any(one.shares(one.way, other) for other in settled):
            if options.samples_in == COLUMNS and across == ROWS:
                one.way = ROWS  # such as a sheet of facts about the others' samples
            elif one.why and not options.samples_in:
                one.way = ""
                one.conflict = f"{one.why}, but its {across} match {partner.table.source}"
    if one.conflict and not one.way:
        raise InputError(
            f"{one.table.source}: the samples could be the rows or the columns, since "
            f"{one.conflict}. Give --samples-in rows or --samples-in columns."
        )


def _turned(one: Evidence, options: ReadOptions) -> Table:
    if one.why and not one.table.describes_samples:
        tell(
            f"{one.table.source}: the samples are the columns, since {one.why}; "
            "--samples-in rows reads the rows."
        )
    return transposed(one.table, options)
