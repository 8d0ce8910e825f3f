import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import imcbench
from imcbench import Dataset, InputError, Suite
from imcbench.plugin import registry
from imcbench_plugins.datasets.unrelated_view import KINDS, with_nuisance


@pytest.mark.parametrize("kind", KINDS)
def test_the_clean_views_and_their_masks_stay_and_the_new_view_is_unrelated(kind):
    clean, data = imcbench.load("wine"), with_nuisance("wine", kind)
    *kept, added = imcbench.hide(data.views, "view-but-last", 0.5, seed=3)
    expected = imcbench.hide(clean.views, "view", 0.5, seed=3)
    np.testing.assert_array_equal(np.hstack(kept), np.hstack(expected))
    np.testing.assert_array_equal(added, with_nuisance("wine", kind).views[-1])
    assert data.view_names[-1] == kind
    assert adjusted_mutual_info_score(data.labels, added[:, 0] > added[:, 0].mean()) < 0.03


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="category, clinical"):
        with_nuisance("wine", "weather")


def test_the_suite_has_every_standard_dataset_and_every_kind():
    records = [registry.find(Dataset, name) for name in registry.find(Suite, "nuisance").datasets]
    assert {r.params["dataset"] for r in records} == set(registry.find(Suite, "standard").datasets)
    assert {r.params["kind"] for r in records} == set(KINDS)
