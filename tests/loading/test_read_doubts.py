"""A doubt ends in the right result with a notice, or in an error that names each reading."""

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench import InputError
from imcbench.errors import Notice
from imcbench.loading.readers import read

pytestmark = pytest.mark.filterwarnings("error")

nan = np.nan
N = 24
IDS = [f"K{number:02}" for number in range(N)]
X = np.random.default_rng(0).normal(size=(N, 14)).round(3)
CLASSES = np.arange(N) % 3
WORDS = [colour + part for colour in ("red", "blue") for part in ("ness", *"bcdefg")]
SYMBOLS = ["TP53", "NAT2", "ZNF43", "SLC2A1", "MALAT1", "KRT5", "XIST", "OAZ1", "DCN", "LUM"]
SYMBOLS += ["GNAS", "FTL", "FTH1", "B2M"]


@pytest.fixture
def folder(tmp_path):
    def write(**tables):
        for name, table in tables.items():
            text = table if isinstance(table, str) else table.to_csv()
            (tmp_path / f"{name}.csv").write_text(text)
        return tmp_path

    return write


def frame(values=X, ids=IDS, names=None, corner="id"):
    names = names or [f"f{column}" for column in range(np.shape(values)[1])]
    return pd.DataFrame(values, pd.Index(ids, name=corner), names)


def turned(names, ids=IDS, corner=""):
    return frame(X.T, names, ids, corner)


def told(message, *args, **options):
    with pytest.warns(Notice) as caught:
        data = read(*args, **options)
    assert any(message in str(notice.message) for notice in caught), [n.message for n in caught]
    return data


@pytest.mark.parametrize(
    ("names", "ids", "corner"),
    [
        (WORDS, IDS, "gene_name"),
        (WORDS, IDS, "Metabolite"),
        (SYMBOLS, IDS, ""),
        ([f"ENSG{n:011}.2" for n in range(14)], IDS, "id"),
        ([f"Q9Y2{n:02}" for n in range(14)], IDS, ""),
        ([f"PC({n + 30}:1)" for n in range(14)], IDS, "name"),
        ([f"d__Bacteria;g__{word}" for word in WORDS], IDS, ""),
        (WORDS, [f"TCGA-AB-{n:04}" for n in range(N)], ""),
        (SYMBOLS, [f"TCGA-AB-{n:04}" for n in range(N)], "sample"),
        (WORDS, [str(1001 + n**2) for n in range(N)], "gene"),
        ([f"LOC{n + 10**5}" for n in range(14)], IDS, ""),
        ([f"M{n + 100}T45" for n in range(14)], IDS, ""),
        ([str(7000 + n**2) for n in range(14)], [f"WT_rep{n}" for n in range(N)], ""),
        ([f"g{n}" for n in range(14)], [f"S{n}" for n in range(N)], ""),
        (WORDS, [f"S{n}" for n in range(N)], "Compound"),
        ([f"K{n**2:05}" for n in range(14)], IDS, "KO"),
        ([f"K{n**2:05}" for n in range(14)], [f"S{n}" for n in range(N)], ""),
        ([f"ko{n:05}" for n in range(14)], IDS, ""),
    ],
)
def test_names_show_that_the_samples_are_the_columns(folder, names, ids, corner):
    path = folder(a=turned(names, ids, corner))
    data = told("the samples are the columns", path)
    assert (data.ids, data.feature_names, data.views[0].tolist()) == (ids, [names], X.tolist())
    assert read(path, samples_in="rows", id_column=corner).ids == names


@pytest.mark.parametrize(
    ("ids", "names", "corner"),
    [
        ([f"P{n:05}" for n in range(N)], WORDS, ""),
        ([f"{line}{n}" for n in range(8) for line in ("HCC", "MCF", "A5")], WORDS, ""),
        (IDS, SYMBOLS, ""),
        (IDS, WORDS, "Compound"),
        (IDS, [f"s{n}" for n in range(14)], ""),
        (IDS, [f"sample_{n}" for n in range(14)], "patient"),
    ],
)
def test_a_table_with_samples_in_rows_needs_no_option(folder, ids, names, corner):
    assert read(folder(a=frame(X, ids, names, corner))).ids == ids


