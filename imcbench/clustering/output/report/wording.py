"""Lists and numbers as a paper writes them."""

from collections.abc import Iterable

import numpy as np

from imcbench.text import joined

_MAX_LISTED = 8


def listed(items: Iterable[object], most: int = _MAX_LISTED, last: str = "and") -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    words = list(map(str, items))
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return joined(words, last)


def number(value: float) -> str:
    return (
        "–" if np.isnan(value) else f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    )


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.0%}"


def p_value(p: float) -> str:
    return "–" if np.isnan(p) else "<\xa00.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def p_is(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}".replace(" ", "\xa0")
