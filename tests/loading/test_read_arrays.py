import json
import pickle
import struct
import time
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

import imcbench
from imcbench import InputError, MultiViewData, presence
from imcbench.loading.readers import read, read_masks, read_variables

pytestmark = pytest.mark.filterwarnings("error")

N = 30
RNG = np.random.default_rng(0)
A, B, C = (RNG.normal(size=(N, dim)) for dim in (4, 5, 2))
Y = np.arange(N) % 3 + 1
OBSERVED = np.column_stack([np.arange(N) % 4 != 0, np.arange(N) % 4 != 1])


def cell(*items):
    array = np.empty(len(items), object)
    for position, item in enumerate(items):
        array[position] = item
    return array


def save_73(path, variables):
    """A MAT 7.3 file, laid out as MATLAB does."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, item in value.items():
                put(node, field, item)
        elif sparse.issparse(value):
            node, kind, csc = group.create_group(name), "double", sparse.csc_array(value)
            node["data"], node["ir"], node["jc"] = csc.data, csc.indices, csc.indptr
            node.attrs["MATLAB_sparse"] = np.uint64(csc.shape[0])
        elif isinstance(value, str):
            node = group.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2"))
            kind = "char"
        elif np.asarray(value).dtype == object:
            items = [put(refs, str(next(numbers)), item).ref for item in value]
            node, kind = group.create_dataset(name, data=[items], dtype=h5py.ref_dtype), "cell"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        refs, numbers = file.create_group("#refs#"), iter(range(999))
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def save(folder, form="5", /, **variables):
    path = folder / ("data.npz" if form == "npz" else "data.mat")
    writers = {"5": savemat, "7.3": save_73, "npz": lambda path, v: np.savez(path, **v)}
    writers[form](path, variables)
    return path


def assert_holds(data, views, labels=Y):
    assert len(data.views) == len(views)
    for found, expected in zip(data.views, views, strict=True):
        np.testing.assert_array_equal(found, expected)
    if labels is None:
        assert data.labels is None
    else:
        assert ((data.labels[:, None] == data.labels) == (labels[:, None] == labels)).all()


LABEL_FORMS = {
    "row": lambda y: y,
    "column of floats from -1": lambda y: y[:, None] - 2.0,
    "a column per view": lambda y: np.column_stack([y, y]),
    "one-hot": lambda y: np.eye(3)[y - 1],
    "a copy per view": lambda y: cell(y[:, None], y[:, None]),
    "words": lambda y: cell(*(["cat", "dog", "=eel"][k - 1] for k in y)),
}
EXTRAS = {
    "k": np.array(3),
    "lambdas": np.array([0.1, 1, 10]),
    "splits": np.column_stack([RNG.permutation(N) + 1 for _ in range(6)]),
    "results": RNG.random((7, 8)),
}


@given(
    form=st.sampled_from(["5", "7.3", "npz"]),
    holder=st.sampled_from(["cell", "numbered", "named", "struct"]),
    dims=st.lists(st.sampled_from([2, 3, 5, 41]), min_size=2, max_size=4),
    transposed=st.booleans(),
    is_sparse=st.booleans(),
    label_name=st.sampled_from(["Y", "gt", "gnd", "truelabel", "y_true", "ground_truth"]),
    label_form=st.sampled_from(list(LABEL_FORMS)),
    extras=st.sets(st.sampled_from(list(EXTRAS))),
)
def test_any_layout_gives_the_same_data(
    tmp_path_factory, form, holder, dims, transposed, is_sparse, label_name, label_form, extras
):
    views = [np.random.default_rng(v).normal(size=(N, dim)) for v, dim in enumerate(dims)]
    stored = [view.T if transposed else view for view in views]
    labels = LABEL_FORMS[label_form](Y)
    if form == "npz":
        assume(holder in ("numbered", "named") and labels.dtype != object)
    elif is_sparse:
        stored = list(map(sparse.csc_array, stored))
    named = dict(zip(["audio", "colour", "shape", "text"], stored, strict=False))
    variables = {
        "cell": {"fea": cell(*stored)},
        "numbered": {f"X{v}": view for v, view in enumerate(stored, 1)},
        "named": named,
        "struct": {"data": named},
    }[holder] | {label_name: labels, **{name: EXTRAS[name] for name in sorted(extras)}}
    assert_holds(read(save(tmp_path_factory.mktemp("layout"), form, **variables)), views)


@pytest.mark.usefixtures("recwarn")
def test_published_files_have_their_stated_sizes(shared):
    for name, facts in json.loads((shared / "layouts/expected.json").read_text()).items():
        if "n_samples" in facts:
            data = imcbench.load(shared / "layouts" / name)
            sizes = [facts[key] for key in ("n_samples", "view_dims", "n_classes")]
            assert [data.n_samples, data.view_dims, data.n_classes] == sizes, name
            complete = [data.n_samples] * len(data.views)
            observed = facts.get("mask", {}).get("observed_per_view", complete)
            assert presence(data.views).sum(axis=0).tolist() == observed, name


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("handwritten", "HW.mat"),
        ("bbcsport", "BBCSport.mat"),
        ("prokaryotic", "prokaryotic.mat"),
        ("3sources", "Data_3Sources.mat"),
        ("nutrimouse", "nutrimouse"),
    ],
)
def test_a_path_reads_as_its_catalogue_entry(name, file, shared, catalogue):
    entry = imcbench.load(name)
    assert_holds(imcbench.load(shared / "data" / file), entry.views, entry.labels)


SQUARE = RNG.normal(size=(N, N))


@pytest.mark.parametrize(
    ("variables", "flag", "options", "views"),
    [
        ({"X": cell(A, B), "Z": cell(B, C)}, "--variables Z", {"variables": "Z"}, [B, C]),
        ({"X": cell(A, B), "p": C, "q": -C}, "--variables p,q", {"variables": "p,q"}, [C, -C]),
        ({"X": cell(A, B), "gt": Y[::-1] // 2}, "--labels Y", {"labels": "Y"}, [A, B]),
        (
            {"X": cell(SQUARE, -SQUARE)},
            "--samples-in",
            {"samples_in": "columns"},
            [SQUARE.T, -SQUARE.T],
        ),
    ],
)
def test_two_readings_name_the_variables_and_the_option(tmp_path, variables, flag, options, views):
    path = save(tmp_path, Y=Y, **variables)
    with pytest.raises(InputError, match=f"X: cell of 2 \\(30 × .*{flag}"):
        read(path)
    assert_holds(read(path, **options), views)


def test_equal_shapes_without_labels_leave_the_direction_open(tmp_path):
    with pytest.raises(InputError, match="--samples-in rows"):
        read(save(tmp_path, X=cell(A, -A)))
    assert_holds(read(tmp_path / "data.mat", samples_in="columns"), [A.T, -A.T], None)
    with pytest.raises(InputError, match="--samples-in rows"):
        read(path := save(tmp_path, "npz", a=A, b=-A))
    assert_holds(read(path, known={"a": 4, "b": 4}), [A, -A], None)  # as a model knows them
    assert_holds(read(save(tmp_path, "npz", a=A, b=-A, ids=np.arange(N))), [A, -A], None)


@pytest.mark.parametrize(
    ("variables", "views"),
    [
        ({"X": cell(A.T, SQUARE.T)}, [A, SQUARE]),
        ({"X": cell(A, B.T)}, [A, B]),
        ({"X": cell(cell(A, B))}, [A, B]),
        ({"X": cell(A, C[:, :1])}, [A, C[:, :1]]),
        ({"X1": A, "X2": B, "X3": C[:, :1]}, [A, B, C[:, :1]]),
        ({"X": A, "Y": B}, [A, B]),
        ({"X": cell(A, B), "a": A, "b": B}, [A, B]),
        ({"X": cell(A, B), "W": cell(SQUARE, SQUARE.T)}, [A, B]),
        ({"X": cell(A, B), "folds": cell(OBSERVED, ~OBSERVED, OBSERVED)}, [A, B]),
        ({"X": cell(A, B), "class_names": cell("cat", "dog", "eel")}, [A, B]),
        ({"X": cell(A > -1, B > -1)}, [A > -1, B > -1]),
        ({"X": A}, [A]),
    ],
)
def test_unusual_layouts(tmp_path, variables, views):
    assert_holds(read(save(tmp_path, **variables, gt=Y)), views)


def test_images_keep_their_shape_and_ids_their_zeros(tmp_path):
    ids = [f"{number:03}" for number in range(N)]
    data = read(save(tmp_path, "npz", images=A.reshape(N, 2, 2), b=B, y=Y, ids=ids))
    assert_holds(data, [A, B])
    assert (data.image_shapes, data.ids) == ([(2, 2), None], ids)


def test_what_may_be_data_is_not_dropped_silently(tmp_path):
    with pytest.warns(match="F is not used"):
        assert_holds(read(save(tmp_path, X=cell(A, B), Y=Y, F=C)), [A, B])
    with pytest.warns(match="kind is taken as the labels"):
        assert_holds(read(save(tmp_path, X=cell(A, B), kind=Y)), [A, B])


def gapped(filler):
    return [np.where(OBSERVED[:, [v]], view, filler) for v, view in enumerate([A, B])]


INDICATORS = {
    "matrix": OBSERVED,
    "transposed": OBSERVED.T,
    "1 for missing": ~OBSERVED,
    "numbers from 1": cell(*(np.flatnonzero(flags) + 1 for flags in OBSERVED.T)),
    "numbers of the missing": cell(*(np.flatnonzero(~flags) + 1 for flags in OBSERVED.T)),
    "flags per view": cell(*OBSERVED.T),
    "flags per entry": cell(*(~np.isnan(view) for view in gapped(np.nan))),
}


@pytest.mark.parametrize("indicator", INDICATORS)
def test_indicators_become_gaps(tmp_path, indicator):
    first, second = gapped(0)
    for views in {"X": cell(first, second)}, {"a": first, "b": second}:
        assert_holds(read(save(tmp_path, **views, Y=Y, w=INDICATORS[indicator])), gapped(np.nan))


def test_an_indicator_over_real_values_is_never_silent(tmp_path):
    path = save(tmp_path, X=cell(A, B), Y=Y, mask=OBSERVED)
    with pytest.warns(match="--indicator none"):
        assert_holds(read(path), gapped(np.nan))
    assert_holds(read(path, indicator="none"), [A, B])
    path = save(tmp_path, X=cell(A, B), Y=Y, one=OBSERVED, two=OBSERVED[::-1])
    with pytest.raises(InputError, match=r"--indicator one or --indicator two.*--indicator none"):
        read(path)
    assert_holds(read(path, indicator="one"), gapped(np.nan))
    path = save(tmp_path, X=cell(A, B), Y=Y, miss10=OBSERVED, miss30=OBSERVED[::-1])
    with pytest.warns(match="masks of experiments"):
        assert_holds(read(path), [A, B])


def test_a_folder_with_a_file_per_view(tmp_path):
    savemat(tmp_path / "colour.mat", {"X": A.T, "Y": Y})
    savemat(tmp_path / "shape.mat", {"fea": B, "Y": Y})
    assert_holds(data := read(tmp_path), [A, B])
    assert data.view_names == ["colour", "shape"]
    savemat(tmp_path / "colour.mat", {"X": A, "ids": np.arange(N)})
    savemat(tmp_path / "shape.mat", {"X": B, "ids": np.arange(N)[::-1]})
    with pytest.raises(InputError, match=r"colour.ids and shape.ids differ"):
        read(tmp_path)


def test_a_column_that_repeats_the_labels_is_no_feature(tmp_path):
    path = save(tmp_path, X=cell(np.column_stack([A, 7 - Y]), np.eye(3)[Y - 1], B), Y=Y)
    with pytest.warns(match="is a copy of the labels") as caught:
        assert_holds(read(path), [A, B])
    assert len(caught) == 2


def test_a_sample_with_no_view_is_left_out_and_the_others_keep_their_numbers(tmp_path):
    path = save(tmp_path, a=changed(A, 1, np.nan), b=changed(B, 1, np.nan), Y=Y)
    with pytest.warns(match="no value in any view are left out: 1, such as '2'"):
        assert_holds(data := read(path), [np.delete(v, 1, 0) for v in (A, B)], np.delete(Y, 1))
    assert data.ids[:2] == ["1", "3"]


def test_zero_rows_and_codes(tmp_path):
    path = save(tmp_path, X=cell(*gapped(0)), Y=Y)
    with pytest.warns(match="missing where its row is all zeros.*--keep 0"):
        assert_holds(read(path), gapped(np.nan))
    assert_holds(read(path, keep=0), gapped(0))
    assert_holds(read(path, zero_rows_missing=True), gapped(np.nan))
    assert_holds(read(save(tmp_path, X=cell(*gapped(-9)), Y=Y), na_values=-9), gapped(np.nan))


def changed(array, index, value):
    array = array.astype(float)
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": cell(A, B[1:]), "Y": Y}, r"same number of samples.*30 × 4, 29 × 5"),
        ({"X1": A, "X2": B, "X3": C[1:], "Y": Y}, "X3 does not have the 30 samples"),
        ({"a": A, "b": B[1:], "Y": Y}, "b does not have the 30 samples"),
        ({"X": cell(A, B), "Y": Y[1:]}, "29 labels for 30 samples"),
        ({"X": cell(A, B), "Y": changed(Y, 4, np.nan)}, "Y, row 5: the label is missing"),
        ({"X": cell(A, changed(B, (6, 1), np.inf).T)}, r"X\{2\}, row 2, column 7: .* infinite"),
        ({"X": cell(A, B), "ids": changed(np.arange(N), 5, 1)}, "rows 2 and 6: duplicate ID '1'"),
        ({"X": cell(A * 1j, B), "Y": Y}, "30 × 4 complex"),
        ({"folds": cell(OBSERVED, ~OBSERVED)}, "masks and no data"),
        ({}, "Its variables are none"),
    ],
)
def test_faults_are_placed(tmp_path, variables, message):
    with pytest.raises(InputError, match=f"data.mat.*{message}"):
        read(save(tmp_path, **variables))


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


@pytest.mark.parametrize("stray", [b"", b"left over from a longer file"])
def test_matlab_strings_beside_the_views_are_passed_over(tmp_path, stray):
    """An object is a matrix (14) of class 17, with three names and a matrix that refers to it."""
    flags = [element(6, struct.pack("<II", kind, 0)) for kind in (17, 13)]
    reference = flags[1] + element(5, struct.pack("<ii", 1, 1)) + element(1, b"")
    reference = element(14, reference + element(6, bytes(4)))
    names = element(1, b"MCOS") + element(1, b"string")
    objects = [element(14, flags[0] + element(1, n) + names + reference) for n in (b"a", b"b")]
    path = save(tmp_path, X=cell(A, B), Y=Y)
    path.write_bytes(path.read_bytes() + b"".join(objects) + stray)
    with pytest.warns(UserWarning) as caught:
        assert_holds(read(path), [A, B])
    assert len(caught) == 1 + bool(stray) and "an object is not used" in str(caught[-1].message)


def test_stray_bytes_are_skipped_but_a_cut_file_is_refused(tmp_path):
    path = save(tmp_path, X=cell(A, B), Y=Y)
    content = path.read_bytes()
    path.write_bytes(content + b"left over from a longer file")
    with pytest.warns(match="28 stray bytes"):
        assert_holds(read(path), [A, B])
    for damaged in content[:-50], content[:300], b"", b"id,x\n" * 50:
        for path in tmp_path / "bad.mat", tmp_path / "bad.npz":
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged, cut short"):
                read(path)


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    path = save(tmp_path, "npz", X=cell(A, B), Y=Y)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(InputError, match="'X' holds pickled"):
        read(path)


def test_files_past_the_limits_are_refused_unexpanded(tmp_path):
    start, n = time.process_time(), 10**6
    huge = sparse.csc_array(([1.0], ([0], [1])), shape=(n, n))
    for form in "5", "7.3":
        with pytest.raises(InputError, match="too large: 2,000,000,000,000 values"):
            read(save(tmp_path, form, X=cell(huge, huge)))
    with h5py.File(tmp_path / "data.mat", "r+") as file:
        file.create_dataset("dense", (n, n), "f8", chunks=(10, 10))
    with zipfile.ZipFile(tmp_path / "data.npz", "w") as zipped, zipped.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (n, n)}
        np.lib.format.write_array_header_1_0(file, header)
    for name in "data.mat", "data.npz":
        with pytest.raises(InputError, match="too large"):
            read(tmp_path / name)
    with pytest.raises(InputError, match="101 views"):
        read(save(tmp_path, X=cell(*[A] * 101), Y=Y))
    assert time.process_time() - start < 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variable": "X"}, "Did you mean 'variables'"),
        ({"variables": "x"}, "Choose from: X, Y"),
        ({"labels": "X"}, "one class per sample"),
        ({"indicator": "w"}, "Unknown indicator"),
        ({"samples_in": "cols"}, "Did you mean 'columns'"),
        ({"categorical": "q1"}, "--categorical does not apply"),
        ({"views": "view3"}, "Choose from: view1, view2"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        imcbench.load(save(tmp_path, X=cell(A, B), Y=Y), **options)


DATA = MultiViewData([A, B])


@pytest.mark.parametrize("name", ["matrix", "transposed", "numbers from 1", "flags per entry"])
def test_masks_come_alone_or_in_folds(tmp_path, name):
    for value, n_folds in (INDICATORS[name], 1), (cell(*[INDICATORS[name]] * 2), 2):
        folds = read_masks(save(tmp_path, folds=value, Y=Y), DATA)
        assert len(folds) == n_folds
        for hidden, observed in zip(folds[-1], OBSERVED.T, strict=True):
            assert hidden.dtype == bool and (~observed == hidden.T).all()


def test_masks_must_be_chosen_and_fit(tmp_path):
    path = save(tmp_path, "npz", miss10=OBSERVED, miss20=np.stack([OBSERVED, ~OBSERVED] * 2))
    with pytest.raises(InputError, match=r"miss10, miss20.*--mask-variable"):
        read_masks(path, DATA)
    assert [fold[0][0] for fold in read_masks(path, DATA, "miss20")] == [True, False] * 2
    with pytest.raises(InputError, match=r"no masks for 30 samples and 3 views.*30 × 2"):
        read_masks(path, MultiViewData([A, B, C]))


def test_published_masks(shared):
    def observed(folds):
        return len(folds), [int((~hidden).sum()) for hidden in folds[0]]

    folder = shared / "layouts"
    data = read(folder / "wen_3sources3vbigRnSp.mat")
    folds = read_masks(folder / "wen_3sources3vbigRnSp_percentDel_0.3.mat", data)
    assert observed(folds) == (10, [119, 119, 119])
    path = folder / "cbg_NGs_Per0.5.mat"
    assert observed(read_masks(path, read(path), "index")) == (1, [374, 372, 378])
    path = folder / "awsr_BBCSport4.mat"
    assert len(read_masks(path, read(path), "miss30")) == 10


def test_text_of_three_dimensions_does_not_spoil_a_file(tmp_path):
    save_73(path := tmp_path / "a.mat", {"X": np.eye(3)})
    with h5py.File(path, "r+") as file:  # cat(3, ['ab'; 'cd'], ['ef'; 'gh']) in MATLAB
        codes = np.frombuffer(b"acbdegfh", "u1").astype("u2").reshape(2, 2, 2)
        file.create_dataset("words", data=codes).attrs["MATLAB_class"] = np.bytes_("char")
    assert sorted(read_variables(path)["words"]) == ["ab", "cd", "ef", "gh"]
