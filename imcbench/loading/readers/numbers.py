"""Numbers and missing values as people write them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

# Compared without regard to case.
_REASONS = ["not available", "not applicable", "not evaluated", "not reported", "unknown"]
MISSING_WORDS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "--", "'--", "not available"]
    + [f"[{reason}]" for reason in [*_REASONS, "discrepancy", "pending", "completed"]]
    + ["-nan", "#div/0!", "#num!", "#value!", "#n/a!", "#null!", "#ref!"]
)
# These may be answers in a column of words.
GAPS_AMONG_NUMBERS = MISSING_WORDS | {*_REASONS, "?", ".", "none", "missing", "filtered"}

_SPACES = " '’\u00a0\u202f"
_GROUPING = {".": ",", ",": "."}  # what groups thousands, by decimal mark


def _pattern(decimal: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{_GROUPING[decimal]}{_SPACES}]\d{{3}})+|\d+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:e[-+−]?\d+)?|inf|infinity)", re.I)


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
_ANY_NUMBER = re.compile("|".join(pattern.pattern for pattern in _NUMBER.values()), re.I)
_TO_PLAIN = {mark: str.maketrans(f"−{mark}", "-.", _GROUPING[mark] + _SPACES) for mark in ".,"}


def parse(text: str, decimal: str = ".") -> float | None:
    """The number written with that decimal mark, or None. Thousands may be grouped."""
    return float(text.translate(_TO_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    return _ANY_NUMBER.fullmatch(text) is not None


def is_word(text: str) -> bool:
    """Whether the text is neither a number nor a missing value."""
    return text.lower() not in MISSING_WORDS and not is_number(text)


def is_gap(text: str, na_values: Sequence[str] = ()) -> bool:
    """Whether the text marks a gap in a column of numbers."""
    return text.lower() in GAPS_AMONG_NUMBERS or text in na_values


def missing_codes(na_values: Sequence[str]) -> list[float]:
    """The numbers among `na_values`."""
    return [number for text in na_values if (number := parse(text)) is not None]


def erase_codes(values: Any, na_values: Sequence[str]) -> Any:
    """NaN where a value is one of `na_values`: in place, or in a copy of a sparse matrix."""
    if codes := missing_codes(na_values):
        if sparse.issparse(values):
            values = sparse.csr_array(values, dtype=float, copy=True)
        entries = values.data if sparse.issparse(values) else values
        entries[np.isin(entries, codes)] = np.nan
    return values
