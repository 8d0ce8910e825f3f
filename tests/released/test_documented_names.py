"""Every name that a release's docs showed still exists. documented.txt has one on each line."""

import inspect
import re
from dataclasses import fields
from functools import cache, reduce
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

import imcbench
from imcbench import Dataset, Masking, Method, Study
from imcbench.benchmark.engine.options import FLAGS
from imcbench.cli import _parser, main
from imcbench.loading.read_options import ReadOptions
from imcbench.plugin import hookspecs, registry
from imcbench.plugin.programs import Program
from imcbench.plugin.targets import resolve
from planted import planted

LINES = Path(__file__).with_name("documented.txt").read_text().splitlines()
READING = {field.name for field in fields(ReadOptions)} | {"fitted_transforms"}
# What each function passes on through its **options.
PASSED_ON = {
    "imcbench.run": FLAGS.keys(),
    "imcbench.load": READING,
    "imcbench.cluster": READING,
    "imcbench.estimator": {"n_clusters", "random_state"},
}
# Conventions and not names: the tests of each feature use them.
CONVENTIONS = (
    "method class",
    "study table",
    "entry-point",
    "environment",
    "--param NAME",
    "--param sweep.KEY",
    "imcbench.reproduce(",
)


@cache
def fitted(method):
    small = (
        {"max_steps": 2, "full_budget_from": None, "hidden_size": 8}
        if method == "completer"
        else {}
    )
    count = None if method == "kcca-diffusion" else 3
    return imcbench.estimator(method, n_clusters=count, **small).fit(
        imcbench.hide(planted()[0], "view", 0.2)
    )


@cache
def clustering():
    ages = pd.DataFrame({"age": range(120)}, index=[str(n) for n in range(1, 121)])
    return imcbench.cluster(planted()[0], 3, subsamples=0, covariates=ages)


@cache
def commands():
    [choices] = (action.choices for action in _parser()._actions if action.choices)
    return choices


def parameters(code):
    return inspect.signature(code).parameters


def python_name_exists(line):
    path, keyword = re.fullmatch(r"(.*?)(?:\((\w+)=\))?", line).groups()
    if match := re.fullmatch(r'imcbench\.(?:estimator\("(.*)"\)|cluster\(\.\.\.\))\.(.*)', path):
        code = reduce(getattr, match[2].split("."), fitted(match[1]) if match[1] else clustering())
    elif re.fullmatch(r"imcbench\.[A-Z]\w+\.\w+", path):
        _, cls, name = path.split(".")
        owner = imcbench.Lab() if cls == "Lab" else getattr(imcbench, cls)
        if name in getattr(owner, "__annotations__", ()):
            return True
        code = getattr(owner, name)
    else:
        code = resolve_name(path)
    return not keyword or keyword in {*parameters(code), *PASSED_ON.get(path, ())}


def command_exists(command, *words):
    if command == "list":
        return main(["list", *words]) == 0
    flags = commands()[command]._option_string_actions
    return not words or (words[0] in flags and all(w in flags[words[0]].choices for w in words[1:]))


def parameter_exists(owner, key):
    kinds = (registry.records(kind) for kind in (Method, Dataset, Masking, Study))
    return any(key in parameters(resolve(known[owner].target)) for known in kinds if owner in known)


def exists(line):
    match line.split():
        case ["imcbench", *words]:
            return command_exists(*words)
        case ["hook", name]:
            return hasattr(hookspecs, name)
        case ["program.toml", key]:
            return key in Program.__annotations__
        case ["--param", name]:
            return parameter_exists(*name.split("."))
    return python_name_exists(line)


def test_every_name_exists():
    pytest.importorskip("mofapy2")
    assert [line for line in LINES if not line.startswith(CONVENTIONS) and not exists(line)] == []


@pytest.mark.parametrize(
    "line", ["imcbench run --gone", "imcbench.run(gone=)", "--param pic.gone", "program.toml gone"]
)
def test_an_absent_name_is_noticed(line):
    assert not exists(line)
