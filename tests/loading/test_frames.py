"""DataFrames and dicts as views."""

import numpy as np
import pandas as pd
import pytest

from imcbench import InputError
from imcbench.loading.source import as_data


def frame(index, name="x"):
    """Each value is its row's ID, so a wrong pairing shows."""
    return pd.DataFrame({name: [float(i) for i in index]}, index)


@pytest.mark.parametrize(
    ("first", "second", "ids", "seconds"),
    [
        (["3", "1", "2"], ["2", "4", "3"], "3124", [3, np.nan, 2, 4]),
        ([3, 1, 2], ["1", "2", "3"], "312", [3, 1, 2]),
        (range(3), [2, 0], "012", [0, np.nan, 2]),  # rows dropped from a default index
        ([5, 5, 6], [5, 5, 6], "556", [5, 5, 6]),
    ],
)
def test_frames_are_joined_on_their_index(first, second, ids, seconds):
    data = as_data({"rna": frame(first, "TP53"), "protein": frame(second, "p53")})
    assert data.ids == list(ids)
    np.testing.assert_array_equal(data.views[1][:, 0], seconds)
    assert (data.view_names, data.feature_names) == (["rna", "protein"], [["TP53"], ["p53"]])


def test_frames_are_joined_after_renaming_by_r():
    frames = [pd.DataFrame([1.0, 2.0], ["X1.A", "X2.A"]), pd.DataFrame([4.0, 3.0], ["2-A", "1-A"])]
    with pytest.warns(match="2 IDs are joined"):
        data = as_data(frames)
    assert (data.ids, np.hstack(data.views).tolist()) == (["1-A", "2-A"], [[1, 3], [2, 4]])


@pytest.mark.parametrize("other", [np.array([[7.0], [8.0]]), pd.DataFrame([7.0, 8.0])])
def test_views_without_ids_pair_by_position(other):
    named, default = as_data([frame(["20", "10"]), other]), as_data([pd.DataFrame([20, 10]), other])
    assert (
        np.hstack(named.views).tolist() == np.hstack(default.views).tolist() == [[20, 7], [10, 8]]
    )
    assert (named.ids, default.ids) == (["20", "10"], None)


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        ([frame([1, 2]), frame([3, 4])], "View 'view1' shares no ID"),
        ([frame([1, 1]), frame([1, 2])], "the ID '1' twice"),
        ([frame([1, 2]), frame([2, 1]), np.ones((2, 1))], "no IDs to join on"),
        ([frame([1, 2]).assign(patient=["a", "b"])], "Column 'patient'"),
        ([frame(["007", "10"]), frame([7, 10])], "ID '7' is '007'"),
        ([frame([1, 2]).assign(x=["000", "001"])], "Column 'x'"),
        ([frame([1, 2]).assign(x=pd.to_datetime(["2020-01-01", None]))], "Column 'x'"),
        ([frame([1, 2]).assign(x=pd.to_timedelta([1, None], "D"))], "Column 'x'"),
        ([pd.DataFrame({"id": [11, 12], "x": [0.5, 1]})], "Column 'id'"),
    ],
)
def test_what_cannot_be_joined_is_refused(views, cause):
    with pytest.raises(InputError, match=cause):
        as_data(views)


@pytest.mark.parametrize("dtype", [object, "category", "Int64", "Sparse[float]"])
def test_numbers_of_any_type_are_features(dtype):
    data = as_data([pd.DataFrame({"x": pd.Series([1, None, 3], dtype=dtype), "y": True})])
    np.testing.assert_array_equal(data.views[0], [[1, 1], [np.nan, 1], [3, 1]])
