import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench import InputError

nan = np.nan


def test_parquet_keeps_ids_numbers_and_gaps(tmp_path):
    ids = pd.Index([2**60 + 1, 2**60 + 2, 7], name="patient")
    columns = {"x": np.float32([0.1, nan, 3]), "n": pd.array([1, 2, None]), "label": list("aba")}
    pd.DataFrame(columns, ids).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("patient,z\n7,4\n")
    data = imcbench.load(tmp_path)
    assert (data.ids, data.labels.tolist()) == (list(map(str, ids)), ["a", "b", "a"])
    first = [[float(np.float32(0.1)), 1], [nan, 2], [3, nan]]
    np.testing.assert_equal(data.views, [first, [[nan], [nan], [4]]])


def test_parquet_with_a_column_per_sample(tmp_path):
    pd.DataFrame({"s1": [1, 2], "s2": [3.5, 4]}, ["g1", "g2"]).to_parquet(tmp_path / "a.parquet")
    data = imcbench.load(tmp_path, samples_in="columns")
    assert (data.ids, data.views[0].tolist()) == (["s1", "s2"], [[1, 2], [3.5, 4]])


def test_a_folder_of_parts_is_one_table_in_their_order(tmp_path):
    (folder := tmp_path / "b.parquet").mkdir()
    (folder / "_SUCCESS").touch()
    for part in range(12):
        pd.DataFrame({"x": [part + 0.5]}).to_parquet(folder / f"part.{part}.parquet")
    pd.DataFrame({"y": np.arange(12) + 0.5}).to_parquet(tmp_path / "a.parquet")
    a, b = imcbench.load(tmp_path).views
    assert a.tolist() == b.tolist() == imcbench.load(folder).views[0].tolist()


def test_a_column_of_vectors_gives_features(tmp_path):
    frame = pd.DataFrame({"id": list("abc"), "e": [[1.5, 2], None, [3, 4]], "x": [7, 8, 9]})
    frame.assign(tags=[["p"], ["q", "r"], []]).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="column 'tags' is nested"):
        imcbench.load(tmp_path)
    data = imcbench.load(tmp_path, drop="tags")
    assert data.feature_names == [["x", "e_1", "e_2"]]
    np.testing.assert_equal(data.views, [[[7, 1.5, 2], [8, nan, nan], [9, 3, 4]]])


def test_a_damaged_file_is_named(tmp_path):
    (path := tmp_path / "a.parquet").write_text("id,x\n")
    with pytest.raises(InputError, match=r"a\.parquet cannot be read: it is damaged"):
        imcbench.load(path)
