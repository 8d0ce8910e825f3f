"""Writes each point's name beside it, where it covers no other name and no point."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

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
    from matplotlib.transforms import Bbox

    places = axes.transData.transform(points).round()
    taken = [Bbox([place - _RADIUS, place + _RADIUS]) for place in places]
    corners = axes.transData.transform(steps).round()
    taken += [Bbox([np.minimum(*ends) - 1, np.maximum(*ends) + 1]) for ends in pairwise(corners)]

    def cost(box: Bbox) -> int:
        outside = not (axes.bbox.contains(*box.p0) and axes.bbox.contains(*box.p1))
        return 2 * outside + box.count_overlaps(taken)

    for name, point, (x, y) in zip(names, points, places, strict=True):
        boxes = {}
        for lines in _LINES_AWAY:
            for side in 1, -1:
                near = x + side * (_RADIUS + 2 + 6 * (abs(lines) >= 1))
                left, right = sorted([near, near + side * _LETTER * len(name)])
                bottom = y + (lines - 0.5) * _LINE
                boxes[near, lines] = Bbox([[left, bottom], [right, bottom + _LINE - 1]])
        near, lines = min(boxes, key=lambda choice: cost(boxes[choice]))
        taken.append(boxes[near, lines])
        line = {"arrowstyle": "-", "color": "0.6", "relpos": (near < x, 0.5), "shrinkA": 0}
        axes.annotate(
            name,
            point,
            (near - x, lines * _LINE),
            textcoords="offset pixels",
            ha="left" if near > x else "right",
            va="center",
            arrowprops=line if abs(lines) >= 1 else None,
        )
