"""`imcbench new-plugin`: a package with one working method, its record and its tests."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin import registry
from imcbench.plugin.records import Method

LONGEST_NAME = 40
_PLACES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "records.py": "$package/__init__.py",
    "method.py": "$package/method.py",
    "test_method.py": "tests/test_method.py",
}


def write_plugin(name: str, folder: Path) -> None:
    """Write the package for the method `name` into a folder that is new or empty."""
    words = _words(name)
    package = "_".join(["imcbench", *words]).lower()
    if name in ["all", *registry.records(Method)] or find_spec(package):
        raise InputError(f"The name {name!r} is taken by what is installed. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Name another with --out.")
    names = {
        "name": name,
        "package": package,
        "distribution": package.replace("_", "-"),
        "cls": "".join(word[0].upper() + word[1:] for word in words) + "Clustering",
    }
    for template, place in _PLACES.items():
        text = (files(__package__) / "template" / f"{template}.in").read_text("utf-8")
        path = folder / Template(place).substitute(names)
        write_atomically(path, Template(text).substitute(names).encode())


def _words(name: str) -> list[str]:
    if len(name) > LONGEST_NAME or not re.fullmatch("[A-Za-z]([-_]?[A-Za-z0-9])*", name):
        raise InputError(
            f"{name!r} cannot name a package. Start with a letter, and use up to {LONGEST_NAME} "
            "ASCII letters and digits with single hyphens between, as in my-method."
        )
    return re.split("[-_]", name)
