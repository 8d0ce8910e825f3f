"""A mask in a table, however it was saved."""

import numpy as np
import pandas as pd
import pytest

from imcbench import InputError, MultiViewData
from imcbench.loading.readers.mask_table import read_mask_table

IDS = [f"p{number}" for number in range(8)]
DATA = MultiViewData(views=[np.ones((8, 2)), np.ones((8, 3))], view_names=["a", "b"], ids=IDS)
MASK = pd.DataFrame({"a": [0, 0, 1, 1, 1, 1, 0, 1], "b": [1, 1, 0, 1, 0, 1, 1, 1]}, IDS)
SAVED = {
    "bare": lambda file: MASK.to_csv(file, header=False, index=False),
    "header": lambda file: MASK.to_csv(file, index=False),
    "numbered": lambda file: pd.DataFrame(MASK.to_numpy()).to_csv(file, index=False),
    "numbered both ways": lambda file: pd.DataFrame(MASK.to_numpy()).to_csv(file),
    "other order": lambda file: MASK.iloc[::-1, ::-1].to_csv(file, sep=";"),
    "decimal commas": lambda file: (1.0 * MASK).to_csv(file, sep=";", decimal=","),
    "words": lambda file: MASK.astype(bool).to_csv(file, sep="\t"),
    "bare words": lambda file: MASK.astype(bool).to_csv(file, header=False, index=False),
    "IDs last": lambda file: MASK.assign(id=IDS)[::-1].to_csv(file, index=False),
    "R": lambda file: MASK.to_csv(file, sep=" ", index_label=False),
    "numpy": lambda file: np.savetxt(file, MASK),
    "turned": lambda file: MASK.T.to_csv(file, header=False, index=False),
    "title": lambda file: file.write_text(f"My mask\n\n{MASK.to_csv(index_label='id')}"),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_form_hides_the_same_views(tmp_path, form):
    SAVED[form](file := tmp_path / "mask.csv")
    np.testing.assert_array_equal(read_mask_table(file, DATA), MASK.T == 0)


def test_a_column_per_feature_hides_entries(tmp_path):
    np.savetxt(file := tmp_path / "mask.csv", 1 - np.eye(8, 5), "%d", ",")
    first, second = read_mask_table(file, DATA)
    assert (first == np.eye(8, 2)).all() and (second == np.eye(8, 3, -2)).all()


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (MASK[1:], "a row for each of 8 samples"),
        (MASK.assign(c=1), "each of 2 views or of 5 features"),
        (MASK.replace(0, 2), "sample 1 has '2' in column 2"),
        (MASK.where(MASK == 1), "sample 1 has '' in column 2"),
        (MASK.rename(index={"p3": "q"}), "neither the samples' IDs"),
        (MASK.set_axis(["b", "c"], axis=1), "after the views: a, b"),
    ],
)
def test_a_table_that_is_no_mask_says_why(tmp_path, table, fault):
    table.to_csv(file := tmp_path / "mask.csv")
    with pytest.raises(InputError, match=fault):
        read_mask_table(file, DATA)
