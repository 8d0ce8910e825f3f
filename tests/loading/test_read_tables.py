import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imcbench
from imcbench import InputError
from imcbench.loading.readers import read
from imcbench.loading.readers.tables import files
from imcbench.loading.readers.tables.parsing import read_table

pytestmark = pytest.mark.filterwarnings("error")

nan = np.nan
BLOOD = "id,iron,zinc\n007,1.5,20\n=1+1,,21.25\nNA,1234.5,NA\nZoë,-4,23\n"
SCAN = "id,size\nZoë,0.5\n007,0.25\nNA,3\n"
LABELS = "id,kind\nNA,ill\nZoë,well\n=1+1,well\n007,ill\n"
IDS = ["007", "=1+1", "NA", "Zoë"]
VIEWS = [[[1.5, 20], [nan, 21.25], [1234.5, nan], [-4, 23]], [[0.25], [nan], [3], [0.5]]]


@pytest.fixture
def folder(tmp_path):
    def write(**tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path

    return write


def assert_views(data, views):
    assert len(data.views) == len(views)
    for found, expected in zip(data.views, views, strict=True):
        np.testing.assert_array_equal(found, np.array(expected, float))


def assert_clean(data):
    assert_views(data, VIEWS)
    assert (data.ids, data.view_names) == (IDS, ["blood", "scan"])
    assert data.feature_names == [["iron", "zinc"], ["size"]]
    assert data.labels.tolist() == ["ill", "well", "ill", "well"]


def per_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SAVINGS = {
    "clean": str,
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "semicolons and points": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "quoted decimal commas": per_line(
        lambda r: '"' + r.replace(",", '","').replace(".", ",") + '"'
    ),
    "thousands": lambda t: t.replace("1234.5", '"1,234.5"'),
    "typographic minus": lambda t: t.replace("-4", "−4"),
    "byte-order mark": lambda t: "\ufeff" + t,
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "blank lines": lambda t: "\n" + t.replace("\n", "\n\n"),
    "rows of separators": lambda t: t.replace("\n", "\n,\n"),
    "title": lambda t: "Study of 2024\n\n" + t,
    "title and date": lambda t: "Study,\nYear,2024\n,\n" + t,
    "separator hint": lambda t: "sep=;\n" + t.replace(",", ";"),
    "spaces after commas": lambda t: t.replace(",", " , "),
    "margins": per_line(lambda row: f",{row},,"),
    "ID last": per_line(lambda row: ",".join([*row.split(",")[1:], row.split(",")[0]])),
    "ID under another name": lambda t: t.replace("id,", "Patient ID,"),
    "ID unnamed": lambda t: t.replace("id,", ","),
    "as R writes it": lambda t: t.replace("id,", ""),
    "with a pandas index": lambda t: pd.read_csv(
        io.StringIO(t), dtype=str, na_filter=False
    ).to_csv(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(folder, saving):
    save = SAVINGS[saving]
    assert_clean(imcbench.load(folder(blood=save(BLOOD), scan=save(SCAN), labels=save(LABELS))))


def test_excel_files_and_sheets(tmp_path):
    def frame(text):
        return pd.read_csv(
            io.StringIO(text.replace("=1+1", "x").replace("NA,", "y,")), dtype={"id": str}
        )

    tables = {"blood": frame(BLOOD), "scan": frame(SCAN), "labels": frame(LABELS)}
    (tmp_path / "files").mkdir()
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            table.to_excel(tmp_path / f"files/{name}.xlsx", index=False)
        pd.DataFrame(["Measured in spring"]).to_excel(book, sheet_name="Read me")
    (tmp_path / "files/~$blood.xlsx").write_text("a lock file")
    for data in read(tmp_path / "book.xlsx"), read(tmp_path / "files"):
        assert_views(data, VIEWS)
        assert (data.ids[0], data.n_classes) == ("007", 2)


@given(
    seed=st.integers(0, 999),
    separator=st.sampled_from(",;\t"),
    keyed=st.booleans(),
    header=st.booleans(),
    gap=st.sampled_from(["", "NA", "NaN", "-99"]),
)
def test_tables_come_back_exactly(tmp_path_factory, seed, separator, keyed, header, gap):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("tables")
    ids = [f"s{number}" for number in range(12)]
    views = [rng.normal(size=(12, dim)) for dim in rng.integers(2, 5, size=3)]
    for number, view in enumerate(views):
        view[:, 1:][rng.random(view[:, 1:].shape) < 0.1] = nan
        view[(rng.random(12) < 0.3) & (number > 0)] = nan
        table = pd.DataFrame(view, ids).add_prefix("x")
        if keyed and number:
            table = table.dropna(how="all").sample(frac=1, random_state=seed)
        decimal = "," if separator == ";" else "."
        layout = {"index": keyed, "header": header, "na_rep": gap, "decimal": decimal}
        table.to_csv(path / f"view{number + 9}.csv", sep=separator, **layout)
    data = read(path, na_values=-99)
    assert_views(data, views)
    assert data.ids == (ids if keyed else None)


@pytest.mark.parametrize(
    ("first", "second", "views"),
    [
        ("1 2\n3  4\n", " 5 6\n 7 8 \n", [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]),
        ("a,b\n1,2\n\n3,4\n", "c\n5\n6\n\n", [[[1, 2], [3, 4]], [[5], [6]]]),
        ("a,b\n,\n3,4\n", 'c\n5\n""\n', [[[nan, nan], [3, 4]], [[5], [nan]]]),
        ("0,1\n.5,.25\n", "0,1,2,3\n4,5,6,7\n", [[[0.5, 0.25]], [[4, 5, 6, 7]]]),
        ("id,2019,2020\n1,5,6\n2,7,8\n", "id,1\n2,9\n", [[[5, 6], [7, 8]], [[nan], [9]]]),
        ("mouse,10,20,30\nm1,.1,.2,.4\n", "mouse,x\nm1,1\n", [[[0.1, 0.2, 0.4]], [[1]]]),
        ("p1,,3\np2,1,2\n", "p2,4\np1,5\n", [[[nan, 3], [1, 2]], [[5], [4]]]),
    ],
)
def test_headers_and_blank_rows(folder, first, second, views):
    assert_views(read(folder(a=first, b=second)), views)


def test_samples_of_any_table_are_kept(folder):
    data = read(folder(a="id,x\nc,1\nb,2\n", b="id,x\na,3\nb,4\n"))
    assert data.ids == ["c", "b", "a"]
    assert_views(data, [[[1], [2], [nan]], [[nan], [4], [3]]])


def test_numbers_that_may_be_ids_are_reported(folder):
    path = folder(a="mouse,x\n1,5\n2,6\n", b="mouse,z\n2,7\n1,8\n")
    with pytest.warns(match="'mouse' is taken as the IDs"):
        assert_views(read(path), [[[5], [6]], [[8], [7]]])
    assert read(path, id_column="none").view_dims == [2, 2]


def test_a_column_per_sample(folder):
    path = folder(
        a="gene,s1,s2,s3\ng1,1,2,3\ng2,4,5,6\n",
        b="gene,s3,s1\np1,7,8\n",
        labels="id,label\ns1,0\ns2,1\ns3,1\n",
    )
    data = read(path, samples_in="columns")
    assert_views(data, [[[1, 4], [2, 5], [3, 6]], [[8], [nan], [7]]])
    assert (data.ids, data.feature_names[0]) == (["s1", "s2", "s3"], ["g1", "g2"])


WIDE = "name,age,bmi,g1,g2,smoker,label\nann,30,21,1,2,yes,-1\nbo,40,-99,3,4,,5\ncy,50,23,,,no,5\n"


@pytest.mark.parametrize(
    "columns",
    [
        ["body=age", "bmi", "genes=g*", "habits=smoker"],
        "body=age:bmi,genes=g1:g2,habits=smoker",
        {"body": ["age", "bmi"], "genes": "g?", "habits": "smoker"},
    ],
)
def test_one_wide_table(folder, columns):
    path = folder(wide=WIDE) / "wide.csv"
    data = read(path, columns=columns, categorical="smoker", na_values=[-99, "?"])
    body, genes = [[30, 21], [40, nan], [50, 23]], [[1, 2], [3, 4], [nan, nan]]
    assert_views(data, [body, genes, [[0, 1], [nan, nan], [1, 0]]])
    assert data.feature_names[2] == ["smoker=no", "smoker=yes"]
    assert (data.ids, data.labels.tolist()) == (["ann", "bo", "cy"], [-1, 5, 5])


def test_labels_never_become_features(folder):
    path = folder(a="id,x,label\np,1,3\nq,2,4\n", b="id,label,z\nq,4,5\n")
    assert (read(path).view_dims, read(path).labels.tolist()) == ([1, 1], [3, 4])
    folder(labels="id,class\np,3\n")
    assert (read(path, labels="none").view_dims, read(path, labels="none").labels) == ([1, 1], None)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("type A\ntype B\ntype A\n", ["type A", "type B", "type A"]),
        ("cell type\nB cell\nT cell\nB cell\n", ["B cell", "T cell", "B cell"]),
        ("y\n-1\n1.0\n1\n", [-1, 1, 1]),
        ("None\nmild\nNone\n", ["None", "mild", "None"]),
    ],
)
def test_labels_without_ids(folder, text, labels):
    assert read(folder(a="1,2\n3,4\n5,6\n", labels=text)).labels.tolist() == labels


def test_coded_answers_are_categories(folder):
    path = folder(survey="id,q1,q2\na,1,x\nb,2.0,-99\nc,2,x\nd,-99.0,y\n")
    expected = [[[1, 0, 1, 0], [0, 1, nan, nan], [0, 1, 1, 0], [nan, nan, 0, 1]]]
    for names in "q*", "survey":
        assert_views(read(path, categorical=names, na_values="-99"), expected)


def test_views_picks_the_files_to_open(folder):
    path = folder(blood=BLOOD, scan=SCAN, labels=LABELS, memo=b"\xff", README="Hello")
    assert_clean(imcbench.load(path, views=["blood", "scan"]))


def test_a_result_of_clustering_is_no_data(folder):
    with pytest.warns(match="a result of clustering"):
        path = folder(a="id,x\np,1\n", labels="id,cluster,stability\np,0,1\n")
        assert read(path).labels is None


@pytest.mark.parametrize(
    ("blood", "message"),
    [
        (BLOOD + "007,1,2\n", "row 6, column 'id': duplicate ID '007', as in row 2"),
        (
            "Title\n\n" + BLOOD.replace(",23", ",high"),
            "row 7, column 'zinc': 'high' is not a number",
        ),
        (BLOOD.replace(",23", ",2_3"), "row 5, column 'zinc': '2_3' is not a number"),
        (BLOOD.replace(",23", ",-Inf"), "row 5, column 'zinc': the value is infinite"),
        (BLOOD.replace(",23", ",1e999"), "row 5, column 'zinc': the value is infinite"),
        (BLOOD.replace("=1+1", ""), "row 3, column 'id': the ID is empty"),
        (BLOOD.replace("007", "7"), "IDs are compared as text"),
        (BLOOD.replace(",23", ""), "row 5 has 2 cells where the table has 3"),
        (BLOOD.replace("1.5", "1,5"), "row 2 has 4 cells"),
        (BLOOD.replace("1.5", '"1.5'), "not a regular table"),
        (BLOOD.replace("20", '"2,5"'), "row 2, column 'zinc'.*decimal mark"),
        ("id;x\n007;1,234\nNA;2\n", "row 2, column 'x': '1,234' could be 1234 or 1.234.*--decimal"),
        ("x\n1,5\n2,5\n3,5\n", "--separator"),
        ("x,y\n1,2\n", "has no ID column"),
        ("id,x\np,1\n", "shares no ID"),
        (BLOOD.encode("cp1252"), "not UTF-8.*--encoding"),
        (BLOOD.encode("utf-16"), "not UTF-8.*--encoding"),
        ("id,x\n", "a header and no rows"),
        ("\n", "is empty"),
    ],
)
def test_faults_name_the_file_row_and_column(folder, blood, message):
    with pytest.raises(InputError, match=f"blood.csv.*{message}"):
        read(folder(blood=blood, scan=SCAN))


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"a": "1,2\n3,4\n", "b": "1,2\n"}, {}, r"a.csv has 2, .*b.csv has 1"),
        ({"a": BLOOD, "labels": LABELS[:-8]}, {}, "a.csv, row 2: this sample has no label"),
        ({"a": "id,x,class\np,1,1\n", "b": "id,x,class\np,1,2\n"}, {}, "'2' here and '1'"),
        ({"a": BLOOD}, {"categorical": "irn"}, "Did you mean 'iron'"),
        ({"a": BLOOD}, {"columns": "u=iron,v=iron"}, "more than once"),
        ({"a": BLOOD}, {"columns": "iron"}, "VIEW=COLUMN"),
        ({"a": BLOOD}, {"labels": "kind"}, "Unknown table or column of labels"),
        ({"a": BLOOD}, {"encoding": "klingon"}, "Unknown --encoding"),
        ({}, {}, "no table of features"),
    ],
)
def test_faults_across_tables(folder, tables, options, message):
    with pytest.raises(InputError, match=message):
        read(folder(**tables), **options)


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("x;y\n1,234;2\n", {"decimal": "comma"}, [[1.234, 2]]),
        ("x;y\n1,234;2\n", {"decimal": "point"}, [[1234, 2]]),
        ("x\n1,5\n2,5\n", {"separator": ";"}, [[1.5], [2.5]]),
        ("400,500\n1,2\n", {"header_row": 1}, [[1, 2]]),
        ("é,y\n1,2\n".encode("utf-16"), {"encoding": "utf-16"}, [[1, 2]]),
    ],
)
def test_options_settle_what_is_open(folder, text, options, values):
    assert_views(read(folder(a=text), **options), [values])


