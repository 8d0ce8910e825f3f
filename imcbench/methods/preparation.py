"""The steps between the views that a user gives and those that a method gets."""

from collections.abc import Iterator
from contextlib import contextmanager

from imcbench.data.front import Projector
from imcbench.data.prepare import Filler, Scaler, gaps_known_to_scale
from imcbench.data.views import Array, Views, check_views
from imcbench.errors import InputError
from imcbench.plugin.records import Method


class Preparation:
    """The front, then scaling, then filling, as far as the setting and the record ask.

    It learns from the first views that it prepares, and repeats that on later ones.
    """

    def __init__(self, method: Method, components: int) -> None:
        self._steps: list[Scaler | Filler | Projector] = []
        if components:
            self._steps += [Scaler(), Filler(keep_missing_views=True), Projector(components)]
        if method.scaled:
            self._steps.append(Scaler())
        if method.gaps != "entries":
            self._steps.append(Filler(keep_missing_views=method.gaps == "views"))
        self._fills_unscaled = method.gaps != "entries" and not method.scaled
        self.widths: list[int] | None = None

    @contextmanager
    def prepared(self, views: Views) -> Iterator[Views]:
        """The views as the method gets them, for a block that calls the method."""
        if not self._steps:
            yield views
            return
        views, is_new = check_views(views), self.widths is None
        widths = [view.shape[1] for view in views]
        if not is_new and widths != self.widths:
            raise InputError(f"The fitted views had {self.widths} features; got {widths}.")
        for step in self._steps:
            before, views = views, step.fit_transform(views) if is_new else step.transform(views)
        self.widths = widths
        # A method may scale by itself. Filled values must not count in that.
        with gaps_known_to_scale(*(views, before) if self._fills_unscaled else ((), ())):
            yield views

    def undo(self, views: Views) -> list[Array] | None:
        """Prepared views in the data's own units, or None after TF-IDF."""
        restored: list[Array] | None = list(views)
        for step in reversed(self._steps):
            restored = restored and step.undo(restored)
        return restored
