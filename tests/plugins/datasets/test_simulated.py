import hashlib

import numpy as np
import pytest
from sklearn.datasets import load_wine

from imcbench import InputError, load


def test_the_parameters_set_the_geometry():
    data = load("simulated", n_clusters=2, cluster_size=900, n_features=5, separation=3, spread=0.5)
    clusters = np.hstack(data.views).reshape(2, 900, 5)
    assert data.labels.tolist() == [0] * 900 + [1] * 900
    assert data.view_dims == [3, 2]
    centres = np.array([[3, 0, 3, 0, 3], [0, 3, 0, 3, 0]])
    assert clusters.mean(axis=1) == pytest.approx(centres, abs=0.06)
    assert clusters.std(axis=1) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("name", "digest"), [("simulated", "6fd96839bb17b826"), ("simulated-close", "c2aa086a9f7de146")]
)
def test_the_values_are_the_same_everywhere(name, digest):
    assert hashlib.sha256(np.hstack(load(name).views).tobytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"n_features": 2}, "n_features .* from 3 up"),
        ({"cluster_size": 2.5}, "cluster_size"),
        ({"spread": -1}, "spread"),
        ({"cluster_size": 10**9}, "may hold"),
    ],
)
def test_a_bad_parameter_is_named(bad, message):
    with pytest.raises(InputError, match=message):
        load("simulated", **bad)


def test_wine_120_is_the_first_forty_of_each_class():
    data, rows = load("wine-120"), np.r_[0:40, 59:99, 130:170]
    assert data.labels.tolist() == [0] * 40 + [1] * 40 + [2] * 40
    assert np.array_equal(data.views[1], load_wine().data[rows, 5:12])
