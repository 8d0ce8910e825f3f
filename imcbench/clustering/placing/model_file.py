"""Opens a saved model, and checks it. This runs no code from the file."""

import io
import json
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from imcbench.clustering.placing.calibration import Calibration
from imcbench.clustering.placing.classifier import ViewClassifier
from imcbench.clustering.placing.depths import Depths
from imcbench.clustering.placing.exceptions import Exceptions
from imcbench.clustering.placing.judge import Judge
from imcbench.clustering.placing.likeness import Likeness
from imcbench.clustering.placing.matching import Layout
from imcbench.clustering.placing.mixture import Mixture
from imcbench.clustering.placing.model import DESCRIPTION, FORMAT, Model, arrays_of
from imcbench.clustering.placing.new_samples import Reader
from imcbench.clustering.placing.reduction import Reduction
from imcbench.clustering.placing.scales import Scale
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions

_DAMAGE = BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError


def load_model(path: str | Path) -> Model:
    """Open a model that `Clustering.save` or `imcbench cluster --save` wrote.

    Example:
        >>> import imcbench, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     imcbench.cluster("wine", 3, subsamples=0).save(f"{folder}/model")
        ...     model = load_model(f"{folder}/model")
        >>> model.predict("wine", views=["phenolics"]).cluster.nunique()
        3
    """
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"There is no model file {str(path)!r}. `cluster --save` writes one.")
    try:
        with ZipFile(path) as archive:
            description = json.loads(archive.read(DESCRIPTION))
            if description["format"] <= FORMAT:
                return _model(description, archive)
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a saved model: {error}.") from error
    raise InputError(
        f"{path} was saved by a later imcbench, in format {description['format']}. This version "
        f"reads up to format {FORMAT}. Upgrade imcbench."
    )


def _model(description: dict[str, Any], archive: ZipFile) -> Model:
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    arrays = {name.removesuffix(".npy"): _array(archive, name) for name in names}
    layout = Layout(**description["layout"])
    views = range(len(layout.view_names))
    if description["format"] == 1:
        arrays = _from_format_1(arrays, float(description["temperature"]), views)
    if description["format"] == 2 and "likeness/marks" in arrays:
        arrays["likeness/odds"] = np.array(0)
    has_checks = any(name.startswith(("likeness", "scale")) for name in arrays)
    model = Model(
        reader=Reader(layout, dict(description["options"]), dict(description["transforms"])),
        judge=Judge(
            [_record(ViewClassifier, f"classifier{view}", arrays) for view in views],
            _record(Calibration, "calibration", arrays),
            _record(Likeness, "likeness", arrays) if has_checks else None,
        ),
        scales=[_record(Scale, f"scale{view}", arrays) for view in views if has_checks],
        depths=_record(Depths, "depths", arrays),
        exceptions=_record(Exceptions, "exceptions", arrays),
    )
    _check(model)
    return model


def _array(archive: ZipFile, name: str) -> Array:
    values = np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} has values that are not finite")
    return values


def _record(kind: Any, path: str, arrays: dict[str, Array]) -> Any:
    """The record whose arrays `Model.save` put under this path."""
    if kind == Array:
        return arrays[path]
    return kind(*(_record(field.type, f"{path}/{field.name}", arrays) for field in fields(kind)))


def _from_format_1(old: dict[str, Array], temperature: float, views: range) -> dict[str, Array]:
    """Format 1 had a linear discriminant per view, one temperature, and nothing to check by."""
    if not 1 <= temperature < np.inf:
        raise ValueError(f"its temperature is {temperature}")
    n_clusters, ones = len(old["sizes"]), np.ones(len(views))
    parts: dict[str, Any] = {
        "calibration": Calibration(ones / temperature, ones, np.array(0), old["sizes"]),
        "depths": Depths(0 * ones, 0 * ones),
        "exceptions": Exceptions(np.empty(0, int), np.empty(0, int), np.array(1)),
    }
    for view in views:
        reduction = Reduction(*(old[f"{field.name}_{view}"] for field in fields(Reduction)))
        means, weights = old[f"means_{view}"], old[f"weights_{view}"]
        # Only `whitening @ whitening.T @ means.T` is known, and it is all that the evidence needs.
        values, axes = np.linalg.eigh(means @ weights)
        kept = values > 1e-12 * values.max()
        whitening = weights @ axes[:, kept] / np.sqrt(values[kept])
        mixture = Mixture(means, whitening, np.arange(n_clusters), np.ones(n_clusters))
        importance = np.full(len(reduction.centre), 1 / len(reduction.centre))
        parts[f"classifier{view}"] = ViewClassifier(reduction, mixture, importance)
    return arrays_of(parts)


def _check(model: Model) -> None:
    """Arrays that do not fit each other cannot judge a sample."""
    ReadOptions.parse(**model.reader.options)
    layout = model.reader.layout
    for width, names in zip(layout.view_dims, layout.feature_names, strict=True):
        if names is not None and len(names) != width:
            raise ValueError("its features' names do not fit its views")
    views = [np.ones((1, width)) for width in layout.view_dims]
    n_clusters = model.judge(views).probabilities.shape[1]
    model.exceptions.clusters_of(views)
    model.depths.too_low(MultiViewData(views))
    for scale, view in zip(model.scales, views, strict=False):
        scale.view_fault(view, mostly_unlike=True)
        scale.feature_faults(view, mostly_unlike=True)
    if not np.isin(model.exceptions.clusters, np.arange(n_clusters)).all():
        raise ValueError("it names clusters that it does not have")
