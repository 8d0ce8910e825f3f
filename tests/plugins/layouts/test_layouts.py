"""Writes a matrix as each program does, and reads it back."""

import gzip
import io
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

import imcbench
from imcbench import InputError, Layout
from imcbench.cli import main
from imcbench.loading.readers import views
from imcbench.loading.readers.tables import rows as reading_rows
from imcbench.plugin import registry

pytestmark = pytest.mark.filterwarnings("ignore::imcbench.errors.Notice")


def lines(*rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def table(header, before, x, ids, after=(), **layout):
    """A row per feature, with its name and the cells `before` and `after` its values."""
    rows = [[f"n{f}", *before, *column, *after] for f, column in enumerate(x.T)]
    return lines([*header, *ids], *rows, **layout)


def titled(patterns, ids):
    return [pattern.format(name) for pattern in patterns for name in ids]


COUNTS_HEADER = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
PLACE = ["1;1", "5;9", "7;20", "+;+", 14]
COMMAND = '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "a,b.gtf"\n'
SUMS = [["__no_feature"], ["__ambiguous"], ["__alignment_not_unique"]]
STAR_SUMS = [[f"N_{name}", 900, 900, 900] for name in ("unmapped", "multimapping", "noFeature")]
CLADE = "k__Bacteria|p__Firmicutes|g__Blautia"


def per_sample(name, write):
    return lambda x, ids: {name.format(i): write(row) for i, row in zip(ids, x, strict=True)}


def named(row, *cells):
    return [[f"n{f}", *(value if c is None else c for c in cells)] for f, value in enumerate(row)]


def maxquant(x, ids):
    quantities = titled(["Peptides {}", "Intensity {}", "LFQ intensity {}"], ids)
    header = ["Protein IDs", "Majority protein IDs", "Score", "Intensity"]
    text = table(
        header, ["P1;P2", 3.5, 9], np.vstack([x % 3, x + 1, x]), [*quantities, "Reverse"], [""]
    )
    others = [
        ["REV__P1", "", 1, 1, *[5] * len(quantities), ""],
        ["P9", "", 1, 1, *[5] * len(quantities), "+"],
    ]
    return {"proteinGroups.txt": text + lines(*others), "summary.txt": "Raw file\tMS\nTotal\n"}


def fragpipe(x, ids):
    patterns = ["{} Spectral Count", "{} Unique Intensity", "{} Intensity", "{} MaxLFQ Intensity"]
    header, values = ["Protein", "Protein ID", "Protein Length"], np.vstack([x, x + 1, x + 2, x])
    return {"combined_protein.tsv": table(header, ["Q1", 99], values, titled(patterns, ids))}


def firehose(x, ids):
    units = ["raw_count", "scaled_estimate", "transcript_id"]
    rows = [
        [f"n{f}", *(c for v in column for c in (v, 1e-6, "uc0.1"))] for f, column in enumerate(x.T)
    ]
    header = ["Hybridization REF", *np.repeat(ids, 3)]
    return {"rsem.data.txt": lines(header, ["gene_id", *units * len(ids)], *rows)}


def gct_13(x, ids):
    header, *rows = table(["id", "about", "n"], ["a, b", 7], x, ids).splitlines(keepends=True)
    facts = [["age", "na", "na", *range(len(ids))], ["sex", "na", "na", *"f" * len(ids)]]
    return {"a.gct": lines(["#1.3"], [*x.T.shape, 2, 2]) + header + lines(*facts) + "".join(rows)}


def geo(x, ids):
    above = lines(["!Series_title", '"A, b"'], [], *[["!Sample_x", *['"a"'] * len(ids)]] * 120)
    body = table(['"ID_REF"'], [], x, [f'"{name}"' for name in ids])
    begin, end = "!series_matrix_table_begin\n", "!series_matrix_table_end\n"
    return {"GSE1_series_matrix.txt": above + begin + body + end}


def metaphlan_profile(row):
    header = ["#clade_name", "NCBI_tax_id", "relative_abundance", "additional_species"]
    species = [[f"{CLADE}|s__n{f}", "2|9", value] for f, value in enumerate(row) if value]
    return lines(
        ["#mpa_v30"], ["#SampleID", "Metaphlan_Analysis"], header, [CLADE, 2, 100, ""], *species
    )


def metaphlan_merged(x, ids):
    rows = [[f"{CLADE}|s__n{f}{end}", *c] for f, c in enumerate(x.T) for end in ("", "|t__SGB1")]
    return {"merged.txt": lines(["#mpa_vJan21"], ["clade_name", *ids], [CLADE, *x.sum(1)], *rows)}


def mothur(x, ids):
    rows = [[0.03, name, len(row), *row, ""] for name, row in zip(ids, x, strict=True)]
    header = ["label", "Group", "numOtus", *(f"n{f}" for f in range(x.shape[1])), ""]
    return {"final.shared": lines(header, *rows)}


DIA = ["Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "N.Sequences"]
# By layout and form: what makes the files, from a matrix and the samples' IDs.
WRITERS = {
    "featurecounts": lambda x, ids: {"a.txt": COMMAND + table(COUNTS_HEADER, PLACE, x, ids)},
    "featurecounts files": per_sample(
        "{}.featureCounts.txt",
        lambda row: COMMAND + lines([*COUNTS_HEADER, "out.bam"], *named(row, *PLACE, None)),
    ),
    "htseq-count": per_sample(
        "{}.counts", lambda r: lines(*named(r, None), *([*s, 7] for s in SUMS))
    ),
    "htseq-count with symbols": per_sample(
        "{}_htseq.txt", lambda r: lines(*named(r, "ABC", None), *([*s, "", 7] for s in SUMS))
    ),
    "star": per_sample(
        "{}_ReadsPerGene.out.tab", lambda r: lines(*STAR_SUMS, *named(r, None, 1, 2))
    ),
    "star with junctions": lambda x, ids: {
        **WRITERS["star"](x, ids),
        "GSM1_SJ.out.tab": lines(*[["chr1", 3, 9, 1, 1, 0, 4, 0, 30]] * 2),
    },
    "star in folders": per_sample(
        "{}/ReadsPerGene.out.tab", lambda r: lines(*STAR_SUMS, *named(r, None, 1, 2))
    ),
    "transcript-quantities": per_sample(
        "{}/quant.sf",
        lambda r: lines(
            ["Name", "Length", "EffectiveLength", "TPM", "NumReads"], *named(r, 9, 8, 1.5, None)
        ),
    ),
    "transcript-quantities of genes": lambda x, ids: {
        **{
            k.replace(".sf", ".genes.sf"): v
            for k, v in WRITERS["transcript-quantities"](x, ids).items()
        },
        **WRITERS["transcript-quantities"](x + 1, ids),
    },
    "gct": lambda x, ids: {
        "a.gct": lines(["#1.2"], x.T.shape) + table(["Name", "Description"], [7157], x, ids)
    },
    "gct 1.3": gct_13,
    "geo-series-matrix": geo,
    "cbioportal-matrix": lambda x, ids: {
        "data_cna.txt": table(["Hugo_Symbol", "Entrez_Gene_Id"], [7157], x, ids),
        "data_log2_cna.txt": table(["Hugo_Symbol"], [], x / 2, ids),
        "data_cna_zscores_ref_all_samples.txt": table(["Hugo_Symbol"], [], x - 1, ids),
        "cancer_type.txt": "brca\tBreast\tHotPink\tBreast\n",
        "data_mutsig.txt": "rank\tgene\tq\n1\tTP53\t0.1\n",
        "meta_cna.txt": "datatype: DISCRETE\nprofile_name: Putative, from GISTIC\n",
        "data_mutations.txt": "#version 2.4\nHugo_Symbol\tCenter\tTumor_Sample_Barcode\nA\tb\tc\n",
        "patients.txt": "#Patient\tAge\n#STRING\tNUMBER\n#1\t1\nPATIENT_ID\tAGE\nP\t5\n",
    },
    "firehose": firehose,
    "firehose GISTIC": lambda x, ids: {
        "all_data_by_genes.txt": table(["Gene Symbol", "Locus ID", "Cytoband"], [5, "1p36"], x, ids)
    },
    "maxquant": maxquant,
    "maxquant SILAC": lambda x, ids: {
        "proteinGroups.txt": table(
            *(
                ["Protein IDs", "Majority protein IDs", "Intensity L"],
                ["P1", 9],
                np.vstack([x + 1, x]),
            ),
            titled(["Intensity H {}", "Ratio H/L normalized {}"], ids),
        )
    },
    "fragpipe": fragpipe,
    "fragpipe-tmt sites": lambda x, ids: {
        f"{quantity}_single-site_MD.tsv": table(
            ["Index", "Spectrum Number", "Mapped Genes", "ReferenceIntensity"],
            *([300, "", 400], values, [*ids, "RefInt_1"], [500]),
        )
        for quantity, values in [("abundance", x), ("ratio", x / 400)]
    },
    "fragpipe-tmt": lambda x, ids: {
        "ratio_gene_MD.tsv": table(["Index", "NumberPSM", "ReferenceIntensity"], [3, 21.5], x, ids)
    },
    "dia-nn": lambda x, ids: {
        "report.pg_matrix.tsv": table(DIA, ["P1", "A_HUMAN", "A", 4], x, ids),
        "report.gg_matrix.tsv": table(["Genes"], [], x, ids),
    },
    "dia-nn genes": lambda x, ids: {"gg.tsv": table(["Genes", "N.Sequences"], [400], x, ids)},
    "mzmine": lambda x, ids: {
        "quant.csv": table(
            ["row ID", "row m/z", "row retention time"],
            [1.5, 2],
            x,
            [*ids, ""],
            [""],
            separator=",",
        )
    },
    "mzmine modular": lambda x, ids: {
        "full.csv": table(
            *(["id", "mz", "area"], [1.5, 2], np.vstack([x + 1, x])),
            titled(["datafile:{}:height", "datafile:{}:area"], ids),
            separator=",",
        )
    },
    "biom": lambda x, ids: {
        "table.tsv": "# Constructed from biom file\n"
        + table(["#OTU ID"], [], x * 1.0, [*ids, "taxonomy"], ["k__Bacteria; p__"]),
        "taxonomy.tsv": "Feature ID\tTaxon\tConfidence\nn0\tk__Bacteria\t0.9\n",
        "samples.tsv": "sample-id\tsite\n#q2:types\tcategorical\nGSM1\tgut\n",
    },
    "mothur": mothur,
    "metaphlan": metaphlan_merged,
    "metaphlan 2": lambda x, ids: {
        "merged.txt": metaphlan_merged(x, ids)["merged.txt"].replace(
            "#mpa_vJan21\nclade_name", "ID"
        )
    },
    "metaphlan profiles": per_sample("{}_profile.txt", metaphlan_profile),
}


def save(folder, files, end="\n", is_packed=False):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        content = text.replace("\n", end).encode()
        if is_packed and len({Path(other).suffix for other in files}) == len(files):
            name, content = f"{name}.gz", gzip.compress(content)
        (folder / name).write_bytes(content)
    return folder


def counts(seed, n_samples=5, n_features=6):
    x = np.random.default_rng(seed).integers(100, 900, (n_samples, n_features))
    x[-1, 1] = 0
    return x, [f"GSM{number + 1}" for number in range(n_samples)]


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(2, 7), st.integers(3, 130)),
    end=st.sampled_from(["\n", "\r\n"]),
    is_packed=st.booleans(),
)
def test_a_matrix_comes_back_exactly(tmp_path_factory, form, seed, shape, end, is_packed):
    (x, ids), layout = counts(seed, *shape), registry.find(Layout, form.split()[0])
    folder = save(tmp_path_factory.mktemp("data"), WRITERS[form](x, ids), end, is_packed)
    for size in 200, 100_000:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reading_rows, "_BLOCK_CHARACTERS", size)
            data = imcbench.load(folder)
        [view], [names] = data.views, data.feature_names
        np.testing.assert_array_equal(
            view, np.where((x == 0) & (layout.zeros == "gaps"), np.nan, x)
        )
        assert [name.rpartition("__")[2] for name in names] == [f"n{f}" for f in range(shape[1])]
        assert data.ids == ids and f"layout {layout.name};" in data.notes[0]
        assert [*data.value_kinds.values()] == [layout.kind] * bool(layout.kind)


