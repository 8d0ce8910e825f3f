"""Run these with `CUDA_VISIBLE_DEVICES=0 pytest tests/methods/test_gpu.py`."""

import json

import pytest
import torch
from numpy.testing import assert_array_equal

import imcbench
from imcbench_plugins.methods.records.neural import RECORDS
from planted import planted

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

NAMES = [record.name for record in RECORDS]
VIEWS = imcbench.hide(planted(n_samples=600)[0], "view", 0.5, seed=0)


def fitted(method, device, max_steps):
    setting = {"n_clusters": 3, "random_state": 0, "precision": "float32", "max_steps": max_steps}
    return imcbench.estimator(method, preset="fast", device=device, **setting).fit(VIEWS)


@pytest.mark.parametrize("method", NAMES)
def test_a_gpu_trains_on_the_same_loss_as_a_cpu(method):
    """Weights and batches are drawn on the host. Dropout and noise are not, so they differ."""
    cpu, gpu = (fitted(method, device, max_steps=2) for device in ("cpu", "auto"))
    assert gpu.device_ == "cuda"
    assert gpu.history_[0]["total"] == pytest.approx(cpu.history_[0]["total"], 0.05, 0.01)


@pytest.mark.parametrize("method", NAMES)
def test_a_seed_gives_one_result_on_a_gpu(method):
    first, second = (fitted(method, "cuda", max_steps=60) for _ in range(2))
    assert_array_equal(first.embedding_, second.embedding_)
    assert not torch.are_deterministic_algorithms_enabled()


ONE_PRODUCT = """
import torch

class OneProduct:
    def __init__(self, n_clusters, random_state, device="auto", precision="auto"):
        self.device = device

    def fit_predict(self, views):
        self.diagnostics_ = {"started": torch.cuda.is_initialized()}
        ones = torch.ones(8, 8, device=self.device)
        return [int((ones @ ones).sum())] * len(views[0])
"""


def test_a_row_names_the_gpu_and_cuda_starts_before_the_fit(bench):
    (bench.folder / "product.py").write_text(ONE_PRODUCT)
    runs = bench.run("product.py:OneProduct", "pic", seeds=1, timeout=60).set_index("method")
    on_gpu, on_cpu = runs.loc["OneProduct"], runs.loc["pic"]
    assert on_gpu["processor"] == f"{on_cpu['processor']} with {torch.cuda.get_device_name()}"
    assert json.loads(on_gpu["diagnostics"]) == {"started": 1}
