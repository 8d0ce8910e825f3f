"""Finds a group among the new samples that the cohort lacks.

Such a group may move many features a little, so that no member stands out alone. But its members
all leave their clusters in one direction, and along that direction they lie far out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imcbench.data.views import Array

_MIN_MEMBERS, _MIN_OTHERS = 5, 8
_SEARCHES, _STEPS = 3, 8
_RARE = 0.3  # the highest rarity of a sample that starts a search, and of a group's median
_MIN_DISTANCE, _DISTANCE_PER_RARITY = 4.5, 25  # the less strange its members, the farther a group
_NEARLY = 0.8  # of the least distance: from here a group's members are in doubt
_NEAR, _FAR = 2, 3  # standard deviations: where a sample is first in doubt, and first a member
# That a group adds to the new samples along its direction. A part of a cluster would add under 1.
_MIN_VARIANCE = 3.5
_MIN_SCATTER = 0.2  # of a group's variance over a cluster's. Repeats of one sample have less


@dataclass(frozen=True, eq=False)
class Deviations:
    """How samples differ from their clusters in one view, in standard deviations.

    Attributes:
        has: per sample, whether the view counts for it. If not, its rows are 0.
        centres: samples × components: the centre of the sample's cluster, or of its nearest piece.
        values: a row per sample: its way from there in the components, and then outside them.
    """

    has: Array
    centres: Array
    values: Array


def in_new_group(views: Sequence[Deviations], rarity: Array) -> Array:
    """Per sample: 1 in a new group, 0 far from any, and in between where that is in doubt.

    `rarity` is the share of the cohort that is as strange as the sample. Each search takes off
    the shift that it found, in place, so that the next one finds another.
    """
    found = np.zeros(len(rarity))
    for _ in range(_SEARCHES):
        members, nearness, distance = _search(views, rarity, found < 1)
        if members.sum() < _MIN_MEMBERS:
            break
        if (usual := np.median(rarity[members])) <= _RARE and _is_one_group(views, members):
            least = max(
                _MIN_DISTANCE, _DISTANCE_PER_RARITY * usual, (_MIN_VARIANCE / members.mean()) ** 0.5
            )
            found = np.maximum(found, nearness * np.interp(distance / least, [_NEARLY, 1], [0, 1]))
        for view in views:
            if (rows := members & view.has).any():
                view.values[rows] -= view.values[rows].mean(axis=0)
    return found


def _search(views: Sequence[Deviations], rarity: Array, free: Array) -> tuple[Array, Array, float]:
    """The `free` samples that share a direction, how near each sample is to them, and their way.

    The ordinary ones among the other samples show where 0 lies along it, and how wide they spread.
    """
    members, nearness, distance = free & (rarity < _RARE), np.zeros(len(rarity)), 0.0
    for step in range(_STEPS):
        if members.sum() < _MIN_MEMBERS - 1:
            break
        places = _along(views, members)
        if step == 0 and members.sum() > 2 * _MIN_MEMBERS:  # most of these may be proper samples
            members &= places > np.median(places[members])
            continue
        others = places[free & ~members & (rarity >= _RARE)]
        if step > 1 and len(others) >= max(_MIN_OTHERS, members.sum() / 2):
            places = (places - max(np.median(others), 0)) / max(others.std(), 1)
        distance = float(np.median(places[members]))
        edge = max(distance / 2, _FAR)
        nearness = np.interp(places, [_NEAR, edge], [0, 1])
        members, before = free & (nearness == 1), members
        if step > 1 and (members == before).all():
            break
    return members, nearness, distance


def _along(views: Sequence[Deviations], members: Array) -> Array:
    """How far each sample lies in the direction of the members' mean, taken without itself."""
    products, squares = np.zeros((2, len(members)))
    for view in views:
        total = view.values[members].sum(axis=0)
        with_total, with_itself = view.values @ total, np.einsum("ij,ij->i", *[view.values] * 2)
        n_others = ((members & view.has).sum() - members).clip(1)
        products += (with_total - members * with_itself) / n_others
        lengths = total @ total - members * (2 * with_total - with_itself)
        squares += view.has * lengths / n_others**2
    return products / np.sqrt(squares.clip(1e-6))


def _is_one_group(views: Sequence[Deviations], members: Array) -> bool:
    """Not so if they repeat one sample, or if they are the cohort's clusters, all shifted alike."""
    scatter = n_values = between = explained = 0.0
    for view in views:
        if (rows := members & view.has).any():
            centres, values = view.centres[rows], view.values[rows]
            inside, share = values[:, : centres.shape[1]], rows.sum() / members.sum()
            scatter += share * values.var(axis=0).sum()
            n_values += share * (np.abs(values) > 1e-3).any(axis=0).sum()
            between += share * centres.var(axis=0).sum()
            explained += share * ((centres + inside).var(axis=0) - inside.var(axis=0)).sum()
    return scatter >= _MIN_SCATTER * n_values and explained <= max(between / 2, 1)
