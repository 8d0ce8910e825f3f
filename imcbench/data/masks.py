"""Draws and applies masks under the protocol's rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from imcbench.data.views import Array, Views, check_views, presence
from imcbench.errors import InputError, NotApplicable
from imcbench.plugin import registry
from imcbench.plugin.records import Masking
from imcbench.plugin.targets import check_params, resolve

# Per view, True at each observed entry that masking hides.
Mask = list[Array]

_MASK_STREAM, _SHUFFLE_STREAM = 0, 1


def hide(views: Views, masking: str, rate: float, seed: int = 0, **params: Any) -> list[Array]:
    """Copies of the views, with NaN in what the benchmark hides at this rate and seed.

    Args:
        masking, params: a name from `imcbench list maskings`, and that masking's parameters.
        rate: the missing rate, as a fraction.

    Example:
        >>> views = hide([np.ones((10, 2)), np.ones((10, 3))], "view", rate=0.3)
        >>> int((~presence(views)).sum())
        3
    """
    views, record = check_views(views), registry.find(Masking, masking)
    check_masking(record, [rate], params)
    return erase(views, draw(views, record, rate, seed, params))


def check_masking(masking: Masking, rates: Sequence[float], params: dict[str, Any]) -> None:
    """Refuse rates outside the masking's range, and parameters that it lacks."""
    low, high = masking.rates
    for rate in rates:
        if not low <= rate <= high:
            raise InputError(
                f"Rate {rate:g} is outside the range of masking {masking.name!r}: "
                f"{low:g} to {high:g}. Rates are fractions, so half is 0.5."
            )
    check_params(masking.name, resolve(masking.target), params, ("views", "rate", "rng"))


def draw(views: Views, masking: Masking, rate: float, seed: int, params: dict[str, Any]) -> Mask:
    """The mask of one rate and seed. The generator ignores the rate, so that masks can nest."""
    if rate > 0 and len(views) < masking.min_views:
        raise NotApplicable(
            f"masking {masking.name!r} needs at least {masking.min_views} views; "
            f"the data has {len(views)}"
        )
    rng = np.random.Generator(np.random.PCG64([_MASK_STREAM, seed]))
    hidden = resolve(masking.target)([_read_only(view) for view in views], rate, rng, **params)
    return as_mask(views, hidden, f"masking {masking.name!r}")


def as_mask(views: Views, hidden: Sequence[Any], origin: str) -> Mask:
    """Check flags per row or per entry against the views, and spread them over the entries."""
    flags = [np.asarray(view_flags) for view_flags in hidden]
    if len(flags) != len(views) or any(
        f.dtype != bool or f.shape not in (view.shape, view.shape[:1])
        for f, view in zip(flags, views, strict=True)
    ):
        raise InputError(
            f"{origin} must give a boolean array per view, with a flag per row or per entry. "
            f"The views are {[view.shape for view in views]}; "
            f"it gave {[f'{f.dtype} {f.shape}' for f in flags]}."
        )
    observed = [~np.isnan(view) for view in views]
    mask = [seen & f.reshape(len(seen), -1) for seen, f in zip(observed, flags, strict=True)]
    keeps = np.any([(seen & ~m).any(axis=1) for seen, m in zip(observed, mask, strict=True)], 0)
    if not keeps.all():
        raise NotApplicable(f"{origin} would leave {(~keeps).sum()} samples with no value")
    return mask


def erase(views: Views, mask: Mask) -> list[Array]:
    """Copies of the views with the hidden values gone."""
    return [np.where(hidden, np.nan, view) for view, hidden in zip(views, mask, strict=True)]


def shuffled_rows(n_samples: int, seed: int) -> Array:
    """The order in which a method gets the samples. Raw bits are the same in every numpy."""
    bits = np.random.PCG64([_SHUFFLE_STREAM, seed]).random_raw(n_samples)
    return np.argsort(bits, kind="stable")


def missing_shares(views: Views) -> dict[str, float]:
    """The shares of samples with a gap, of views that are absent, and of entries that are."""
    gaps = sum(np.isnan(view).sum(axis=1) for view in views)
    return {
        "samples": float(np.mean(gaps > 0)),
        "views": float(np.mean(~presence(views))),
        "entries": float(np.sum(gaps) / sum(view.size for view in views)),
    }


def _read_only(view: Array) -> Array:
    alias = view.view()
    alias.flags.writeable = False
    return alias