def test_every_layout_is_written_here_and_named_in_the_manual():
    layouts = registry.records(Layout).values()
    tables = {layout.name for layout in layouts if layout.is_view and not layout.target}
    assert tables == {form.split()[0] for form in WRITERS}
    page = (Path(__file__).parents[3] / "docs/file-formats.md").read_text()
    assert [layout.name for layout in layouts if f"`{layout.name}`" not in page] == []


@pytest.mark.parametrize(
    "form", ["featurecounts", "maxquant", "gct 1.3", "geo-series-matrix", "biom"]
)
def test_a_table_that_a_spreadsheet_has_saved_reads_the_same(tmp_path, form):
    name, text = next(iter(WRITERS[form](*counts(0)).items()))
    expected = imcbench.load(save(tmp_path, {name: text}) / name)
    cells = pd.DataFrame(dict(enumerate(r.replace('"', "").split("\t"))) for r in text.splitlines())
    cells.to_csv(tmp_path / "b.csv", index=False, header=False)
    cells.to_excel(tmp_path / "b.xlsx", index=False, header=False)
    for data in map(imcbench.load, tmp_path.glob("b.*")):
        np.testing.assert_equal([data.views, data.ids], [expected.views, expected.ids])


@pytest.mark.parametrize("form", ["maxquant", "mzmine", "mothur", "firehose"])
def test_spaces_and_case_in_the_header_do_not_hide_a_layout(tmp_path, form):
    name, text = next(iter(WRITERS[form](*counts(0)).items()))
    expected = imcbench.load(save(tmp_path, {name: text}) / name)
    header, rest = text.split("\n", 1)
    header = header.upper().replace("\t", " \t").replace(",", ", ")
    data = imcbench.load(save(tmp_path, {name: f"{header}\n{rest}"}) / name)
    np.testing.assert_equal([data.views, data.ids], [expected.views, expected.ids])


