"""Numbers and missing values as people write them."""

import re
from collections.abc import Sequence

import numpy as np

from imcbench.data.views import Array

# Compared without regard to case.
MISSING_WORDS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null"])

_SPACES = " '’\u00a0\u202f"
_GROUPING = {".": ",", ",": "."}  # what groups thousands, by decimal mark


def _pattern(decimal: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{_GROUPING[decimal]}{_SPACES}]\d{{3}})+|\d+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:e[-+−]?\d+)?|inf|infinity)", re.I)


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
_TO_PLAIN = {mark: str.maketrans(f"−{mark}", "-.", _GROUPING[mark] + _SPACES) for mark in ".,"}


def parse(text: str, decimal: str = ".") -> float | None:
    """The number written with that decimal mark, or None. Thousands may be grouped."""
    return float(text.translate(_TO_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_word(text: str) -> bool:
    """Whether the text is neither a number nor a missing value."""
    return text.lower() not in MISSING_WORDS and not is_number(text)


def missing_codes(na_values: Sequence[str]) -> list[float]:
    """The numbers among `na_values`."""
    return [number for text in na_values if (number := parse(text)) is not None]


def erase_codes(values: Array, na_values: Sequence[str]) -> Array:
    """Put NaN, in place, where a value is one of `na_values`."""
    if na_values:
        values[np.isin(values, missing_codes(na_values))] = np.nan
    return values
