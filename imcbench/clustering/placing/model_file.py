"""Opens a saved model, and checks it. This runs no code from the file."""

import io
import json
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from imcbench.clustering.placing.discriminant import Discriminant
from imcbench.clustering.placing.matching import Layout
from imcbench.clustering.placing.model import DESCRIPTION, FORMAT, Model
from imcbench.clustering.placing.new_samples import Reader
from imcbench.clustering.placing.reduction import Reduction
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
    def array(name: str) -> Array:
        values = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} has values that are not finite")
        return values

    layout = Layout(**description["layout"])
    views = range(len(layout.view_names))
    model = Model(
        reader=Reader(layout, dict(description["options"]), dict(description["transforms"])),
        reductions=[Reduction(*(array(f"{f.name}_{v}") for f in fields(Reduction))) for v in views],
        discriminant=Discriminant(
            [array(f"means_{v}") for v in views],
            [array(f"weights_{v}") for v in views],
            array("sizes"),
        ),
        temperature=float(description["temperature"]),
    )
    _check(model)
    return model


def _check(model: Model) -> None:
    ReadOptions.parse(**model.reader.options)
    if not 1 <= model.temperature < np.inf:
        raise ValueError(f"its temperature is {model.temperature}")
    layout, learnt = model.reader.layout, model.discriminant
    [n_clusters] = learnt.sizes.shape
    parts = layout.view_dims, layout.feature_names, model.reductions, learnt.means, learnt.weights
    for width, names, reduction, means, weights in zip(*parts, strict=True):
        [size] = reduction.reliability.shape
        shapes = [array.shape for array in (*vars(reduction).values(), means, weights.T)]
        expected = [(), (width,), (width,), (width, size), (size,), *[(n_clusters, size)] * 2]
        if shapes != expected or (names is not None and len(names) != width):
            raise ValueError("its arrays do not fit its views")