def test_options_override_a_layout(tmp_path):
    x, ids = counts(0)
    save(tmp_path, fragpipe(x, ids))
    np.testing.assert_array_equal(imcbench.load(tmp_path, layer="intensity").views[0], x + 2)
    np.testing.assert_array_equal(imcbench.load(tmp_path, keep=0).views[0], x)
    assert imcbench.load(
        tmp_path, layout="none", keep="* *", drop="Protein *"
    ).n_samples == 4 * len(ids)
    assert imcbench.load(tmp_path, samples_in="rows").ids[0] == "n0"
    for options, message in [
        ({"layer": "ibaq"}, "Choose from: intensity, maxlfq"),
        ({"layout": "maxquant"}, "has no columns of lfq"),
        ({"layout": "fragpip"}, "Did you mean 'fragpipe'"),
        ({"layout": "gct"}, "does not start as layout gct"),
    ]:
        with pytest.raises(InputError, match=message):
            imcbench.load(tmp_path, **options)


def test_files_per_sample_are_a_view_beside_others_however_many(tmp_path):
    x, ids = counts(0, 120)
    save(tmp_path, {f"rna/{name}": text for name, text in WRITERS["star"](x, ids).items()})
    pd.DataFrame(x[::-1] / 7, ids[::-1]).add_prefix("f").to_csv(tmp_path / "tags.csv")
    data = imcbench.load(tmp_path)
    assert data.view_names == ["tags", "rna"]
    np.testing.assert_array_equal(data.views[0], data.views[1] / 7)
    assert (imcbench.load(tmp_path / "rna", layer="reverse").views[0] == 2).all()
    assert imcbench.load(tmp_path / "rna/GSM3_ReadsPerGene.out.tab").ids == ["GSM3"]