def test_the_other_tables_show_the_direction(folder):
    other = [word.upper()[::-1] for word in WORDS]
    path = folder(a=turned(WORDS), b=turned(other).iloc[:, 3:])
    for options in {}, {"views": "a"}:
        assert told("samples of another table", path, **options).ids == IDS
    data = told("samples of another table", folder(b=frame(-X, corner="")))
    assert (data.ids, data.views[0].tolist()) == (IDS, (-data.views[1]).tolist())
    assert read(path, samples_in="columns").view_dims == [14, 14]


@pytest.mark.parametrize(
    "tables",
    [
        {"a": turned(SYMBOLS, corner="sample")},
        {"a": turned(WORDS), "b": turned(WORDS)},
        {"a": turned(SYMBOLS), "b": frame(X[:14], SYMBOLS, corner="patient", names=SYMBOLS[::-1])},
    ],
)
def test_evidence_that_conflicts_is_an_error(folder, tables):
    with pytest.raises(InputError, match="--samples-in rows or --samples-in columns"):
        read(folder(**tables))


def test_two_sets_of_samples_with_the_same_features_are_not_turned(folder):
    path = folder(a=frame(X[:12], IDS[:12], WORDS), b=frame(X[12:], IDS[12:], WORDS))
    with pytest.raises(InputError, match="shares no ID"):
        read(path)


def test_annotations_are_no_samples(folder):
    table = turned(SYMBOLS, corner="gene")
    table.insert(0, "about", [f"kinase, type {n}" for n in range(14)])
    table.insert(0, "hits", np.arange(14) % 5)
    path = folder(a=table.assign(Length=100, padj=0.1, biotype="coding"))
    data = told("annotation: 'hits', 'about', 'Length', 'padj', 'biotype'", path)
    assert (data.ids, data.views[0].tolist()) == (IDS, X.tolist())
    assert told("annotation", path, keep="Length", drop="K00").ids == [*IDS[1:], "Length"]


def test_a_column_unlike_the_samples_in_name_and_values_is_an_annotation(folder):
    ids = ["Control", *IDS[1:]]
    table = frame(X.T + 25, SYMBOLS, ids, "").assign(pI=6 + X[0], KO=2)
    data = told("annotation: 'pI', 'KO'", folder(a=table))
    assert (data.ids, data.views[0].tolist()) == (ids, (X + 25).tolist())


def test_a_first_row_of_labels_shows_the_direction(folder):
    table = frame([CLASSES, *X.T], ["Label", *WORDS], IDS, "Sample")
    data = told("holds the labels", folder(a=table))
    assert (data.views[0].tolist(), data.labels.tolist()) == (X.tolist(), CLASSES.tolist())


def test_facts_about_the_samples_are_not_among_many_features(folder):
    genes = frame(np.hstack([X, -X]), names=[f"ENSG{n:011}" for n in range(28)])
    table = genes.assign(age=40 + CLASSES, Batch=CLASSES % 2, OS_MONTHS=abs(X[:, 0]))
    for saved in table, table.T:
        data = told("'age', 'Batch', 'OS_MONTHS' is a fact", path := folder(a=saved))
        assert data.views[0].tolist() == genes.to_numpy().tolist()
    assert told("fact", path, keep="age").view_dims == [29]
    assert read(folder(a=table), views="a").view_dims == [31]


@pytest.mark.parametrize("places", [{"chr": "chr1", "start": 5}, {"mz": X[0] + 99, "rt": 2.5}])
def test_columns_that_place_the_rows_show_the_direction(folder, places):
    table = turned(WORDS).assign(**places)[[*places, *IDS]]
    data = told("place each row", folder(a=table.to_csv(index=False)))
    assert (data.ids, data.views[0].tolist()) == (IDS, X.tolist())


def test_two_quantities_of_one_sample_need_an_option(folder):
    table = turned(SYMBOLS)
    path = folder(a=table.add_suffix("_count").join(-table.add_suffix("_TPM")))
    with pytest.warns(Notice), pytest.raises(InputError, match=r"--drop '\*TPM\*'"):
        read(path)
    assert told("columns", path, drop="*TPM*").views[0].tolist() == X.tolist()


