"""Parsers of the options' values. Each raises ValueError or TypeError for a value it refuses."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import joblib

from imcbench.benchmark.results.schema import MAX_SEEDS
from imcbench.files import exists
from imcbench.plugin.records import Params


def items(value: Any) -> list[str]:
    """A list, one item or comma-separated text, as a list of text without repeats."""
    if isinstance(value, str):
        value = [value] if Path(value).suffix and exists(value) else value.split(",")
    texts = [str(item).strip() for item in (value if isinstance(value, Iterable) else [value])]
    _require(any(texts))
    return list(dict.fromkeys(filter(None, texts)))


def rates(value: Any) -> list[float]:
    return list(dict.fromkeys(float(item) + 0.0 for item in items(value)))


def seeds(value: Any) -> list[int]:
    if isinstance(value, Integral) or (isinstance(value, str) and value.strip().isdigit()):
        value = f"0-{int(value) - 1}"
    found: list[int] = []
    for item in items(value):
        first, dash, last = item.partition("-")
        span = range(int(first), int(last if dash else first) + 1)
        _require(span and span.stop <= 2**32 and len(found) + len(span) <= MAX_SEEDS)
        found += span
    return list(dict.fromkeys(found))


def count(value: Any) -> int:
    _require(int(value) >= 1 and int(value) == float(value))
    return int(value)


def clusters(value: Any) -> int | str:
    return value if value == "auto" else count(value)


def jobs(value: Any) -> int:
    return int(joblib.cpu_count()) if int(value) == -1 else count(value)


def seconds(value: Any) -> float:
    _require(float(value) > 0)
    return float(value)


def size(value: Any) -> int:
    """Bytes. A bare number is in MiB."""
    if not (match := re.fullmatch(r"([\d.]+) *(?:([kmgt])(?:i?b)?)?", str(value).lower())):
        raise ValueError
    return count(round(float(match[1]) * 1024 ** (1 + "kmgt".index(match[2] or "m"))))


def shard(value: Any) -> tuple[int, int]:
    index, total = map(int, str(value).split("/"))
    _require(0 <= index <= count(total))
    return index % total, total


def params(value: Any) -> Mapping[str, Params]:
    _require(all(isinstance(own, Mapping) for own in dict(value).values()))
    return dict(value)


def folder(value: Any) -> Path:
    return Path(value).expanduser()


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