def test_a_lab_adds_its_own_layout(bench, register, capsys):
    fields = {"header": "Well\t", "values": {"od": "(.+) OD"}, "flags": "Blank"}
    register(Layout(name="plate", summary="Our reader", **fields))
    Path("a.csv").write_text("Run 7,1,2,3,4\nWell,a OD,a T,b OD,Blank\nA1,1,37,2,\nA2,3,37,4,x\n")
    data = imcbench.load("a.csv")
    assert (data.ids, data.views[0].tolist()) == (["a", "b"], [[1], [2]])
    assert main(["list", "layouts"]) == main(["inspect", "a.csv"]) == 0
    shown = capsys.readouterr().out
    assert "Our reader" in shown and "layout plate; 2 samples in columns" in shown


TYPES = ["Gene Expression"] * 4 + ["Antibody Capture"] * 2
FEATURES = {"id": list("uvwxyz"), "name": list("AABCDE"), "feature_type": TYPES}


def cell_ranger_folder(folder, x, barcodes):
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(x.T), symmetry="general")
    features = lines(*zip(*FEATURES.values(), strict=True))
    files = {"matrix.mtx": matrix.getvalue().decode(), "features.tsv": features}
    for name, text in (files | {"barcodes.tsv": "\n".join(barcodes)}).items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    return folder


