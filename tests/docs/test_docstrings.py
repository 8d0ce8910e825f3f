"""The public API's docstrings, whose examples run."""

import doctest
import inspect

import pytest

import imcbench

PUBLIC = [n for n in imcbench.__all__ if n not in ("Array", "Views", "hookimpl")]
WITH_EXAMPLES = [name for name in PUBLIC if ">>>" in getattr(imcbench, name).__doc__]


def test_the_main_functions_have_examples():
    assert {"run", "reproduce", "cluster", "estimator", "load", "hide"} <= {*WITH_EXAMPLES}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = getattr(imcbench, name)
    names = dict(vars(inspect.getmodule(code)))
    example = doctest.DocTestParser().get_doctest(code.__doc__, names, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0
