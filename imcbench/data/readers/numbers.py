"""Numbers as people write them in tables."""

import re
from collections.abc import Iterable

import numpy as np

from imcbench.data.views import Array

# Compared without regard to case.
MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null"])

_SPACES = " '’\u00a0\u202f"


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}{_SPACES}]\d{{3}})+|\d+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:e[-+−]?\d+)?|inf|infinity)", re.I)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    decimal: str.maketrans(f"−{decimal}", "-.", grouping + _SPACES)
    for decimal, grouping in [(".", ","), (",", ".")]
}


def parse(text: str, decimal: str = ".") -> float | None:
    """The number written with that decimal mark, or None. Thousands may be grouped."""
    return float(text.translate(_TO_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_word(text: str) -> bool:
    """Whether a cell holds neither a number nor a gap."""
    return text.lower() not in MISSING and not is_number(text)


def codes(texts: Iterable[str]) -> list[float]:
    """The numbers among codes for missing values."""
    return [number for text in texts if (number := parse(text)) is not None]


def parse_column(cells: Array, decimal: str) -> Array:
    """Cells as floats, with NaN for each that is no number."""
    if decimal == "." and "_" not in "".join(cells):  # Python alone reads 1_000 as a number
        try:
            return np.where(cells == "", "nan", cells).astype(float)
        except ValueError:
            pass
    return np.array([parse(text, decimal) for text in cells], float)