def cell_ranger_file(folder, x, barcodes):
    matrix = sparse.csc_array(x.T)
    with h5py.File(folder / "filtered_feature_bc_matrix.h5", "w") as file:
        for name in "data", "indices", "indptr", "shape":
            file[f"matrix/{name}"] = getattr(matrix, name)
        file["matrix/barcodes"] = np.array(barcodes, "S")
        for name, column in FEATURES.items():
            file[f"matrix/features/{name}"] = np.array(column, "S")
    return folder / "filtered_feature_bc_matrix.h5"


@pytest.mark.parametrize("write", [cell_ranger_folder, cell_ranger_file])
@settings(max_examples=6)
@given(seed=st.integers(0, 999), n=st.integers(2, 9))
def test_cells_come_back_with_a_view_per_feature_type(tmp_path_factory, write, seed, n):
    x, barcodes = counts(seed, n)[0] % 7, [f"AC{number}-1" for number in range(n)]
    x[:, ::4] += 1
    data = imcbench.load(write(tmp_path_factory.mktemp("cells"), x, barcodes))
    assert (np.hstack(data.views).tolist(), data.ids) == (x.tolist(), barcodes)
    assert data.feature_names == [list("uvBC"), list("DE")]
    assert data.value_kinds == dict.fromkeys(TYPES, "counts")


def test_cells_are_cut_while_sparse_and_joined_to_tables(tmp_path, monkeypatch):
    x, barcodes = counts(0)[0], [f"AC{number}-1" for number in range(5)]
    (tmp_path / "matrix").mkdir()
    cell_ranger_folder(tmp_path / "matrix", x, barcodes)
    (tmp_path / "labels.csv").write_text("id,type\nAC4,T\nAC0,B\nAC1,B\nAC2,B\nAC3,B\n")
    monkeypatch.setattr(views, "MAX_EXPANDED_VALUES", 10)
    with pytest.raises(InputError, match="--top-features 'Gene Expression="):
        imcbench.load(tmp_path, transform="none")
    assert imcbench.inspect(tmp_path).view_dims == imcbench.load(tmp_path).view_dims == [2, 2]
    data = imcbench.load(tmp_path, top_features=2)
    assert (data.view_dims, data.labels.tolist()) == ([2, 2], list("BBBBT"))


def test_peaks_are_named_after_their_places(tmp_path):
    x = counts(0)[0]
    (cell_ranger_folder(tmp_path, x, list("abcde")) / "features.tsv.gz").unlink()
    (tmp_path / "peaks.bed").write_text(lines(*(["chr1", n, n + 5] for n in range(6))))
    data = imcbench.load(tmp_path)
    assert (data.view_names, data.feature_names[0][1]) == (["Peaks"], "chr1:1-6")
    assert data.views[0].tolist() == x.tolist()


def test_z_scores_are_read_once_where_a_study_has_no_other_form(tmp_path):
    x, ids = counts(0)[0], list("abcde")
    text = table(["Hugo_Symbol"], [], x, ids)
    names = ["rppa_zscores", "mrna_zscores_ref_all_samples", "mrna_zscores_ref_diploid_samples"]
    save(tmp_path, {f"data_{name}.txt": text for name in names})
    assert imcbench.load(tmp_path).view_names == [f"data_{names[1]}", f"data_{names[0]}"]


def test_a_long_table_of_cbioportal_is_no_matrix(tmp_path):
    rows = [[gene, 7, sample, 1] for sample in ("a", "b", "c") for gene in ("TP53", "MYC")]
    save(
        tmp_path, {"cna.txt": lines(["Hugo_Symbol", "Entrez_Gene_Id", "Sample_Id", "Value"], *rows)}
    )
    with pytest.raises(InputError):
        imcbench.load(tmp_path)
    assert imcbench.load(tmp_path, long="Sample_Id,Hugo_Symbol,Value").ids == ["a", "b", "c"]


def test_faults_of_cell_ranger_files_are_named(tmp_path):
    cell_ranger_folder(tmp_path, counts(0)[0], list("abcd"))
    with pytest.raises(InputError, match=r"5 cells, but .* 4 barcodes"):
        imcbench.load(tmp_path)
    (tmp_path / "barcodes.tsv.gz").unlink()
    with pytest.raises(InputError, match=r"needs barcodes\.tsv\.gz"):
        imcbench.load(tmp_path)
    (tmp_path / "a.h5").write_text("no HDF5")
    with pytest.raises(InputError, match="damaged"):
        imcbench.load(tmp_path / "a.h5")
