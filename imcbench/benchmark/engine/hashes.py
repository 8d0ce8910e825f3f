"""Hashes that say whether two runs had the same data, mask and settings."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.masks import Mask
from imcbench.data.views import Array, Views


def digest(parts: Iterable[bytes]) -> str:
    """16 hexadecimal digits for a sequence of parts."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part).digest())
    return total.hexdigest()[:16]


def data_hash(views: Views, classes: Array | None) -> str:
    """The same for equal values, whatever their memory layout, sign of zero or kind of NaN."""
    values = (
        np.where(np.isnan(view), np.inf, view + 0.0).astype("<f8").tobytes() for view in views
    )
    labels = b"" if classes is None else classes.astype("<i8").tobytes()
    return digest([_shapes(views), labels, digest(values).encode()])


def mask_hash(mask: Mask) -> str:
    flags = [np.packbits(hidden).tobytes() for hidden in mask.hidden]
    values = [data_hash(mask.changed, None).encode()] if mask.changed else []
    return digest([_shapes(mask.hidden), *flags, *values])


def path_hash(path: Path) -> str:
    """Tells one file from another, and does not give away the names of the user's folders."""
    return digest([bytes(path.resolve())])[:8]


def canonical(value: Any) -> str:
    """JSON with sorted keys, in which numpy's numbers are plain ones."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _shapes(arrays: Views) -> bytes:
    return canonical([array.shape for array in arrays]).encode()
