"""Recognises AnnData and MuData objects without importing their libraries."""

from collections.abc import Mapping
from typing import Any


def is_annotated(source: Any) -> bool:
    """Whether it is a MuData, an AnnData, or a list or dict of AnnData with one for each view."""
    items = list(source.values()) if isinstance(source, Mapping) else source
    if isinstance(items, list | tuple):
        return bool(items) and all(is_a(item, "AnnData") for item in items)
    return is_a(source, "AnnData") or is_a(source, "MuData")


def is_a(value: Any, class_name: str) -> bool:
    return any(cls.__name__ == class_name for cls in type(value).__mro__)