def test_comments_and_more_headers_are_skipped(folder):
    header, *rows = frame().to_csv().splitlines()
    units = "," + ",".join(["mg/l"] * 14)
    lines = ["# by us, today", header, units, *rows[:9], "#" + rows[0], header, *rows[9:], "# end"]
    data = told("is skipped", folder(a="\n".join(lines)))
    assert (data.ids, data.views[0].tolist()) == (IDS, X.tolist())


def test_a_hash_may_start_the_header_or_every_id(folder):
    assert read(folder(a="# made today\n" + frame(corner="#SampleID").to_csv())).ids == IDS
    ids = [f"#{number}" for number in range(N)]
    assert read(folder(a=frame(ids=ids))).ids == ids


def test_a_second_header_may_hold_the_labels(folder):
    header, rest = turned(SYMBOLS).to_csv().split("\n", 1)
    path = folder(a=f"{header}\nGroup,{','.join('abc' * 8)}\n{rest}")
    assert told("columns", path).views[0].tolist() == X.tolist()
    assert told("columns", path, labels="Group").labels.tolist() == list("abc" * 8)


def test_a_closing_total_is_left_out_only_if_it_adds_up(folder):
    text = frame().to_csv() + frame([X.sum(0), X.mean(0).round(1)], ["Total", "Mean"]).to_csv(
        header=False
    )
    assert told("Total,Mean sums up", folder(a=text + "\nSource: the clinic's files\n")).ids == IDS
    path = folder(a=frame(ids=[*IDS[1:], "Sum"]))
    with pytest.raises(InputError, match=r"--drop 'Sum'.*--keep 'Sum'"):
        read(path)
    assert (read(path, drop="Sum").n_samples, read(path, keep="Sum").n_samples) == (N - 1, N)


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("X{}A", "{}A", "{}A"),
        ("T-{}-A", "T.{}.A", "T-{}-A"),
        ("X{}.A", "{}-A", "{}-A"),
        ("AC{}-1", "AC{}", "AC{}-1"),
        ("AC{}", "AC{}-1", "AC{}"),
        ("T-{}-01A", "t.{}", None),
        ("P{}_rna", "P{}_tag", None),
        ("P{}", "/runs/P{}.sorted.bam", None),
        ("P{}", r"D:\raw\P{}.raw", None),
    ],
)
def test_ids_that_match_one_to_one_are_joined(folder, first, second, joined):
    a, b = ([form.format(number) for number in range(N)] for form in (first, second))
    data = told("are joined", path := folder(a=frame(X[:-2], a[:-2]), b=frame(X[2:], b[2:])))
    assert data.n_samples == N and data.views[0][2:-2].tolist() == data.views[1][2:-2].tolist()
    assert joined is None or data.ids == [joined.format(number) for number in range(N)]
    with pytest.raises(InputError, match="shares no ID"):
        read(path, keep="ids")


def test_ids_that_match_two_are_refused_and_those_of_other_samples_stay_apart(folder):
    with pytest.raises(InputError, match=r"'P1' could be 'P1-01' or 'P1-11'"):
        read(folder(a="id,x\nP1,1\nP2,2\n", b="id,y\nP1-01,1\nP1-11,2\nP2-01,3\n"))
    assert read(folder(a="id,x\nP1,1\nP1_2,2\n", b="id,y\nP1_2,1\nP1_3,2\n")).n_samples == 3
    assert read(folder(a="id,x\nQ,1\nCD4+,2\n", b="id,y\nQ,1\nCD4-,2\n")).n_samples == 3


@pytest.mark.parametrize(("one", "other"), [("P7", "P07"), ("P 7", "P7"), ("P7-01A", "P7-01B")])
def test_ids_that_may_be_one_patient_are_refused(folder, one, other):
    path = folder(a=frame(ids=[one, *IDS[1:]]), b=frame(-X, [other, *IDS[1:]]))
    with pytest.raises(InputError, match=f"{other!r} is {one!r}.*--keep ids"):
        read(path)
    assert read(path, keep="ids").n_samples == N + 1


