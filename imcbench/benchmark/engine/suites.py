"""Finds a suite by its name, or reads it from a TOML file."""

import tomllib
from dataclasses import fields
from pathlib import Path

from imcbench.benchmark.engine import option_values as parse
from imcbench.errors import InputError, unknown
from imcbench.files import exists
from imcbench.methods.finding import split_variant
from imcbench.plugin import registry
from imcbench.plugin.programs import is_program
from imcbench.plugin.records import Dataset, Suite
from imcbench.plugin.targets import split


def is_file(suite: object) -> bool:
    return str(suite).lower().endswith(".toml")


def find_suite(suite: str | Path) -> Suite:
    if not is_file(suite):
        return registry.find(Suite, str(suite))
    path = Path(suite).expanduser()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the suite {suite}: {error}") from error
    keys = {key.name for key in fields(Suite)} - {"default", "for_tuning", "runs"}
    if strays := table.keys() - keys:
        raise unknown(f"key in {suite}:", min(strays), keys)
    try:
        for params in (table.get("params", {}), *table.get("dataset_params", {}).values()):
            parse.params(params)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"In {suite}, write parameters as NAME.KEY = VALUE.") from error
    for key in filter(table.get, ["methods", "datasets"]):
        table[key] = [_beside(path.parent, key, item) for item in parse.items(table[key])]
    return Suite(**{"name": path.stem, **table})


def _beside(folder: Path, key: str, item: str) -> str:
    """A path is taken from the suite's folder if it is there, and else from the working folder."""
    file, is_path = item, item not in registry.records(Dataset)
    if key == "methods":
        file = split(item)[0] or split_variant(item)[0]
        is_path = file.endswith(".py") or is_program(file)
    return str(folder / item) if is_path and exists(folder / file) else item
