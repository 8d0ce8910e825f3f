"""How a clustering was asked for."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the report tells so that the run can be repeated, and whether it may name samples."""

    command: str
    seed: int
    subsamples: int
    show_ids: bool = False
