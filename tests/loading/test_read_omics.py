"""Tables as laboratories keep them, and as pandas, NumPy, R and Excel write them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import imcbench
from imcbench import InputError
from imcbench.loading.readers import read
from imcbench.loading.readers.tables import files

pytestmark = pytest.mark.filterwarnings("error")

nan = np.nan
RNA = "id,g1,g2\na,1,2\nb,3,4\nc,5,6\n"
LONG = "who,what,assay,level,label\na,g1,rna,1,x\nb,g2,rna,4,y\nb,g1,tags,7,y\na,g2,rna,NA,x\n"


@pytest.fixture
def folder(tmp_path):
    def write(**tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return tmp_path

    return write


def test_a_nameless_gene_is_a_feature(folder):
    data = read(folder(a="gene,s1,s2\ng1,1,2\n,3,4\n"), samples_in="columns")
    assert (data.views[0].tolist(), data.labels) == ([[1, 3], [2, 4]], None)


def test_numbers_can_name_genes(folder):
    data = read(folder(a="Entrez,s1,s2\n901,1,2\n902,3,4\n"), samples_in="columns")
    assert (data.ids, data.feature_names) == (["s1", "s2"], [["901", "902"]])


def test_ids_are_matched_by_a_pattern(folder):
    path = folder(a="id,x\nP1-rna,1\nP2-rna,2\n", b="id,x\nP2-tag,4\nP1-tag,3\n")
    data = read(path, id_pattern="^..")
    assert (data.ids, np.hstack(data.views).tolist()) == (["P1", "P2"], [[1, 3], [2, 4]])
    for pattern, message in [
        ("^Q", "row 2: ID 'P1-rna' does not match"),
        ("^P", "duplicate ID 'P'.*--id-pattern"),
        ("(", "no regular expression"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path, id_pattern=pattern)


def test_headers_of_pandas_and_numpy(tmp_path):
    values = [[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]]
    np.savetxt(tmp_path / "a.txt", values, header="x y")
    pd.Series([1, 0, 1]).to_csv(tmp_path / "labels.csv", index=False)
    with pytest.warns(match="labels.csv, row 1: the 0 is taken as a header"):
        data = read(tmp_path)
    assert (data.views[0].tolist(), data.feature_names) == (values, [["x", "y"]])
    assert data.labels.tolist() == [1, 0, 1]


def test_a_long_table(folder):
    path = folder(long=LONG) / "long.csv"
    data = read(path, long="who,what,level,assay")
    np.testing.assert_equal(data.views, [[[1, nan], [nan, 4]], [[nan], [7]]])
    assert (data.view_names, data.labels.tolist()) == (["rna", "tags"], ["x", "y"])
    assert read(path.parent, long="who,what,level,assay", views="tags").ids == ["b"]


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        ("a,g1,tags,2,x\n", "who,what,level", "row 6: sample 'a' has a second value for 'g1'"),
        ("a,g3,rna,2,y\n", "who,what,level", "row 6, column 'label'.*another label"),
        ("a,g3,rna,high,x\n", "who,what,level", "row 6, column 'level': 'high' is not a number"),
        ("", "who,what,levl", "Did you mean 'level'"),
        ("", "who,what", "SAMPLE,FEATURE,VALUE"),
    ],
)
def test_faults_of_long_tables(folder, row, columns, message):
    with pytest.raises(InputError, match=message):
        read(folder(long=LONG + row), long=columns)


@pytest.mark.parametrize(
    "options", [{"labels": "records:type"}, {"labels": "type", "views": "rna"}]
)
def test_labels_from_a_table_that_is_no_view(folder, options):
    path = folder(rna=RNA, records="id,type,remark\nz,B,-\nc,B,late\na,T,-\n")
    with pytest.raises(InputError, match=r"row 3: this sample has no label.*--skip-unlabelled"):
        read(path, **options)
    data = read(path, **options, skip_unlabelled=True)
    assert (data.ids, data.labels.tolist()) == (["a", "c"], ["T", "B"])
    assert [view.tolist() for view in data.views] == [[[1, 2], [5, 6]]]


def test_several_columns_combine_into_classes(folder):
    path = folder(rna=RNA, more="id,is_b,is_t\na,0,1\nb,0,0\nc,0,1\n")
    assert read(path, labels="more.csv:is_*").labels.tolist() == ["0/1", "0/0", "0/1"]


def test_npy_and_gzipped_files(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, 2], [nan, nan], [5, 6]]))
    np.save(tmp_path / "labels.npy", np.array(["x", "y", "x"]))
    (tmp_path / "rna.csv.gz").write_bytes(gzip.compress(b"1,2\n3,4\n5,6\n"))
    data = imcbench.load(tmp_path)
    np.testing.assert_equal(data.views, [[[1, 2], [nan, nan], [5, 6]], [[1, 2], [3, 4], [5, 6]]])
    assert (data.view_names, data.labels.tolist()) == (["a", "rna"], ["x", "y", "x"])
    assert read(tmp_path / "rna.csv.gz").view_names == ["rna"]
    (tmp_path / "rna.csv").write_text("1,2\n3,4\n5,6\n")
    with pytest.warns(match="as copies or as no tables: rna.csv.gz"):
        assert read(tmp_path).view_names == ["a", "rna"]


def test_bad_npy_and_gzipped_files(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TABLE_BYTES", 1000)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "text.npy").write_text(RNA)
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(RNA.encode())[:-10])
    (tmp_path / "large.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 1000))
    causes = {"objects": "pickled", "text": "damaged", "cut": "cut short", "large": "too large"}
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=causes[path.name.split(".")[0]]):
            read(path)


@pytest.fixture
def book():
    book = Workbook()
    for row in [["Study"], ["id", "x", "y"], ["a", 1, 2], ["b", 3, 4]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    return book


def test_a_cell_far_outside_the_table(tmp_path, book):
    book.active["AZ100000"] = " "
    book.save(path := tmp_path / "a.xlsx")
    assert read(path).views[0].tolist() == [[1, 2], [3, 4]]
    book.active["AZ100000"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="cell AZ100000 lies far outside"):
        read(path)


def test_a_hidden_sheet_is_a_view_only_if_it_is_named(tmp_path, book):
    book.copy_worksheet(book.active).sheet_state = "veryHidden"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(match="'Sheet Copy' is hidden, and is left out; --views 'Sheet,Sheet Copy'"):
        assert read(path).view_names == ["Sheet"]
    assert read(path, views="Sheet,Sheet Copy").view_dims == [2, 2]


def test_a_formula_without_a_result_is_refused(tmp_path, book):
    book.active["B3"] = "=1+1"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 3, column 2: a formula.*--na-values formulas"):
        read(path)
    np.testing.assert_equal(read(path, na_values="formulas").views[0], [[nan, 2], [3, 4]])
    assert read(path, drop="x").views[0].tolist() == [[2], [4]]


def test_merged_cells_hold_what_they_show(tmp_path, book):
    book.active.merge_cells("B3:B4")
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(match="row 3, column 2: merged cells"):
        assert read(path).views[0].tolist() == [[1, 2], [1, 4]]
    np.testing.assert_equal(read(path, na_values="merged").views[0], [[1, 2], [nan, 4]])
    book.active.unmerge_cells("B3:B4")
    book.active.merge_cells("B3:C3")
    book.save(path)
    with pytest.raises(InputError, match="one number spans several columns"):
        read(path)
