import numpy as np
from numpy.testing import assert_allclose

import imcbench
from imcbench.data.front import Projector
from planted import planted


def test_the_front_is_the_unit_rows_of_the_observed_components():
    views = imcbench.hide(planted(dims=(30, 4))[0], "view", 0.5)
    wide, narrow = Projector(12).fit_transform(imcbench.scale(views))
    seen = imcbench.presence(views)
    assert (imcbench.presence([wide, narrow]) == seen).all()
    rows, kept = (view[seen[:, v]] for v, view in enumerate(imcbench.scale(views)))
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    expected = (left * values)[:, :12]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert_allclose(abs(wide[seen[:, 0]]), abs(expected), atol=1e-8)
    assert_allclose(narrow[seen[:, 1]], kept / np.sqrt((kept**2).sum(axis=1).mean()))


def test_a_nearly_empty_view_has_components_too():
    for seed, width in (25, 200), (29, 500), (35, 500):
        rare = 1.0 * (np.random.default_rng(seed).random((90, width)) < 0.002)
        [projected] = Projector(12).fit_transform(imcbench.scale([rare]))
        assert_allclose(np.linalg.norm(projected, axis=1), 1)


def test_undoing_it_restores_rows_that_lie_on_a_circle_in_a_plane():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    plane = np.linalg.qr(np.random.default_rng(0).normal(size=(9, 2)))[0].T
    view = 5 + 3 * np.c_[np.cos(angles), np.sin(angles)] @ plane
    projector = Projector(2)
    np.testing.assert_allclose(projector.undo(projector.fit_transform([view]))[0], view)