def test_a_column_that_r_has_renamed_as_a_second_is_refused(folder):
    path = folder(a=turned(WORDS, [*IDS[:-1], "K00.1"]))
    with pytest.raises(InputError, match=r"--drop 'K00\.1', or --keep ids"):
        read(path, samples_in="columns")
    assert read(path, samples_in="columns", drop="K00.1").ids == IDS[:-1]


def test_the_advised_pattern_joins_the_aliquots_of_one_sample(folder):
    a, b = ([f"TCGA-AB-{n:04}-01A-{end}{n % 7}" for n in range(N)] for end in ("11R", "21D"))
    with pytest.raises(InputError, match="--id-pattern") as error:
        read(path := folder(a=frame(ids=a), b=frame(ids=b)))
    assert read(path, id_pattern=str(error.value).split("'")[-2]).n_samples == N


@pytest.mark.parametrize("word", ["[Not Available]", "[not applicable]", "'--", "?", "Unknown"])
def test_words_for_a_gap(folder, word):
    np.testing.assert_equal(
        read(folder(a=f"id,x,y\na,1,{word}\nb,2,3\n")).views, [[[1, nan], [2, 3]]]
    )


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (X, -999),
        (X, -(2**31)),
        (X, 9999),
        (1000 * abs(X), -99),
        (X.round() + 5, 99),
        (X + 25, 0),
        (X + 50, -1),
        (np.arange(N * 14).reshape(N, 14) % 5 + 1, -1),
        (X.round() + 5, -98),
        (X, 8888),
        (X, -999.99),
        (X + np.linspace(8, 28, 14), 0),
    ],
)
def test_a_code_far_outside_the_other_values_is_a_gap(folder, values, code):
    is_gap = np.eye(N, 14, dtype=bool)
    path = folder(a=frame(np.where(is_gap, code, values)))
    data = told(f"--keep {code} reads it", path)
    np.testing.assert_equal(data.views[0], np.where(is_gap, nan, values))
    assert data.gap_codes == {"a": [code]}
    assert (read(path, keep=code).views[0][is_gap] == code).all()


def test_true_zeros_and_counts_are_data(folder):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(0.3, 3, (N, 200)))
    views = {
        "logged": np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True)),
        "shallow": np.log2(1 + 5 * rng.poisson(rng.gamma(0.5, 40, 200), (N, 200))),
        "mutations": (rng.random((N, 20)) < 0.05).astype(int),
        "fractions": (rng.random((N, 20)) < 0.5) * rng.uniform(0.3, 0.5, (N, 20)),
        "reads": np.column_stack([np.eye(N, 1) * 999, rng.poisson(1000, (N, 9))]),
        "signs": np.sign(X).astype(int),
        "changes": rng.integers(-1, 2, (N, 30)) * (rng.random((N, 30)) < 0.3),
        "losses": np.column_stack([np.eye(N, 1) * -99, 100 * X]),
    }
    views["losses"][1:, 0] = 100 * X[1:, 0]
    data = read(folder(**{name: frame(view) for name, view in views.items()}))
    for name, view in zip(data.view_names, data.views, strict=True):
        np.testing.assert_array_equal(view, views[name])


def test_rows_of_zeros_among_measurements_are_missing_views(folder):
    absent = (np.arange(N) < 5)[:, None]
    for values in X, (50 * abs(X)).round():
        data = told("all zeros", folder(a=frame(), b=frame(np.where(absent, 0, values))))
        np.testing.assert_equal(data.views[1], np.where(absent, nan, values))
    with pytest.raises(InputError, match=r"--zero-rows-missing .* --keep 0"):
        read(folder(b=frame(np.where(absent, 0, abs(X[:, :2])))))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("clinical", frame(X[:, :2])),
        ("Sample_Info", frame(X[:, :2])),
        ("more", frame(abs(X[:, :2]), names=["OS_MONTHS", "age"])),
        ("later", frame(abs(X[:, :2]), names=["time", "event"])),
        ("seen", frame(np.ones((N, 2), int), names=["a", "b"])),
        ("mask", frame(np.ones((N, 2), int))),
        ("availability", frame(np.ones((N, 2), int))),
        ("xena", frame(abs(X[:, :2]), names=["OS", "PFS"])),
    ],
)
def test_outcomes_and_masks_are_views_only_if_they_are_named(folder, name, table):
    path = folder(a=frame(), b=frame(-X), **{name: table})
    data = told(f"is left out; --views 'a,b,{name}' uses it", path)
    assert data.view_names == ["a", "b"] and name in data.notes[-1]
    assert read(path, views=f"a,b,{name}").view_dims == [14, 14, 2]
    assert read(path / f"{name}.csv").view_dims == [2]


