"""A value of the wrong type in a suite, program or tuning file is refused by name."""

import pytest

from imcbench import InputError
from imcbench.benchmark.engine.suites import find_suite
from imcbench.methods.tunings import read_tunings
from imcbench.plugin.programs import read_program

TUNING = {"trial": "1", "trials": "2", "datasets": '["d"]', "params": "{}"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('strict_skips = "no"', "strict_skips must be true or false, without quotes; got 'no'"),
        ("strict_skips = 0", "strict_skips must be true or false"),
        ("seeds = true", "seeds must be a whole number"),
        ("seeds = 2.5", "seeds must be a whole number"),
        ("rates = [0.5, true]", "each item of rates must be a number, without quotes; got True"),
        ('timeout = "60"', "timeout must be a number"),
        ("preset = 2026-01-01", "preset must be text in quotes"),
        ("datasets = 3", "datasets must be a list"),
        ("params.pic = 3", "each item of params must be a table"),
        ("dataset_params.cub.pic = 3", "each item of dataset_params must be a table"),
        ("default = true", "Unknown key"),
    ],
)
def test_a_suite(tmp_path, line, message):
    (path := tmp_path / "suite.toml").write_text(line)
    with pytest.raises(InputError, match=message):
        find_suite(path)


def test_a_suite_may_write_lists_as_the_flags_do(tmp_path):
    (path := tmp_path / "s.toml").write_text('methods = "a,b"\nrates = 0\ntimeout = 9', "utf-8-sig")
    suite = find_suite(path)
    assert (suite.methods, suite.rates, suite.timeout) == (["a", "b"], 0, 9)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('scaled = "false"', "scaled must be true or false"),
        ("min_views = true", "min_views must be a whole number"),
        ("presets.fast = 1", "each item of presets must be a table"),
        ("search.alpha = 1", "each item of search must be a list"),
        ('files = ["a", 1]', "each item of files must be text"),
    ],
)
def test_a_program(tmp_path, line, message):
    (path := tmp_path / "p.toml").write_text(f'command = ["{{input}}", "{{output}}"]\n{line}')
    with pytest.raises(InputError, match=message):
        read_program(path)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"trial": '"1"'}, r"In \[m\] of .*, trial must be a whole number"),
        ({"datasets": '"wine"'}, "datasets must be a list"),
        ({"params": "[1]"}, "params must be a table"),
        ({"set_to_none": '"alpha"'}, "set_to_none must be a list"),
        ({"trials": ""}, "lacks trials"),
    ],
)
def test_a_tuning(tmp_path, changed, message):
    lines = [f"{key} = {value}" for key, value in (TUNING | changed).items() if value]
    (tmp_path / "tuned.toml").write_text("\n".join(["[m]", *lines]))
    with pytest.raises(InputError, match=message):
        read_tunings(tmp_path)
