"""Gaps that a file marks in a variable beside its views."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.readers.options import NONE
from imcbench.data.readers.roles import as_observed, describe
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown


def apply_indicator(path: Path, views: list[Array], variables: dict[str, Any], given: str) -> str:
    """Put NaN in the views where the file's indicator says so, and return its name, if any."""
    if given == NONE:
        return ""
    if given and given not in variables:
        raise unknown(f"indicator in {path}:", given, variables)
    shape = len(views[0]), [view.shape[1] for view in views]
    found = {
        name: observed
        for name, value in variables.items()
        if given in ("", name) and (observed := as_observed(value, *shape)) is not None
    }
    if given and not found:
        raise InputError(
            f"{path}: an indicator is a {shape[0]} × {len(views)} matrix of 0 and 1, or a cell of "
            f"flags or sample numbers per view, unlike {describe({given: variables[given]})}."
        )
    name, hidden = _confirmed(views, found) or _unconfirmed(path, views, found, given)
    for view, flags in zip(views, hidden, strict=False):
        view[flags] = np.nan
    return name


def _confirmed(views: list[Array], found: dict[str, list[Array]]) -> tuple[str, list[Array]] | None:
    """The indicator that marks, by 0 or by 1, only what holds NaN or one filler value."""
    for name, observed in found.items():
        for hidden in [~flags for flags in observed], observed:
            behind = [view[flags] for view, flags in zip(views, hidden, strict=True)]
            values = np.concatenate([part.ravel() for part in behind])
            if values.size and len(np.unique(np.nan_to_num(values))) == 1:
                return name, hidden
    return None


def _unconfirmed(
    path: Path, views: list[Array], found: dict[str, list[Array]], given: str
) -> tuple[str, list[Array]]:
    """A variable that would hide real values may be the data's gaps or an experiment's mask."""
    found = {k: flags for k, flags in found.items() if given or not all(map(np.all, flags))}
    if not found:
        return "", []
    name, observed = next(iter(found.items()))
    keeps = np.any([flags.reshape(len(flags), -1).any(axis=1) for flags in observed], axis=0)
    has_gaps = any(np.isnan(view).all(axis=1).any() for view in views)
    if not given:
        if len(found) > 1 or has_gaps or not keeps.all() or "miss" in name.lower():
            warnings.warn(
                f"{path}: not applied, since the views hold values there: {', '.join(found)}. "
                "--indicator NAME applies one, with 1 for observed.",
                stacklevel=1,
            )
            return "", []
        warnings.warn(
            f"{path}: values that {name} does not mark as observed are taken as missing; "
            "--indicator none keeps them.",
            stacklevel=1,
        )
    return name, [~flags for flags in observed]
