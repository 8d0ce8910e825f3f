"""Data from AnnData and MuData, in files or in memory. Each modality is a view."""

import importlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading.annotated import is_a
from imcbench.loading.limits import MAX_EXPANDED_VALUES, check_size
from imcbench.loading.read_options import ANNOTATED, NONE, ReadOptions
from imcbench.loading.readers.checks import check_known, check_views, only_labelled, opening
from imcbench.loading.readers.ids import (
    check_matches,
    check_unique,
    matched_id,
    sample_order,
    spread,
)
from imcbench.loading.readers.numbers import erase_codes
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.transforms import Plan, by_view, with_transformed

ANNOTATED_SUFFIXES = (".h5ad", ".h5mu")
_ADVISED_VALUES = 50_000_000  # 400 MB, of which clustering holds several copies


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
    widths = {name: plan.width(name, matrix.shape[1]) for name, matrix in matrices.items()}
    for name, matrix in matrices.items():
        if sparse.issparse(matrix) and len(ids) * widths[name] > MAX_EXPANDED_VALUES:
            raise InputError(
                f"{places[name]} would take {len(ids) * widths[name] * 8 / 1e9:.1f} GB when dense: "
                f"{len(ids):,} samples × {widths[name]:,} features. Keep the most variable ones, "
                f"as with --top-features {name}={min(2000, _ADVISED_VALUES // len(ids))}."
            )
    check_size(where, len(ids), list(widths.values()))

    views, done = {}, {}
    for name, matrix in matrices.items():
        rows = ids.get_indexer(pd.Index(keys[places[name]]))
        matrix = _without_codes(matrix, options)
        if plan.covers(name):
            if options.zero_rows_missing:
                observed = np.flatnonzero((matrix != 0).sum(axis=1))
                matrix, rows = matrix[observed], rows[observed]
            result = plan.transform(name, matrix, features[name])
            values, totals = (spread(a, rows, len(ids)) for a in (result.values, result.totals))
            views[name], features[name] = values, result.names
            if result.changed:
                done[name] = replace(result, values=values, totals=totals)
        else:
            values = matrix.astype(float).toarray() if sparse.issparse(matrix) else matrix
            views[name] = spread(values, rows, len(ids))

    def entry_place(view: str, sample: int, feature: int) -> str:
        return f"{places[view]}, sample {ids[sample]!r}, feature {features[view][feature]!r}"

    check_views(views, list(ids), options, entry_place, lambda _: where, transformed=done)
    notes = [_note(places[name], part) for name, part in modalities.items()]
    data = MultiViewData(
        list(views.values()), None, list(ids), list(views), list(features.values()), notes=notes
    )
    data = with_transformed(data, done)
    if options.labels in ("", NONE):
        return data
    annotations = [*([source] if is_a(source, "MuData") else []), *everything.values()]
    return only_labelled(data, *_labels(annotations, ids, where, options))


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
    check_matches(ids)
    return ids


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


def _without_codes(matrix: Any, options: ReadOptions) -> Any:
    """The matrix with NaN for `na_values`. The user's own is never changed."""
    if not sparse.issparse(matrix):
        return erase_codes(np.array(matrix, float), options.na_values)
    if options.na_values:
        matrix = sparse.csr_array(matrix, dtype=float, copy=True)
        erase_codes(matrix.data, options.na_values)
    return matrix


def _labels(
    parts: list[Any], ids: pd.Index, where: str, options: ReadOptions
) -> tuple[Array, Array]:
    """The labels in the named column of `obs`, and which samples have one. Earlier parts win."""
    column = options.labels
    if not (having := [part for part in parts if column in part.obs]):
        raise unknown("column of obs", column, {str(name) for p in parts for name in p.obs})
    known: dict[str, Any] = {}
    for part in reversed(having):
        values = part.obs[column].dropna().items()
        known |= {
            matched_id(str(name), where, options): label
            for name, label in values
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
