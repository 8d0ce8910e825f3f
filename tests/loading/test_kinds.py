"""Counts and intensities are told from other values, and transformed by their formulas."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits

from imcbench import MultiViewData
from imcbench.loading.kinds import kind_of
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.transforms import Plan, apply_fitted

rng = np.random.default_rng(0)
SEVERITY = (np.arange(120) % 3)[:, None]
AUTO = Plan.of(ReadOptions.parse(transform="auto"))


def levels(mean, width, depth=0.4):
    noise = rng.normal(0, 0.3, (120, width)) + rng.normal(0, depth, (120, 1))
    return np.exp(rng.normal(mean, 1, width) + noise)


KINDS = {
    "counts": {
        "genes": rng.poisson(levels(4, 200)),
        "of even depth": rng.poisson(levels(4, 200, depth=0)),
        "shallow": rng.poisson(levels(-1, 500)),
        "of nearly even depth": rng.poisson(np.outer(np.linspace(85, 115, 120), range(1, 61))),
        "a few antibodies": rng.poisson(levels(4, 12)),
    },
    "intensities": {
        "peaks": levels(14, 200),
        "rounded": levels(14, 200).round(),
        "in small units": levels(-2, 60),
    },
    "neither": {
        "ratings": np.clip(2 + SEVERITY + rng.normal(size=(120, 30)), 1, 5).round(),
        "scores to 100": np.clip((10 + 25 * SEVERITY) * rng.lognormal(0, 0.4, (120, 60)), 0, 100),
        "scores without a ceiling": rng.normal(80 + 20 * SEVERITY, 10, (120, 20)).round(),
        "words": rng.poisson(levels(-3.5, 1000)),
        "logged peaks": np.log2(levels(14, 200)),
        "logged counts": np.log1p(rng.poisson(levels(0, 300))),
        "shares": rng.dirichlet(np.full(80, 0.5), 120),
        "blood values": levels(4, 25, depth=0).round(),
        "sizes and shapes": load_breast_cancer().data,
        "pixels": load_digits().data,
        "signed": levels(4, 60) - 1000,
        "zeros": np.zeros((30, 30)),
    },
}


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in KINDS for name in KINDS[k]])
def test_each_view_has_its_kind_also_with_gaps_and_a_wild_sample(kind, name):
    values = KINDS[kind][name].astype(float)
    assert kind_of(values) == kind_of(sparse.csr_array(values)) == kind
    values[0] *= 1000
    values[1], values[2::7, ::5] = np.nan, np.nan
    assert kind_of(values) == kind


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_counts_are_scaled_to_the_median_total_and_logged(form):
    counts = KINDS["counts"]["shallow"]
    totals = counts.sum(axis=1, keepdims=True)
    expected = np.log1p(counts / totals * np.median(totals))
    np.testing.assert_allclose(AUTO.transform("rna", form(counts), None).values, expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_intensities_are_logged_less_each_samples_median_offset(form):
    logs = np.log(peaks := KINDS["intensities"]["peaks"])
    logs -= np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)
    expected = np.log1p(np.exp(logs) / np.quantile(peaks, 0.01))
    np.testing.assert_allclose(AUTO.transform("ms", form(peaks), None).values, expected)


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_gaps_and_absent_features_do_not_pass_for_low_depth(kind):
    values, names = next(iter(KINDS[kind].values())), [f"g{number}" for number in range(200)]
    done = AUTO.apply(MultiViewData([values], feature_names=[names]))
    fitted = json.loads(json.dumps(done.transforms))
    gaps = MultiViewData([np.where(np.arange(200) < 100, np.nan, values)])
    fewer = apply_fitted(MultiViewData([values[:, 100:]], feature_names=[names[100:]]), fitted)
    np.testing.assert_allclose(fewer.views[0], done.views[0][:, 100:], atol=0.15)
    np.testing.assert_allclose(fewer.views[0], apply_fitted(gaps, fitted).views[0][:, 100:])
    assert fewer.feature_names == [names[100:]]


def test_what_the_file_says_counts_and_very_wide_views_are_cut():
    wide = rng.normal(size=(120, 6000)) * np.where(np.arange(6000) % 3, 1, 3)
    views = [KINDS["neither"]["words"], KINDS["counts"]["genes"], wide]
    done = AUTO.apply(MultiViewData(views, value_kinds={"view1": "counts", "view2": "neither"}))
    assert done.transforms["view1"]["steps"] == ["counts"] and "view2" not in done.transforms
    np.testing.assert_array_equal(done.views[2], wide[:, ::3])
    assert AUTO.apply(MultiViewData([wide / wide.std(axis=0)])).view_dims[0] == 6000
