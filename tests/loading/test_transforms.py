import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import imcbench
from imcbench import InputError, MultiViewData
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.transforms import Plan, apply_fitted

nan = np.nan
COUNTS = np.random.default_rng(0).poisson(np.linspace(0.3, 6, 12), (30, 12)).astype(float)
GENES = [f"g{number}" for number in range(12)]
LOGS = np.log1p(COUNTS)


def plan(**options):
    return Plan.of(ReadOptions.parse(**options))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("log", LOGS),
        ("cpm,log", np.log1p(1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True))),
        ("clr", LOGS - LOGS.mean(axis=1, keepdims=True)),
        ("tfidf", TfidfTransformer().fit_transform(COUNTS).toarray()),
    ],
)
def test_steps_and_cut_follow_their_formulas(form, steps, expected):
    matrix = form(COUNTS)
    result = plan(transform=steps, top_features=5).transform("rna", matrix, GENES)
    kept = np.sort(np.argsort(-expected.var(axis=0))[:5])
    np.testing.assert_allclose(result.values, expected[:, kept], atol=1e-12)
    assert result.fitted["kept"] == [GENES[c] for c in kept]
    np.testing.assert_array_equal(result.totals, COUNTS.sum(axis=1))
    np.testing.assert_array_equal(sparse.csr_array(matrix).toarray(), COUNTS)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_gaps_stay_gaps_and_count_for_nothing(form):
    counts = COUNTS.copy()
    counts[0], counts[1:20:2, 3:9] = nan, nan
    logs = np.log1p(counts[1:])
    expected = logs - np.nanmean(logs, axis=1, keepdims=True)
    kept = np.sort(np.argsort(-np.nanvar(expected, axis=0))[:6])
    result = plan(transform="clr", top_features=6).transform("rna", form(counts), None)
    np.testing.assert_allclose(result.values[1:], expected[:, kept])
    assert np.isnan(result.values[0]).all() and np.isnan(result.totals[0])


@pytest.mark.parametrize("steps", ["log", "tfidf", "cpm,clr"])
def test_new_samples_get_the_training_transform(tmp_path, steps):
    table = pd.DataFrame(COUNTS, [f"s{n}" for n in range(30)], GENES)
    table.to_csv(tmp_path / "rna.csv")
    trained = imcbench.load(tmp_path, transform={"rna": steps}, top_features="rna=4")
    fitted = json.loads(json.dumps(trained.transforms))
    table.iloc[:3, ::-1].assign(extra=1000).to_csv(tmp_path / "rna.csv")
    read = imcbench.load(tmp_path, fitted_transforms=fitted)
    for new in read, apply_fitted(imcbench.load(tmp_path), fitted), apply_fitted(read, fitted):
        np.testing.assert_allclose(new.views[0], trained.views[0][:3])
        assert new.feature_names == trained.feature_names


def test_select_carries_the_transforms_and_totals():
    data = MultiViewData([[[1, 2], [nan, nan], [3, 4]], [[1], [2], [3]]])
    chosen = plan(transform="log").apply(data).select("view1")
    assert list(chosen.transforms) == list(chosen.sample_totals) == ["view1"]
    assert chosen.sample_totals["view1"].tolist() == [3, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "logs"}, "Did you mean 'log'"),
        ({"transform": "clr,log"}, "clr only last"),
        ({"transform": "veiw1=log"}, "Did you mean 'view1'"),
        ({"transform": "log"}, "'view2' has negative values"),
        ({"top_features": 0}, "from 1 up"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(InputError, match=message):
        plan(**options).apply(MultiViewData([COUNTS, -COUNTS]))


def test_absent_features_and_damage_are_named():
    fitted = plan(transform="cpm").apply(MultiViewData([COUNTS], feature_names=[GENES])).transforms
    with pytest.raises(InputError, match=r"lacks 1 of .* 'g0'"):
        apply_fitted(MultiViewData([COUNTS[:, 1:]], feature_names=[GENES[1:]]), fitted)
    with pytest.raises(InputError, match="damaged"):
        apply_fitted(MultiViewData([COUNTS]), {"view1": fitted["view1"] | {"kept_columns": [99]}})
