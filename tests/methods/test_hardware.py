import json

import pytest
import torch

from imcbench import InputError, choose_hardware
from imcbench.benchmark.engine import backends
from imcbench.methods import hardware


@pytest.mark.parametrize(
    ("features", "gpu", "chosen"),
    [
        ({"avx2": True, "avx512_f": True}, False, ("cpu", "float32")),
        ({"avx512_bf16": True}, False, ("cpu", "bfloat16")),
        ({"amx_bf16": True}, False, ("cpu", "bfloat16")),
        ({"avx512_bf16": True}, True, ("cuda", "float32")),
    ],
)
def test_auto_takes_bfloat16_only_with_its_instructions(monkeypatch, features, gpu, chosen):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    assert choose_hardware() == chosen
    assert choose_hardware("cpu", "float32") == ("cpu", "float32")


def test_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="no CUDA device"):
        choose_hardware("cuda")


@pytest.mark.filterwarnings("ignore:This PyTorch has no kernels")
@pytest.mark.parametrize(
    ("kernels", "capability", "device"),
    [
        ("sm_75 sm_80 sm_120", (7, 0), "cpu"),
        ("sm_75 sm_80 sm_120", (8, 9), "cuda"),
        ("sm_75 sm_80 sm_120", (10, 0), "cpu"),
        ("sm_50 sm_90", (12, 0), "cpu"),
        ("sm_50 sm_90 compute_90", (12, 0), "cuda"),
        ("sm_90a compute_90a", (12, 0), "cpu"),
        ("gfx90a gfx942", (9, 4), "cuda"),
    ],
)
def test_auto_leaves_a_gpu_that_torch_has_no_kernels_for(monkeypatch, kernels, capability, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", kernels.split)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert choose_hardware(precision="float32")[0] == device


def test_a_gpu_beyond_the_last_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_hardware("cuda:0")[0] == "cuda:0"
    with pytest.raises(InputError, match="the last GPU is cuda:0"):
        choose_hardware("cuda:1")


def test_results_of_one_kind_of_device_do_not_answer_for_another(bench, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    cpu, gpu, second_gpu = (
        bench.run("completer", "pic", device=device, precision="float32", seeds=1, dry_run=True)
        .set_index("method")
        .key
        for device in ("cpu", "cuda", "cuda:1")
    )
    assert cpu["completer"] != gpu["completer"] == second_gpu["completer"]
    assert cpu["pic"] == gpu["pic"]


SEES_THE_MODE = """
import torch

class Mode:
    def __init__(self, n_clusters, random_state, device="auto", precision="auto"):
        pass

    def fit_predict(self, views):
        self.diagnostics_ = {"repeatable": torch.are_deterministic_algorithms_enabled()}
        return [0] * len(views[0])
"""


@pytest.mark.parametrize(("device", "on_gpu"), [("cuda", True), ("cpu", False)])
def test_only_a_fit_on_a_gpu_gets_repeatable_kernels(bench, monkeypatch, device, on_gpu):
    started = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "_start_cuda", started.append)
    (bench.folder / "mode.py").write_text(SEES_THE_MODE)
    runs = bench.run("mode.py:Mode", seeds=1, device=device, debug=True)
    assert json.loads(runs.diagnostics[0]) == {"repeatable": on_gpu}
    assert started == ["cuda"] * on_gpu
    assert not torch.are_deterministic_algorithms_enabled()


ON_A_GPU = """
import os, time
from pathlib import Path

class OnGpu:
    def __init__(self, n_clusters, random_state, device="auto", precision="auto"):
        gpus = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        self.diagnostics_ = {"pid": os.getpid(), "gpus": len(gpus)}

    def fit_predict(self, views):
        time.sleep(0.2)
        return [0] * len(views[0])
"""


def test_one_gpu_gets_few_workers_and_a_numbered_device_sees_all_gpus(bench, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(backends, "JOBS_PER_GPU", 1)
    (bench.folder / "gpu.py").write_text(ON_A_GPU)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert bench.run("gpu.py:OnGpu", seeds=3, jobs=None).diagnostics.nunique() == 1
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    runs = bench.run("gpu.py:OnGpu", seeds=[9], params={"OnGpu": {"device": "cuda:1"}})
    assert '"gpus": 2' in runs.diagnostics[0] and runs.device[0] == "cuda:1"
