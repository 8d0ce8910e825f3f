"""Fits a certified port in float64, and reduces its output to a few numbers.

tests/plugins/methods/certified/METHOD.toml holds the cases. Each `[[case]]` has:
- `dataset` and `load`: an embedded dataset, and its parameters.
- `rate`: of masking `view`. The mask and the fit both have seed 0.
- `preset` and `params`: the method's setting. The default preset is `paper`.
- `output`: the fitted attribute that is compared. The default is `embedding_`.
- `distances`: `fingerprint` of that output. At level A it is the original's. At level B, where the
  two cannot share a start, it is the port's own at the time of the comparison.
"""

import tomllib
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import torch._dynamo  # optimisers import it on first use, which must not be inside `in_float64`

import imcbench

FOLDER = Path(__file__).parent / "plugins" / "methods" / "certified"
CASES = {
    file.stem: tomllib.loads(file.read_text("utf-8"))["case"]
    for file in sorted(FOLDER.glob("*.toml"))
}


@contextmanager
def in_float64():
    """Turn every request for float32 into one for float64, in numpy and in torch."""
    torch.set_default_dtype(torch.float64)
    try:
        with (
            patch.object(np, "float32", np.float64),
            patch.object(torch, "float32", torch.float64),
            patch.object(torch.Tensor, "float", torch.Tensor.double),
        ):
            yield
    finally:
        torch.set_default_dtype(torch.float32)


def inputs(case):
    """The case's views with their gaps, and its number of clusters."""
    data = imcbench.load(case["dataset"], **case.get("load", {}))
    views = imcbench.hide(data.views, "view", rate=case["rate"], seed=0)
    return views, len(np.unique(data.labels))


def fitted(method, case):
    views, n_clusters = inputs(case)
    model = imcbench.estimator(
        method,
        preset=case.get("preset", "paper"),
        n_clusters=n_clusters,
        random_state=0,
        **case.get("params", {}),
    ).unwrapped
    with in_float64():
        return model.fit(views)


def fingerprint(output):
    """For each eighth of the samples, the mean distance from one sample's row to the next one's.

    Every row counts, and a rotation of the output changes nothing.
    """
    steps = np.linalg.norm(np.diff(np.asarray(output, float), axis=0), axis=1)
    return [float(part.mean()) for part in np.array_split(steps, 8)]
