"""The one way to fit a method: prepare the views as its record asks, fit, and check the labels."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Self

import numpy as np

from imcbench.data.views import Array, Views, check_views
from imcbench.errors import InputError, NotApplicable
from imcbench.methods.fitting import check_labels, gaps_in, needs_filling
from imcbench.methods.hardware import gpu_prepared
from imcbench.methods.preparation import Preparation
from imcbench.methods.search import class_arguments
from imcbench.plugin.records import Method, Params
from imcbench.plugin.targets import is_file, resolve

_TAKE_VIEWS = ("predict", "predict_proba", "transform")


class PreparedMethod:
    """A method behind its preparation, with scikit-learn's interface.

    It has the method's own attributes. Those of its functions that take views, such as `predict`
    and `transform`, get them prepared as in the last fit.

    This module imports no scikit-learn, for which each worker would wait a second.

    Args:
        cls: the class that the record names.
        setting: its parameters, with `front` and multiples of K as in a search space.
    """

    unwrapped: Any
    _cls: Any
    _setting: dict[str, Any]
    _components: int

    def __init__(self, method: Method, cls: Any, setting: Params) -> None:
        arguments, components = class_arguments(method, setting, setting.get("n_clusters"), cls)
        state = {
            "__doc__": cls.__doc__,  # for help()
            "_method": replace(method, memory=None, hopeless=None),  # they cannot be pickled
            "_cls": cls,
            "_setting": dict(setting),
            "_components": components,
            "_preparation": None,
            "unwrapped": cls(**arguments),
        }
        self.__dict__.update(state)

    def fit(
        self, views: Views, y: None = None, *, meter: AbstractContextManager[Any] | None = None
    ) -> Self:
        """Cluster the samples into `labels_`. `y` is ignored, and `meter` times the method."""
        preparation = Preparation(self._method, self._components)
        device = self._setting.get("device", "auto") if self._method.accelerated else "cpu"
        with preparation.prepared(views) as prepared:
            n_samples = np.shape(prepared[0])[0]
            with gpu_prepared(str(device)), meter or nullcontext():
                labels = self.unwrapped.fit_predict(prepared)
        self.__dict__.update(_preparation=preparation, labels_=check_labels(labels, n_samples))
        return self

    def fit_predict(self, views: Views, y: None = None) -> Array:
        """Fit, and return one label per sample."""
        return self.fit(views).labels_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The method's parameters, and `front` if it is set."""
        own = self.unwrapped.get_params(deep) if hasattr(self.unwrapped, "get_params") else {}
        return {**own, **self._setting}

    def set_params(self, **params: Any) -> Self:
        """Change parameters for the next fit."""
        setting = self._setting | params
        try:
            fresh = PreparedMethod(self._method, self._cls, setting)
        except TypeError as error:
            raise InputError(f"{self._method.name}: {error}") from error
        if hasattr(self.unwrapped, "set_params"):  # it keeps what it has learnt
            self.unwrapped.set_params(**fresh.unwrapped.get_params(deep=False))
        else:
            self.unwrapped = fresh.unwrapped
        self._setting, self._components = setting, fresh._components
        return self

    def recovered(self, views: Views) -> list[Array] | None:
        """The fitted views with the method's values in their gaps, in the data's own units.

        None if it has no such values, if the gaps were filled for it, or after the front or TF-IDF.
        """
        if self._components or needs_filling(self._method, gaps_in(views)):
            return None
        if completed := getattr(self.unwrapped, "completed_", None):
            return self._in_own_units(completed)
        has_recover = hasattr(self.unwrapped, "recover")
        return self._in_own_units(self._call("recover", views)) if has_recover else None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "unwrapped" not in self.__dict__:
            raise AttributeError(name)
        value = getattr(self.unwrapped, "transform" if name == "fit_transform" else name)
        match name:
            case "fit_transform":
                return lambda views, y=None: self.fit(views).transform(views)
            case "recover":
                return self._recover
            case "completed_":
                return None if self._components else value and self._in_own_units(value)
        if name in _TAKE_VIEWS or _takes_views(value):
            return wraps(value)(partial(self._call, name))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            self.__dict__[name] = value
        elif name == "front" or name in self.get_params():
            self.set_params(**{name: value})
        else:
            setattr(self.unwrapped, name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self.unwrapped)})

    def __repr__(self) -> str:
        setting = ", ".join(f"{name}={value!r}" for name, value in self._setting.items())
        return f"estimator({self._method.name!r}{setting and ', '}{setting})"

    def __sklearn_clone__(self) -> Self:
        return type(self)(self._method, self._cls, deepcopy(self._setting))

    def __sklearn_is_fitted__(self) -> bool:
        return self._preparation is not None

    def __getstate__(self) -> dict[str, Any]:
        """A class from a user's file cannot be imported by name, so it is loaded again."""
        if not is_file(self._method.target):
            return self.__dict__
        return self.__dict__ | {"_cls": None, "unwrapped": vars(self.unwrapped)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._cls is None:
            self._cls = resolve(self._method.target)
            self.unwrapped = object.__new__(self._cls)
            self.unwrapped.__dict__.update(state["unwrapped"])

    def _call(self, name: str, /, views: Views, *args: Any, **kwargs: Any) -> Any:
        preparation = self._preparation or Preparation(self._method, self._components)
        with preparation.prepared(views) as prepared:
            return getattr(self.unwrapped, name)(prepared, *args, **kwargs)

    def _recover(self, views: Views) -> list[Array]:
        if (recovered := self._in_own_units(self._call("recover", views))) is None:
            raise NotApplicable("The data's own values cannot be recovered after TF-IDF.")
        if not self._components:
            return recovered
        given = zip(check_views(views), recovered, strict=True)
        return [np.where(np.isnan(view), guess, view) for view, guess in given]

    def _in_own_units(self, views: Views) -> list[Array] | None:
        arrays = [np.asarray(view, float) for view in views]
        return self._preparation.undo(arrays) if self._preparation else arrays


def _takes_views(value: Any) -> bool:
    return inspect.ismethod(value) and [*inspect.signature(value).parameters][:1] == ["views"]
