"""Writes each point's name beside it, where it covers no other name and no point."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np

from imcbench.data.views import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In pixels: a marker's radius, a letter's width and a line's height. Letters are not measured, so
# that the layout is the same with every build of the fonts.
_RADIUS, _LETTER, _LINE = 6, 7.5, 14
_LINES_AWAY = [0, 0.6, -0.6, *(side * lines for lines in range(1, 9) for side in (1, -1))]


def name_points(axes: "Axes", names: Sequence[str], points: Array, steps: Array) -> None:
    """Earlier names get the nearer places. A name that stands further off gets a line.

    Args:
        steps: the corners of a staircase in the plot, which names avoid too.
    """
    places = axes.transData.transform(points).round()
    corners = axes.transData.transform(steps).round()
    # A box is its left, bottom, right and top.
    taken = [np.r_[place - _RADIUS, place + _RADIUS] for place in places]
    taken += [np.r_[np.minimum(*ends) - 1, np.maximum(*ends) + 1] for ends in pairwise(corners)]
    lines, sides = np.array(list(product(_LINES_AWAY, (1, -1)))).T
    offsets = sides * (_RADIUS + 2 + 6 * (abs(lines) >= 1))
    area = axes.bbox.padded(-2 * _LETTER, 0)  # room for a name of wide letters
    for name, point, (x, y) in zip(names, points, places, strict=True):
        left, right = np.sort([x + offsets, x + offsets + sides * _LETTER * len(name)], axis=0)
        bottom = y + (lines - 0.5) * _LINE
        lows, highs, others = np.c_[left, bottom], np.c_[right, bottom + _LINE - 1], np.array(taken)
        outside = ((lows < area.p0) | (highs > area.p1)).any(axis=1)
        overlaps = (lows[:, None] < others[:, 2:]) & (highs[:, None] > others[:, :2])
        best = np.argmin(2 * outside + overlaps.all(axis=2).sum(axis=1))
        taken.append(np.r_[lows[best], highs[best]])
        is_left, offset = sides[best] < 0, (offsets[best], lines[best] * _LINE)
        line = {"arrowstyle": "-", "color": "0.6", "relpos": (is_left, 0.5), "shrinkA": 0}
        look: Any = {"ha": "right" if is_left else "left", "va": "center"}
        look["arrowprops"] = line if abs(lines[best]) >= 1 else None
        axes.annotate(name, point, offset, textcoords="offset pixels", **look)
