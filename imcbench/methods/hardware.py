"""The one choice of device and precision, for the harness and for every neural method."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def gpu_prepared(device: str) -> Iterator[None]:
    """Around a fit that torch will run on a GPU. For any other fit, this does nothing.

    CUDA starts first, so that the fit is not timed and measured with that start. In the block,
    torch avoids kernels that add in a random order, so that a seed gives one result.
    """
    torch = sys.modules.get("torch")
    if torch and device.startswith(("auto", "cuda")):
        device = choose_hardware(device)[0]
    if not (torch and device.startswith("cuda")):
        yield
        return
    _start_cuda(device)
    mode, extras = torch.get_deterministic_debug_mode(), torch.utils.deterministic
    fills = extras.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(mode or "warn")
    extras.fill_uninitialized_memory = False  # it costs a launch for each new tensor
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        extras.fill_uninitialized_memory = fills


def _start_cuda(device: str) -> None:
    """The first product and the first gradient load CUDA's libraries."""
    import torch

    with torch.enable_grad():
        ones = torch.ones(8, 8, device=device, requires_grad=True)
        torch.autograd.grad(torch.nn.functional.linear(ones, ones, ones[0]).sum(), ones)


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