def test_a_mask_of_entries_and_outcomes_in_rows_are_no_views(folder):
    outcomes = frame(abs(X[:, :2]), names=["OS_MONTHS", "x"]).T
    data = told("left out", folder(a=frame(), a_mask=frame(1 * (X > 0)), more=outcomes))
    assert data.view_names == ["a"]


def test_one_column_of_a_few_whole_numbers_needs_an_option(folder):
    path = folder(a=frame(), types=frame(CLASSES[:, None] % 2))
    with pytest.raises(InputError, match=r"--labels 'types'.*--labels none"):
        read(path)
    assert read(path, labels="types").view_dims == [14]
    assert read(path, labels="none").view_dims == [14, 1]


@pytest.mark.parametrize(("name", "index"), [("Unnamed: 0", range(0, 48, 2)), ("nr", range(1, 25))])
def test_a_saved_row_index_is_no_feature(folder, name, index):
    table = frame()
    table.insert(0, name, index)
    assert told("a saved row index", path := folder(a=table)).views[0].tolist() == X.tolist()
    assert read(path, keep=name).view_dims == [15]


def test_a_row_counter_may_come_last(folder):
    assert told("a saved row index", folder(a=frame().assign(row=range(N)))).view_dims == [14]


def test_tables_in_a_subfolder_are_not_dropped_in_silence(folder, tmp_path):
    (tmp_path / "more").mkdir()
    frame().to_csv(tmp_path / "more/b.csv")
    assert told("as subfolders: 'more'", folder(a=frame())).view_names == ["a"]


