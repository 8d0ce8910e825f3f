"""The ranges that the built-in methods declare, and the parameters that have two names."""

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
    cls = type(build(method))
    for name, allowed in parameter_ranges(cls).items():
        for value in valid_values(allowed):
            build(method).set_params(**{name: value}).validate()
        for value in invalid_values(allowed):
            message = f"{name} of {cls.__name__} must be {allowed}; got {value!r}."
            with pytest.raises(InputError, match=re.escape(message)):
                build(method).set_params(**{name: value}).fit(VIEWS)


@pytest.mark.parametrize("method", OURS)
def test_every_number_and_choice_has_a_range(method):
    cls = type(build(method))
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
    assert str(parameter_ranges(type(build(method)))[name]) == words


@pytest.mark.parametrize("name", ["starts", "n_init"])
@pytest.mark.parametrize("method", ["daimc", "eerimvc", "img", "ueaf"])
def test_either_name_of_the_kmeans_starts_overrides_the_preset(method, name, monkeypatch):
    asked, real = set(), kmeans.KMeans

    def recording(*args, n_init, **kwargs):
        asked.add(n_init)
        return real(*args, n_init=n_init, **kwargs)

    monkeypatch.setattr(kmeans, "KMeans", recording)
    build(method, max_iter=1, **{name: 2}).fit(VIEWS)
    assert asked == {2}


def test_either_spelling_of_the_neighbours_gives_the_same_embedding():
    default, british, american = (
        build("kcca-diffusion", **params).fit(VIEWS).embedding_
        for params in ({}, {"n_neighbours": 4}, {"n_neighbors": 4})
    )
    assert (british == american).all() and (british != default).any()


@pytest.mark.parametrize("method", OURS)
def test_no_preset_sets_the_name_that_would_override_a_users_other_spelling(method):
    for preset in registry.find(Method, method).presets.values():
        for released, alias in {"starts": "n_init", "n_neighbours": "n_neighbors"}.items():
            assert alias not in preset or not hasattr(build(method), released)
