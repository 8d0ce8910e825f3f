"""The one choice of device and precision, for the harness and for every neural method."""

import re
import warnings

from imcbench.errors import InputError, unknown

PRECISIONS = ("auto", "float32", "bfloat16")


def check_hardware(device: str, precision: str) -> None:
    """Refuse names that mean nothing, without importing torch."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(device)):
        raise unknown("device", str(device), ["auto", "cpu", "cuda"])
    if precision not in PRECISIONS:
        raise unknown("precision", str(precision), PRECISIONS)


def choose_hardware(device: str = "auto", precision: str = "auto") -> tuple[str, str]:
    """Return the device and the precision, with `auto` chosen for this machine.

    The device is CUDA if there is a GPU that the installed PyTorch supports. The precision is
    bfloat16 only on a processor with instructions for it: emulated, it is many times slower than
    float32, and on a GPU these small networks wait on launches, not on arithmetic.
    """
    import torch

    check_hardware(device, precision)
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() and _gpu_is_supported() else "cpu"
    elif device != "cpu" and not torch.cuda.is_available():
        raise InputError(f"Device {device!r} was asked for, but PyTorch finds no CUDA device.")
    if precision == "auto":
        features = torch.cpu.get_capabilities()
        native = device == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
        precision = "bfloat16" if native else "float32"
    return device, precision


def _gpu_is_supported() -> bool:
    """PyTorch reports a GPU as available even if it is older than all its kernels."""
    import torch

    built_for = re.findall(r"(?:sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    oldest = min(((int(major), int(minor)) for major, minor in built_for), default=None)
    if oldest and torch.cuda.get_device_capability() < oldest:
        warnings.warn("This PyTorch is too new for the GPU, so the CPU is used.", stacklevel=1)
        return False
    return True
