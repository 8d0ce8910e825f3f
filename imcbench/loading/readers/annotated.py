"""Data from AnnData and MuData, in files or in memory. Each modality is a view."""

import importlib
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading.annotated import is_a
from imcbench.loading.limits import check_size
from imcbench.loading.read_options import ANNOTATED, NONE, ReadOptions
from imcbench.loading.readers.checks import check_known, only_labelled, opening
from imcbench.loading.readers.ids import check_unique, joined, matched_id, sample_order
from imcbench.loading.readers.numbers import erase_codes
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.views import View, assembled
from imcbench.loading.transforms import Plan, by_view

ANNOTATED_SUFFIXES = (".h5ad", ".h5mu")


def read_annotated_files(files: Sequence[Path], options: ReadOptions, plan: Plan) -> MultiViewData:
    """One .h5mu file, or an .h5ad file for each view."""
    if len(files) == 1 and files[0].suffix.lower() == ".h5mu":
        return read_annotated(_open(files[0]), options, plan, str(files[0]))
    where = str(files[0].parent if len(files) > 1 else files[0])
    check_known("view", options.views, [file.stem for file in files])
    wanted = [file for file in files if not options.views or file.stem in options.views]
    return read_annotated({file.stem: _open(file) for file in wanted}, options, plan, where)


def read_annotated(source: Any, options: ReadOptions, plan: Plan, where: str) -> MultiViewData:
    """The modalities, joined on `obs_names`. `where` is what messages call the source."""
    options.check_format(ANNOTATED)
    everything = _modalities(source)
    check_known("view", options.views, everything)
    if not (modalities := {name: everything[name] for name in options.views or everything}):
        raise InputError(f"{where} has no modality.")
    plan.check_names(modalities)
    places = {name: f"{where}, view {name!r}" for name in modalities}
    keys = _ids(modalities, places, options)
    ids = pd.Index(sample_order(keys.values()))
    matrices, features = _matrices(modalities, places, options)
    views = {}
    for name, matrix in matrices.items():
        own = keys[places[name]]
        if not sparse.issparse(matrix):  # the user's own is never changed
            check_size(places[name], len(ids), [matrix.shape[1]])
            matrix = np.array(matrix, float)
        views[name] = View(
            places[name],
            erase_codes(matrix, options.na_values),
            ids.get_indexer(pd.Index(own)),
            features[name],
            partial(_entry_place, places[name], own, features[name]),
        )
    notes = [_note(places[name], part) for name, part in modalities.items()]
    data, is_kept = assembled(where, views, len(ids), list(ids), notes, options, plan)
    if options.labels in ("", NONE):
        return data
    spelling = {
        matched_id(str(name), where, options): key
        for view, part in modalities.items()
        for name, key in zip(part.obs_names, keys[places[view]], strict=True)
    }
    annotations = [*([source] if is_a(source, "MuData") else []), *everything.values()]
    return only_labelled(data, *_labels(annotations, ids[is_kept], spelling, where, options))


def _entry_place(place: str, ids: list[str], features: list[str], row: int, column: int) -> str:
    return f"{place}, sample {ids[row]!r}, feature {features[column]!r}"


def _open(path: Path) -> Any:
    suffix = path.suffix.lower()
    library = "mudata" if suffix == ".h5mu" else "anndata"
    with warnings.catch_warnings(action="ignore"):  # the libraries' remarks on their own versions
        try:
            module = importlib.import_module(library)
        except ImportError as error:
            raise InputError(
                f"{path} needs {library}, from the extra `anndata`: pip install anndata mudata"
            ) from error
        with opening(path):
            return module.read_h5mu(path) if suffix == ".h5mu" else module.read_h5ad(path)


def _modalities(source: Any) -> dict[str, Any]:
    if is_a(source, "MuData"):
        return dict(source.mod)
    if isinstance(source, Mapping):
        return {str(name): part for name, part in source.items()}
    parts = source if isinstance(source, list | tuple) else [source]
    return {f"view{number}": part for number, part in enumerate(parts, 1)}


def _ids(
    modalities: dict[str, Any], places: dict[str, str], options: ReadOptions
) -> dict[str, list[str]]:
    """Each modality's IDs, by its place."""
    ids = {places[name]: list(map(str, part.obs_names)) for name, part in modalities.items()}
    lengths = {len(names): p for p, names in ids.items() if names == numbered(len(names), 0)}
    if len(lengths) > 1:  # anndata numbers the rows of an object that has no names
        counts = ", and ".join(f"{place} has {n:,} rows" for n, place in lengths.items())
        raise InputError(f"{counts}, without names to join them on. Set their obs_names.")
    for place, names in ids.items():
        ids[place] = [matched_id(name, place, options) for name in names]
        check_unique(ids[place], place)
    return joined(ids, "ids" in options.keep)


def _matrices(
    modalities: dict[str, Any], places: dict[str, str], options: ReadOptions
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Each modality's `X`, or the layer that the options name; and its features' names."""
    layers, matrices, features = by_view(options.layer), {}, {}
    if "layer" not in options.inherited:
        check_known("view in --layer:", filter(None, layers), modalities)
    for name, part in modalities.items():
        layer = layers.get(name, layers.get("", ["X"]))[-1]
        own = {"X": part} | ({} if part.raw is None else {"raw": part.raw})
        check_known(f"layer of {places[name]}:", [layer], [*own, *filter(None, part.layers)])
        is_layer = layer in part.layers
        holder = part if is_layer else own[layer]  # `raw` has features of its own
        matrix = part.layers[layer] if is_layer else holder.X
        if matrix is None or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
            raise InputError(f"{places[name]} has no numbers in {layer}. --layer names a layer.")
        matrices[name] = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
        features[name] = list(map(str, holder.var_names))
    return matrices, features


def _labels(
    parts: list[Any], ids: pd.Index, spelling: dict[str, str], where: str, options: ReadOptions
) -> tuple[Array, Array]:
    """The labels in the named column of `obs`, and which samples have one. Earlier parts win."""
    column = options.labels
    if not (having := [part for part in parts if column in part.obs]):
        raise unknown("column of obs", column, {str(name) for p in parts for name in p.obs})
    known: dict[str, Any] = {}
    for part in reversed(having):
        values = part.obs[column].dropna().items()
        known |= {
            spelling.get(name, name): label
            for name, label in ((matched_id(str(n), where, options), v) for n, v in values)
            if str(label) not in options.na_values
        }
    gaps = [name for name in ids if name not in known]
    if gaps and (not options.skip_unlabelled or len(gaps) == len(ids)):
        raise InputError(
            f"{where}: sample {gaps[0]!r} has no label in {column!r} ({len(gaps)} such in all). "
            "Fill it in, or give --skip-unlabelled."
        )
    return np.array([known[name] for name in ids if name in known]), ids.isin(list(known))


def _note(place: str, part: Any) -> str:
    facts = [f"{part.n_obs:,} samples"]
    for role, names in [("layers", part.layers), ("columns for --labels", part.obs)]:
        if listed := [repr(name) for name in names if name]:
            facts.append(f"{role}: {', '.join(listed[:12])}{', …' if listed[12:] else ''}")
    return f"{place}: {'; '.join(facts)}"
