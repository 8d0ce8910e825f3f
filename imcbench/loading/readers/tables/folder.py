"""Which tables a file or folder holds."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers import layouts
from imcbench.loading.readers.checks import files_in, is_folder, listed, opening, split_name, tell
from imcbench.loading.readers.ids import check_unique
from imcbench.loading.readers.tables import stacking
from imcbench.loading.readers.tables.files import (
    BINARY_SUFFIXES,
    TABLE_SUFFIXES,
    VIEW_SUFFIXES,
    WORKBOOK_SUFFIXES,
)
from imcbench.loading.readers.tables.parsing import Source, tables_in
from imcbench.loading.readers.tables.roles import NOTES_TABLE
from imcbench.loading.readers.tables.table import Table
from imcbench.plugin.records import Layout
from imcbench.plugin.targets import resolve

Found = dict[Path, dict[str, Source]]  # each file's tables, by name

_OTHER_DATA = (".xls", ".ods", ".mat", ".npz", ".h5ad", ".h5mu", ".gz", ".biom", ".qza")


def table_suffixes() -> list[str]:
    return [*VIEW_SUFFIXES, *layouts.text_suffixes()]


def table_files(folder: Path) -> list[Path]:
    """The file itself, or a folder's tables: not `rna.npy` or `rna.csv.gz` beside an `rna.csv`."""
    if not is_folder(folder):
        return [folder]
    own = [suffix for suffix in layouts.text_suffixes() if not suffix.endswith(".gz")]
    plain = set(files_in(folder, [*TABLE_SUFFIXES, *own]))
    names = {file.stem for file in plain}
    files = files_in(folder, table_suffixes())
    files = [file for file in files if file in plain or split_name(file)[0] not in names]
    return [file for file in files if not NOTES_TABLE.fullmatch(split_name(file)[0])]


def matrix_files(path: Path, options: ReadOptions) -> dict[Path, Layout]:
    """The files that a layout's own code reads: in the folder, or one folder further down."""
    folders = [path, *_subfolders(path)] if is_folder(path) else []
    files = [file for folder in folders for file in files_in(folder, [""])] if folders else [path]
    return layouts.of_files(files, options)


def read_matrices(files: Mapping[Path, Layout]) -> list[Table]:
    """A table for each view in the files. A sparse matrix stays sparse."""
    tables: dict[str, Table] = {}
    for file, layout in files.items():
        with opening(file):
            views = resolve(layout.target)(file)
        for view, (matrix, ids, names) in views.items():
            if view in tables:
                raise InputError(
                    f"{file} has the same view as {tables[view].source}. Give one as the path."
                )
            tables[view] = Table(
                *(view, f"{file}, view {view!r}", ["id", *names], np.array(ids, object)[:, None]),
                rows=np.arange(len(ids)) + 1,
                has_header=True,
                numbers=matrix,
                text_columns=[0],
                id_column=0,
                layout=layout,
                samples_in="rows",
            )
    return list(tables.values())


def table_names(folder: Path, options: ReadOptions) -> list[str]:
    """The names that `views` may choose from; or none if only reading a matrix would tell."""
    return [] if matrix_files(folder, options) else list(sources_in(folder, options, is_quiet=True))


def sources_in(path: Path, options: ReadOptions, is_quiet: bool = False) -> dict[str, Source]:
    """The tables by name. Files that hold a sample each are one table."""
    matrices = matrix_files(path, options)
    files = [] if path in matrices else table_files(path)
    files = [file for file in files if file == path or not options.is_covariates(file)]
    beside = {file: layout for file, layout in matrices.items() if file.parent == path}
    found = _without_companions(files, beside, options)
    stacks = _stacks(path, found, options)
    stacked = {file for members in stacks.values() for file in members}
    if is_folder(path) and not is_quiet:
        companions = [] if beside else [file for file in files if file not in found]
        _tell_of_others(path, [*table_files(path), *matrices, *stacked], companions)
    named = [pair for file, own in found.items() if file not in stacked for pair in own.items()]
    named += [(view, stacking.stacked(view, path, own, options)) for view, own in stacks.items()]
    check_unique([name for name, _ in named], path, "table name")
    return dict(named)


def _subfolders(path: Path) -> list[Path]:
    return sorted(f for f in path.iterdir() if is_folder(f) and not f.name.startswith((".", "_")))


def _without_companions(
    files: list[Path], matrices: Mapping[Path, Layout], options: ReadOptions
) -> Found:
    """The files' tables, but not of those that a layout says lie beside its own files."""
    found = {file: tables_in(file, options) for file in files}
    owners = {f: s.layout for f, sources in found.items() for s in sources.values() if s.layout}
    patterns = {
        layout.companions
        for file, layout in {**matrices, **owners}.items()
        if layout.companions and not re.fullmatch(layout.companions, file.name)
    }
    others = {file for file in found if any(re.fullmatch(p, file.name) for p in patterns)}
    others |= _copies({file: layout for file, layout in owners.items() if file not in others})
    return {
        file: sources
        for file, sources in found.items()
        if file not in others or split_name(file)[0] in options.views
    }


def _copies(owners: Mapping[Path, Layout]) -> set[Path]:
    """The files that hold another file's values in another form, such as z-scores."""
    originals: dict[str, Path] = {}
    for file in sorted(owners, key=lambda file: (len(file.name), file.name)):
        originals.setdefault(re.sub(owners[file].copies, "", file.name), file)
    return set(owners) - set(originals.values())


def _stacks(path: Path, found: Found, options: ReadOptions) -> dict[str, dict[Path, Source]]:
    """The files of each view that has a file per sample. A subfolder holds a view, or a sample."""
    stacks = stacking.groups({f: s for f, own in found.items() for s in own.values()}, options)
    for folder in _subfolders(path) if is_folder(path) else []:
        binary = (*WORKBOOK_SUFFIXES, *BINARY_SUFFIXES)
        texts = [file for file in table_files(folder) if file.suffix.lower() not in binary]
        within = _without_companions(texts, {}, options)
        known = {f: s for f, own in within.items() for s in own.values() if s.layout}
        for view, members in stacking.groups(known, options).items():
            stacks.setdefault(folder.name if len(members) > 1 else view, {}).update(members)
    return stacks


def _tell_of_others(path: Path, used: list[Path], companions: list[Path]) -> None:
    data = sorted(set(files_in(path, [*VIEW_SUFFIXES, *_OTHER_DATA])) - set(used))
    if others := [file.name for file in data if not NOTES_TABLE.fullmatch(file.stem)]:
        has_h5ad = any(name.endswith(".h5ad") for name in others)
        advice = " To read the .h5ad files, name only them with --views." if has_h5ad else ""
        tell(f"Left out of {path}, as copies or as no tables: {', '.join(others)}.{advice}")
    read = {file.parent for file in used}
    if folders := [f.name for f in _subfolders(path) if f not in read and table_files(f)]:
        tell(f"Left out of {path}, as subfolders: {listed(folders)}. Move a view's table up.")
    if companions:
        names = listed([file.name for file in companions])
        tell(f"Left out of {path}, as the program's other files: {names}. --views can name one.")
