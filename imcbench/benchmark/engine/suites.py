"""Finds a suite by its name, or reads it from a TOML file."""

from dataclasses import fields
from pathlib import Path

from imcbench.benchmark.engine import option_values as parse
from imcbench.files import exists
from imcbench.methods.finding import split_variant
from imcbench.plugin import registry
from imcbench.plugin.programs import is_program
from imcbench.plugin.records import Dataset, Suite
from imcbench.plugin.targets import split
from imcbench.plugin.toml_files import check_types, read_toml

_TYPES = {f.name: f.type for f in fields(Suite) if f.name not in ("default", "for_tuning", "runs")}
# A list may also be written as on the command line, as in methods = "all".
_TYPES |= dict.fromkeys(["methods", "datasets", "masking", "metrics"], list[str] | str)
_TYPES |= {"rates": list[float] | float | str, "seeds": int | list[int] | str}


def is_file(suite: object) -> bool:
    return str(suite).lower().endswith(".toml")


def find_suite(suite: str | Path) -> Suite:
    if not is_file(suite):
        return registry.find(Suite, str(suite))
    path = Path(suite).expanduser()
    table = read_toml(path, "suite")
    check_types(table, _TYPES, suite)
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
