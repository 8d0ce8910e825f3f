"""`imcbench score`: labels that other code found on exported masks join a leaderboard."""

import shlex
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from imcbench.benchmark.commands.against import PublishedBoard
from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.from_options import mask_file_of, n_clusters_of
from imcbench.benchmark.engine.cases import DatasetSetting, DrawnMasks, cases_of
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import path_hash
from imcbench.benchmark.engine.job import Result
from imcbench.benchmark.engine.mask_exports import Origin, origin_of
from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError, unknown
from imcbench.files import check_writable
from imcbench.loading.datasets import find_dataset
from imcbench.loading.readers import read_predictions
from imcbench.loading.readers.predictions import SUFFIXES
from imcbench.methods.fitting import numbered
from imcbench.plugin import registry
from imcbench.plugin.records import Method, Params


def score_external(path: Path, name: str, given: Params, against: str | None = None) -> None:
    """Score a file of labels, or a folder of them, as the method `name`.

    `given["masks"]` is the file of masks that they were found on, or the folder with such files.
    """
    published = None if against is None else PublishedBoard(against)
    if published and "preset" not in given:
        given = {**given, "preset": published.only("preset")}
    options = resolve_options(given)
    board = Board(options.out, replaces=options.replace)
    masks, scorer = mask_file_of(options), Scorer(options.metrics)
    rivals = [*board.records, *(published.records if published else [])]
    if name in {*registry.records(Method), *(row.method for row in rivals if not row.external)}:
        raise InputError(f"{name!r} names a method that imcbench runs. Try '{name}-external'.")
    if not name.strip():
        raise InputError("--name must not be empty.")
    moved = options.datasets if "datasets" in given else []
    if not masks or len(moved) > 1:
        raise InputError("--masks belongs to one dataset. Name it with --datasets if it has moved.")
    check_writable(board.folder)
    rows = []
    for labels, export in _pairs(path, masks.path).items():
        if (origin := origin_of(export)) is None:
            raise InputError(f"{export} was not written by `imcbench masks`: it has no hashes.")
        record, file = (
            find_dataset(moved[0] if moved else origin.source),
            replace(masks, path=export),
        )
        dataset = DatasetSetting(record, origin.dataset_params, file, n_clusters_of(options))
        names: dict[str, Any] = {"method": name, "base_method": name, "preset": options.preset}
        rows += [
            replace(row, **names, external=True, path_hash=path_hash(labels))
            for row in _scored(labels, dataset, origin, export, scorer)
        ]
    if not options.replace:
        _check_nothing_lost(board, rows)
    flags = {**given, "against": against, "out": None, "replace": None}
    words = [word for flag, value in flags.items() if value for word in (f"--{flag}", str(value))]
    command = shlex.join(["imcbench", "score", str(path), "--name", name, *words])
    borrowed = published.rows_beside(rows) if published else []
    board.add([replace(row, command=command) for row in [*borrowed, *rows]])
    board.print_tables(rows)
    board.announce_changes()


def _check_nothing_lost(board: Board, rows: list[RunRecord]) -> None:
    """Labels from another file could not be told apart in tables, nor fitted again."""
    new = {(row.name, row.data_hash, row.mask_hash): row for row in rows}
    for old in board.records:
        row = new.get((old.name, old.data_hash, old.mask_hash), old)
        differs = any(abs(s - row.scores.get(n, s)) > 1e-6 for n, s in old.scores.items())
        if differs and row.path_hash != old.path_hash and not old.borrowed:
            raise InputError(
                f"{board.folder} has other scores of {old.method} on {old.dataset}, from another "
                "file of labels. Keep both with another --name, or drop those with --replace."
            )


def _pairs(labels: Path, masks: Path) -> dict[Path, Path]:
    """Each file of labels with its file of masks. In folders, the two have the same name."""
    if not masks.is_dir():
        if labels.is_dir():
            raise InputError(f"{labels} is a folder, so --masks must name the folder of masks.")
        return {labels: masks}
    files = sorted(labels.iterdir()) if labels.is_dir() else [labels]
    exports = {p.stem: p for suffix in ("mat", "npz") for p in masks.glob(f"*.{suffix}")}
    exports = {stem: path for stem, path in exports.items() if not stem.endswith("_data")}
    if labels.is_dir() and labels.samefile(masks):
        raise InputError(f"Keep the labels in another folder than the masks, {masks}.")
    found: dict[str, Path] = {}
    for file in files:
        name = file.name.removesuffix(".gz")
        if name.startswith((".", "~$")) or Path(name).suffix.lower() not in SUFFIXES:
            continue
        if (stem := Path(name).stem) not in exports:
            raise InputError(
                f"{file} is not named after its masks. {unknown('masks', stem, exports)}"
            )
        if found.setdefault(stem, file) != file:
            raise InputError(f"{found[stem]} and {file} are both labels for {stem}. Keep one.")
    if not found:
        raise InputError(f"There is no file of labels in {labels}.")
    return {file: exports[stem] for stem, file in found.items()}


def _scored(
    path: Path, dataset: DatasetSetting, origin: Origin, export: Path, scorer: Scorer
) -> Iterator[RunRecord]:
    """A row per seed, which lacks its method."""
    data = dataset.load()
    if data.labels is None:
        raise InputError(f"{dataset.record.name} has no labels to score against.")
    with closing(DiskCache()) as cache:
        cases = list(cases_of(dataset, cache))
        seeds, hashes = [c.setup.seed for c in cases], [c.setup.mask_hash for c in cases]
        ours = replace(
            dataset, masks=DrawnMasks({origin.masking: origin.masking_params}, [origin.rate], seeds)
        )
        if not all(hashes) or hashes != [case.setup.mask_hash for case in cases_of(ours, cache)]:
            raise InputError(f"The masks in {export} are not the benchmark's.")
        found = read_predictions(path, data, seeds)
        if found.mask_hashes not in (None, hashes, origin.mask_hashes):
            raise InputError(f"The mask_hashes in {path} are not those of {export}.")
        for i, (case, labels) in enumerate(zip(cases, found.labels, strict=True)):
            outcome = scorer.score(numbered(data.labels), case, Result("ok", labels=labels))
            seconds = None if found.seconds is None else float(found.seconds[i])
            yield RunRecord.of(case.setup, outcome, metrics=scorer.column, seconds=seconds)
