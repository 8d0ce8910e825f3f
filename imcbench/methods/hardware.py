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
    elif ":" in device and int(device.partition(":")[2]) >= (count := torch.cuda.device_count()):
        raise InputError(f"Device {device!r} was asked for, but the last GPU is cuda:{count - 1}.")
    if precision == "auto":
        features = torch.cpu.get_capabilities()
        native = device == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
        precision = "bfloat16" if native else "float32"
    return device, precision


def _gpu_is_supported() -> bool:
    """PyTorch reports a GPU as available even if none of its kernels runs there.

    A compiled kernel (`sm`) runs on later GPUs of its own major version, and one that is compiled
    on loading (`compute`) on all later ones. With the suffix `a`, either runs on one version only.
    """
    import torch

    names = " ".join(torch.cuda.get_arch_list())
    kernels = re.findall(r"(sm|compute)_(\d+)(\d)([af]?)", names)  # none for AMD's GPUs
    for kind, major, minor, suffix in kernels:
        gpu, built = torch.cuda.get_device_capability(), (int(major), int(minor))
        shared = 2 if suffix == "a" else 1 if suffix or kind == "sm" else 0
        if built <= gpu and built[:shared] == gpu[:shared]:
            return True
    if kernels:
        warnings.warn("This PyTorch has no kernels for the GPU, so the CPU is used.", stacklevel=1)
    return not kernels
