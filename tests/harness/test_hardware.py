import pytest
import torch

from imcbench import InputError, choose_hardware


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
