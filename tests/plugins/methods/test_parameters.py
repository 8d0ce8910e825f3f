"""The ranges that the built-in methods declare."""

import math
import re
from dataclasses import fields

import pytest

import imcbench
from imcbench import InputError, Method
from imcbench.plugin import registry
from imcbench_plugins.methods.shared import kmeans
from imcbench_plugins.methods.shared.parameters import (
    Above,
    AtLeast,
    AtMost,
    Choices,
    parameter_ranges,
)
from planted import planted

OURS = [m.name for m in registry.records(Method).values() if m.target.startswith("imcbench_")]
# A seed may be a generator, and a device may have any index, as in `cuda:1`.
WITHOUT_RANGE = {"random_state", "device", "callback"}
VIEWS = imcbench.hide(planted()[0], "view", 0.3)


def build(method, **params):
    return imcbench.estimator(method, **{"n_clusters": 3, "random_state": 0} | params)


def invalid_values(allowed):
    values = ["no such value"] if allowed.optional else ["no such value", None]
    if isinstance(allowed, Choices):
        return values
    for bound in allowed.bounds:
        step = {AtLeast: -1, AtMost: 1}.get(type(bound), 0)
        values.append(bound.limit + step * (1 if allowed.whole else 1e-9))
    return [*values, math.nan, math.inf, *([2.5] if allowed.whole else [])]


def valid_values(allowed):
    if isinstance(allowed, Choices):
        return allowed.values
    steps = {AtLeast: 0, AtMost: 0, Above: 1e-9}
    return [bound.limit + steps.get(type(bound), -1e-9) for bound in allowed.bounds]


@pytest.mark.parametrize("method", OURS)
def test_values_inside_a_range_pass_and_those_outside_are_refused_in_full(method):
    cls = type(build(method).unwrapped)
    for name, allowed in parameter_ranges(cls).items():
        for value in valid_values(allowed):
            build(method).set_params(**{name: value}).validate()
        for value in invalid_values(allowed):
            message = f"{name} of {cls.__name__} must be {allowed}; got {value!r}."
            with pytest.raises(InputError, match=re.escape(message)):
                build(method).set_params(**{name: value}).fit(VIEWS)


@pytest.mark.parametrize("method", OURS)
def test_every_number_and_choice_has_a_range(method):
    cls = type(build(method).unwrapped)
    expected = {field.name for field in fields(cls) if field.type is not bool} - WITHOUT_RANGE
    assert set(parameter_ranges(cls)) == expected


@pytest.mark.parametrize(
    ("method", "name", "words"),
    [
        ("dccae", "batch_size", "a whole number from 2 up"),  # from two classes further up
        ("fusion-penalty", "power", "a number above 0 and below 1"),
        ("completer", "scaling", "one of view, feature, none"),
    ],
)
def test_a_range_in_words(method, name, words):
    assert str(parameter_ranges(type(build(method).unwrapped))[name]) == words


@pytest.mark.parametrize("method", ["daimc", "eerimvc", "img", "ueaf"])
def test_the_given_kmeans_starts_override_the_preset(method, monkeypatch):
    asked, real = set(), kmeans.KMeans

    def recording(*args, n_init, **kwargs):
        asked.add(n_init)
        return real(*args, n_init=n_init, **kwargs)

    monkeypatch.setattr(kmeans, "KMeans", recording)
    build(method, max_iter=1, starts=2).fit(VIEWS)
    assert asked == {2}
