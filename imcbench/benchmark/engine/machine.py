"""What a record says of the machine. Where it is the same, a fit gives the same labels."""

import platform
import re
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def processor() -> str:
    """The CPU's model. Virtual machines blur its name, so its numbers and vector units count."""
    if sys.platform == "darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    text = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    names = "model name|cpu family|model|CPU implementer|CPU part"
    facts = dict(re.findall(rf"^({names})\s*: (.+)", text, re.M))
    units = sorted(set(re.findall(r"\b(?:avx2|avx512f|avx512_bf16|amx_bf16|sve)\b", text)))
    return " ".join([facts.pop("model name", ""), "/".join(facts.values()), *units]).strip()


def processors(device: str) -> str:
    """The CPU's model, and that of the GPU if a fit on `device` has used one through torch."""
    torch = sys.modules.get("torch")
    if device.startswith("cuda") and torch and torch.cuda.is_initialized():
        return f"{processor()} with {torch.cuda.get_device_name(device)}"
    return processor()


@cache
def versions() -> dict[str, str]:
    libraries = ["imcbench", "numpy", "scipy", "scikit-learn", "torch"]
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}


def describe_versions(found: dict[str, str]) -> str:
    return " ".join(f"{name}={number}" for name, number in sorted(found.items()))
