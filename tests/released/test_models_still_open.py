"""Each model here was saved by the release that brought its format. Never save one again."""

from pathlib import Path

import pandas as pd
import pytest

import imcbench
from imcbench.cli import main


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("old", sorted(Path(__file__).parent.glob("model-*")), ids=lambda p: p.name)
def test_a_saved_model_places_samples_as_it_did(old, saved_again, tmp_path):
    model = old / "model"
    if saved_again:
        imcbench.load_model(model).save(model := tmp_path / "model")
    assert main(["assign", str(model), str(old / "new"), f"--out={tmp_path}/now.csv"]) == 0
    now, then = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(old / "placed.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, atol=0.002)
    assert now.set_index("id").cluster.to_dict() == {f"new{n}": n % 3 for n in range(9)}
