"""The formats that need an extra: AnnData and MuData."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import imcbench
from imcbench import InputError
from imcbench.loading.annotated import is_annotated
from imcbench.loading.readers import views as assembling
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

anndata, mudata = map(pytest.importorskip, ["anndata", "mudata"])
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

nan = np.nan
RNA = np.array([[0, 9, 1], [2, 0, 1], [0, 0, 1]], np.float32)
VIEWS = [[*RNA.tolist(), [nan] * 3], [[nan], [nan], [5], [7]]]


@pytest.fixture
def parts():
    obs = pd.DataFrame({"type": ["B", "T", "B"]}, ["a", "b", "c"])
    rna = anndata.AnnData(sparse.csr_matrix(RNA), obs, pd.DataFrame(index=["g1", "g2", "g3"]))
    rna.layers["counts"] = 2 * rna.X
    return {"rna": rna, "tags": anndata.AnnData(np.array([[7.0], [5]]), {"obs_names": ["d", "c"]})}


def test_files_and_objects_are_joined_on_their_names(tmp_path, parts):
    (tmp_path / "views").mkdir()
    for name, part in parts.items():
        part.write(tmp_path / f"views/{name}.h5ad")
    (both := mudata.MuData(parts)).write(tmp_path / "both.h5mu")
    for source in tmp_path / "views", tmp_path / "both.h5mu", both, parts, [*parts.values()]:
        data = imcbench.load(source)
        assert (data.ids, data.feature_names[0]) == (["a", "b", "c", "d"], ["g1", "g2", "g3"])
        np.testing.assert_equal(data.views, VIEWS)
    assert is_annotated(parts["rna"]) and not is_annotated([RNA])


def test_a_layer_is_transformed_and_cut_and_the_object_is_unchanged(parts):
    options = {"layer": "rna=counts", "transform": "rna=log", "top_features": "rna=1"}
    data = imcbench.load(parts, **options, zero_rows_missing=True)
    np.testing.assert_allclose(data.views[0].ravel(), [np.log(19), 0, 0, nan])
    np.testing.assert_array_equal(data.sample_totals["rna"], [20, 6, 2, nan])
    np.testing.assert_array_equal(parts["rna"].layers["counts"].toarray(), 2 * RNA)
    new = imcbench.load({"rna": parts["rna"][:1, ::-1]}, fitted_transforms=data.transforms)
    np.testing.assert_allclose(new.views[0], [[np.log(10)]])


def test_labels_come_from_obs(parts):
    with pytest.raises(InputError, match="sample 'd' has no label in 'type'"):
        imcbench.load(parts, labels="type")
    data = imcbench.load(parts, labels="type", skip_unlabelled=True)
    assert (data.ids, data.labels.tolist()) == (["a", "b", "c"], ["B", "T", "B"])


def test_a_large_sparse_matrix_is_cut_unless_the_options_forbid_it(parts, monkeypatch):
    monkeypatch.setattr(assembling, "MAX_EXPANDED_VALUES", 8)
    with pytest.warns(match="as with --transform auto, and keeps the 2 most variable"):
        data = imcbench.load(parts)
    expected = imcbench.load(parts, transform="rna=auto", top_features="rna=2")
    np.testing.assert_equal(data.views, expected.views)
    with pytest.raises(InputError, match="--top-features rna="):
        imcbench.load(parts, transform="none")
    assert imcbench.load(parts, top_features="rna=2").view_dims == [2, 1]


@pytest.mark.parametrize("suffix", [".h5ad", ".h5mu"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("id,x\n")
    with pytest.raises(InputError, match=rf"a\{suffix} cannot be read: it is damaged"):
        imcbench.load(path)


def test_raw_counts_have_their_own_features(parts):
    parts["rna"].raw = parts["rna"].copy()
    data = imcbench.load(parts["rna"][:, :1].copy(), layer="raw")
    assert (data.views[0].tolist(), data.feature_names) == (RNA.tolist(), [["g1", "g2", "g3"]])


def test_objects_without_names_are_paired_only_if_equally_long():
    whole = anndata.AnnData(RNA)
    assert imcbench.load([whole, whole[1:]]).n_samples == imcbench.load([whole] * 2).n_samples == 3
    with pytest.raises(InputError, match=r"has 3 rows, and .* has 2 rows, without names"):
        imcbench.load([whole, anndata.AnnData(RNA[1:])])


def test_a_models_layer_may_name_a_view_that_new_samples_lack():
    views, labels = planted(separation=8)
    parts = {n: anndata.AnnData(0 * v, layers={"c": v}) for n, v in zip("ab", views, strict=True)}
    result = imcbench.cluster(parts, 3, method="mean-kmeans", subsamples=0, layer="a=c,b=c")
    assert accuracy(labels, result.predict({"b": parts["b"]}).cluster) > 0.95