def test_a_file_past_the_limit_is_not_opened(folder, monkeypatch):
    monkeypatch.setattr(files, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="too large: 11 bytes"):
        read(folder(a=b"\xff" * 11))


def test_a_table_as_text(folder):
    table = read_table(folder(a="Title\n\nid;n\n007;1,5\n\n8;\n") / "a.csv")
    assert (table.columns, table.rows.tolist()) == (["id", "n"], [4, 6])
    assert table.cells.tolist() == [["007", "1,5"], ["8", ""]]


def test_columns_can_be_left_out(folder):
    remarks = per_line(lambda row: row + (",remark" if row.startswith("id") else ",fine"))
    path = folder(blood=remarks(BLOOD), scan=SCAN, labels=LABELS)
    with pytest.raises(InputError, match="--drop 'remark'"):
        read(path)
    assert_clean(read(path, drop="remark"))


def test_a_spreadsheet_error_is_a_reported_gap(tmp_path):
    pd.DataFrame({"x": [1, "#DIV/0!"], "z": [2, 3]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.warns(match="row 3, column 1: an error"):
        assert_views(read(tmp_path), [[[1, 2], [nan, 3]]])


def test_spellings_of_one_word_are_one_category_but_genotypes_are_two(folder):
    data = read(folder(a="id,x\na,café\nb,cafe\u0301\nc,tea\n"), categorical="x")
    assert_views(data, [[[1, 0], [1, 0], [0, 1]]])
    assert_views(read(folder(a="id,x\na,Aa\nb,AA\n"), categorical="x"), [[[0, 1], [1, 0]]])
    path = folder(a="id,x\na,yes\nb,Yes\nc,No\nd,Yes\n")
    with pytest.warns(match="row 2, column 'x': 'yes' is read as 'Yes'"):
        assert_views(read(path, categorical="x"), [[[0, 1], [0, 1], [1, 0], [0, 1]]])
    assert read(path, categorical="x", keep="x").view_dims == [3]


def test_a_stray_separator_far_down_is_placed(folder):
    with pytest.raises(InputError, match="row 202 has 3 cells where the table has 2"):
        read(folder(a="x,y\n" + "1,2\n" * 200 + "1,2,3\n"))
