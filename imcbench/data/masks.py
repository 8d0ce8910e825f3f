"""Draws and applies masks under the protocol's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imcbench.data.views import Array, Views, check_views, presence
from imcbench.errors import InputError, NotApplicable
from imcbench.plugin import registry
from imcbench.plugin.records import Masking, Params
from imcbench.plugin.targets import check_params, resolve

_MASK_STREAM, _SHUFFLE_STREAM = 0, 1


@dataclass(frozen=True)
class Mask:
    """What a masking does to the views at one rate and seed.

    Attributes:
        hidden: per view, True at each observed entry that is hidden.
        changed: the resulting views with their gaps, if any value is changed and not only hidden.
    """

    hidden: list[Array]
    changed: list[Array] | None = None

    @classmethod
    def between(cls, views: Views, masked: list[Array]) -> "Mask":
        pairs = list(zip(views, masked, strict=True))
        only_hides = all((np.isnan(after) | (after == before)).all() for before, after in pairs)
        hidden = [np.isnan(after) & ~np.isnan(before) for before, after in pairs]
        return cls(hidden, None if only_hides else masked)

    def applied(self, views: Views) -> list[Array]:
        """Copies of the views, in which no hidden or replaced value is left."""
        pairs = zip(self.changed or views, self.hidden, strict=True)
        return [np.where(hidden, np.nan, view) for view, hidden in pairs]


def hide(views: Views, masking: str, rate: float, seed: int = 0, **params: Any) -> list[Array]:
    """Copies of the views as the benchmark masks them at this rate and seed, with NaN in gaps.

    Args:
        masking, params: a name from `imcbench list maskings`, and that masking's parameters.
            `mar+noisy` applies two in turn, and takes a dict for each, as in `mar={"ratio": 3}`.
        rate: the missing rate, as a fraction.

    Example:
        >>> views = hide([np.ones((10, 2)), np.ones((10, 3))], "view", rate=0.3)
        >>> int((~presence(views)).sum())
        3
    """
    views = check_views(views)
    check_masking(masking, [rate], params)
    return draw(views, masking, rate, seed, params).applied(views)


def part_names(masking: str) -> list[str]:
    """The maskings that a name such as `view+noisy` applies in turn."""
    return [masking] if masking in registry.records(Masking) else masking.split("+")


def is_installed(masking: str) -> bool:
    return registry.records(Masking).keys() >= set(part_names(masking))


def check_masking(masking: str, rates: Sequence[float], params: Params) -> None:
    """Refuse an unknown masking, rates outside its range, and parameters that it lacks."""
    for part, own in _parts(masking, params):
        low, high = part.rates
        if outside := [rate for rate in rates if not low <= rate <= high]:
            raise InputError(
                f"Rate {outside[0]:g} is outside the range of masking {part.name!r}: "
                f"{low:g} to {high:g}. Rates are fractions, so half is 0.5."
            )
        check_params(part.name, resolve(part.target), own, ("views", "rate", "rng"))


def too_few_views(masking: str, n_views: int) -> str:
    """Why the masking cannot take so few views at a rate above 0, or nothing if it can."""
    needed = max(registry.find(Masking, name).min_views for name in part_names(masking))
    reason = f"masking {masking!r} needs at least {needed} views; the data has {n_views}"
    return reason if n_views < needed else ""


def draw(views: Views, masking: str, rate: float, seed: int, params: Params) -> Mask:
    """The mask of one rate and seed. The generator ignores the rate, so that masks can nest."""
    if rate > 0 and (reason := too_few_views(masking, len(views))):
        raise NotApplicable(reason)
    rng, masked = np.random.Generator(np.random.PCG64([_MASK_STREAM, seed])), list(views)
    for part, own in _parts(masking, params):
        given = resolve(part.target)([_read_only(view) for view in masked], rate, rng, **own)
        masked = _masked(masked, given, f"masking {part.name!r}")
    return Mask.between(views, masked)


def as_mask(views: Views, flags: Sequence[Any], origin: str) -> Mask:
    """Check flags per row or per entry against the views, and spread them over the entries."""
    return Mask.between(views, _masked(views, flags, origin))


def _masked(views: Views, given: Sequence[Any], origin: str) -> list[Array]:
    """The views under what a masking gave for each: flags by row or by entry, or new values."""
    arrays = [np.asarray(array) for array in given]
    if len(arrays) != len(views) or not all(map(_fits, arrays, views)):
        raise InputError(
            f"{origin} must give a boolean array per view, with a flag per row or per entry, or "
            f"the changed view in finite floats. The views are {[view.shape for view in views]}; "
            f"it gave {[f'{array.dtype} {array.shape}' for array in arrays]}."
        )
    masked = [
        np.where(array.reshape(len(view), -1), np.nan, view) if array.dtype == bool else array
        for array, view in zip(arrays, views, strict=True)
    ]
    if empty := (~presence(masked).any(axis=1)).sum():
        raise NotApplicable(f"{origin} would leave {empty} samples with no value")
    return [view.astype(float, copy=False) for view in masked]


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


def _parts(masking: str, params: Params) -> list[tuple[Masking, dict[str, Any]]]:
    """Each part's record, with its own parameters."""
    parts = [registry.find(Masking, name) for name in part_names(masking)]
    if len(parts) == 1:
        return [(parts[0], dict(params))]
    names = [part.name for part in parts]
    if strays := [k for k, own in params.items() if k not in names or not isinstance(own, Mapping)]:
        raise InputError(
            f"Masking {masking!r} takes a dict of parameters under the name of each part; "
            f"got {strays[0]}={params[strays[0]]!r}."
        )
    return [(part, dict(params.get(part.name, {}))) for part in parts]


def _fits(array: Array, view: Array) -> bool:
    if array.dtype == bool:
        return array.shape in (view.shape, view.shape[:1])
    return array.dtype.kind == "f" and array.shape == view.shape and not np.isinf(array).any()


def _read_only(view: Array) -> Array:
    alias = view.view()
    alias.flags.writeable = False
    return alias
