"""Scaling and filling, when they are repeated on new samples or undone."""

import numpy as np
from numpy.testing import assert_allclose

from imcbench.data.prepare import Filler, Scaler

FITTED = [np.array([[0, 5, np.nan], [4, 5, np.nan], [np.nan] * 3])]


def test_new_samples_get_the_fitted_means_and_deviations():
    scaler, filler = Scaler(), Filler(keep_missing_views=False)
    scaler.fit_transform(FITTED), filler.fit_transform(FITTED)
    assert_allclose(scaler.transform([np.array([[6.0, 9, 9]])])[0], [[2 * 3**0.5, 0, 0]])
    assert filler.transform([np.array([[np.nan, 1, np.nan]])])[0].tolist() == [[2, 1, 0]]


def test_undoing_gives_the_datas_own_units():
    scaler = Scaler()
    assert_allclose(scaler.undo(scaler.fit_transform(FITTED))[0], FITTED[0])