COPIES = {
    "its name": {"kind": CLASSES},
    "its name, with mistakes": {"kind": np.roll(CLASSES, 1) * (np.arange(N) > 2)},
    "other numbers": {"z": 10 - 2.5 * CLASSES},
    "words": {"z": np.array(["ill", "well", "new"])[CLASSES]},
    "with gaps": {"z": np.where(np.arange(N) < 4, nan, CLASSES)},
    "one-hot": {f"is{k}": (k == CLASSES).astype(int) for k in range(3)},
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize(
    ("table", "labels"),
    [("labels", ""), ("truths", "truths"), ("clinical", "clinical:kind"), ("clinical", "kind")],
)
def test_a_copy_of_the_labels_is_never_a_feature(folder, copy, table, labels):
    if labels == "kind" and copy.endswith("mistakes"):
        return  # the option then names the view's own column
    classes = frame(CLASSES[:, None], names=["kind"])
    path = folder(a=frame().assign(**COPIES[copy]), **{table: classes})
    data = told("left out", path, labels=labels)
    assert ([view.tolist() for view in data.views], data.n_classes) == ([X.tolist()], 3)


def test_a_copy_of_the_labels_is_never_a_view(folder):
    path = folder(a=frame().assign(label=CLASSES, kind=CLASSES % 2), b=frame(CLASSES[:, None]))
    assert told("copy", path, labels="label").view_names == ["a"]
    assert read(path / "a.csv", labels="kind").view_dims == [14]


def test_a_refused_column_of_classes_is_offered_as_the_labels(folder):
    with pytest.raises(InputError, match="--labels 'kind'"):
        read(folder(a=frame().assign(kind=np.array(list("xyz"))[CLASSES])))


def test_samples_without_a_view_are_left_out_and_counted(folder):
    path = folder(
        a=frame().mask(frame().index.isin(IDS[:2])[:, None] & (X == X)).iloc[1:],
        labels=frame(CLASSES[:, None]),
    )
    data = told("are left out: 2", path)
    assert (data.ids, data.labels.tolist()) == (IDS[2:], CLASSES[2:].tolist())


def test_files_of_no_known_layout_may_be_a_sample_each(folder):
    def files(names):
        return {
            i: frame(x[:, None], names).to_csv(header=False) for i, x in zip(IDS, X, strict=True)
        }

    data = told("each file is a sample", folder(**files(SYMBOLS)))
    assert (data.ids, data.views[0].tolist()) == (IDS, X.tolist())
    with pytest.raises(InputError, match="--samples-in columns if each is a sample"):
        read(path := folder(**files(WORDS)))
    assert told("each file", path, samples_in="columns").views[0].tolist() == X.tolist()
    assert len(read(path, samples_in="rows").views) == N


def test_a_model_reads_one_new_sample_as_it_read_its_own(folder, tmp_path):
    values = 25 + X + 4 * np.eye(3, 14)[CLASSES] * 3
    values[5, :11] = values[::2, 13] = 0
    a, b = frame(values.T, WORDS, IDS, ""), frame(values.T, [w[::-1] for w in WORDS], IDS, "")
    with pytest.warns(Notice):
        result = imcbench.cluster(folder(a=a, b=b), 3, method="mean-kmeans", subsamples=0)
    (tmp_path / "new").mkdir()
    a[["K05"]].to_csv(tmp_path / "new/a.csv")
    new = result.model.reader.read(tmp_path / "new")
    assert new.ids == ["K05"]
    np.testing.assert_array_equal(new.views[0][0], result.data.views[0][5])
    assert np.isnan(new.views[0]).sum() == 11


@pytest.mark.parametrize("save", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize(
    ("name", "place", "values"),
    [("Total", 14, X.sum(1)), ("row_mean", 0, X.mean(1)), ("Sum score", 14, X[:, 4:].sum(1))],
)
def test_a_column_that_sums_up_its_neighbours_is_no_feature(folder, name, place, values, save):
    table = frame()
    table.insert(place, name, values.round(3))
    path = folder(a=table.to_csv(**save))
    assert told("a summary of other columns", path).views[0].tolist() == X.tolist()
    assert read(path, keep=name).view_dims == [15]


def test_a_total_that_was_measured_is_a_feature(folder):
    names = [*WORDS[:-1], "total cholesterol"]
    assert read(folder(a=frame(names=names))).feature_names == [names]


@pytest.mark.parametrize("code", [-9, 99, -1000])
def test_a_repeated_code_among_standardised_values_is_a_gap(folder, code):
    values, expected = X.copy(), X.copy()
    values[[1, 5, 9], [0, 0, 3]], expected[[1, 5, 9], [0, 0, 3]] = code, nan
    data = told("is read as a gap (3 in all)", folder(a=frame(values)))
    np.testing.assert_array_equal(data.views[0], expected)


def test_a_whole_number_at_the_end_of_a_scale_is_data(folder):
    values = np.vstack([np.full((3, 14), -9), 2.5 * X[3:].clip(-3)]).round(2)
    assert read(folder(a=frame(values))).views[0].tolist() == values.tolist()


@pytest.mark.parametrize("corner", ["", "ID"])
def test_entrez_numbers_show_that_the_rows_are_genes_and_a_count_does_not(folder, corner):
    rng = np.random.default_rng(0)
    numbers = {*rng.choice(150_000, 9000).tolist(), 29974, 144568, 53947, 51146, 65985, 79719}
    values = rng.normal(size=(len(numbers), 4)).round(2)
    genes = frame(values, sorted(numbers), WORDS[:4], corner)
    data = told("numbered like human genes", folder(a=genes))
    assert (data.ids, data.views[0].T.tolist()) == (WORDS[:4], values.tolist())
    counted = frame(np.ones((66_000, 2)), range(66_000), WORDS[:2], "ID")
    assert read(folder(a=counted)).n_samples == 66_000
