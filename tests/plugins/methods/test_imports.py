"""A run's key covers the modules that its method imports, so a method imports only its own."""

import importlib
import sys

import pytest

from imcbench import Method
from imcbench.plugin import registry

PACKAGE = "imcbench_plugins.methods"
TARGETS = {
    m.name: m.target for m in registry.records(Method).values() if m.target.startswith(PACKAGE)
}
BASE_CLASSES = {
    "dccae": {"dcca"},
    **{name: {"completer"} for name in ("dcp", "dcg")},
    **{name: {"divide"} for name in ("rac-dmvc", "corregen")},
}


@pytest.fixture
def imported_with():
    """Imports a module as if for the first time, and returns the plugin modules that came along."""

    def loaded():
        return {name for name in sys.modules if name.startswith("imcbench_plugins")}

    def import_afresh(module):
        importlib.import_module(module)
        return loaded()

    before = {name: sys.modules.pop(name) for name in loaded()}
    yield import_afresh
    for name in loaded():
        del sys.modules[name]
    sys.modules.update(before)


@pytest.mark.parametrize("method", TARGETS)
def test_a_method_imports_no_record_literature_or_other_method(method, imported_with):
    module = TARGETS[method].partition(":")[0]
    others = imported_with(module) - {"imcbench_plugins", PACKAGE}
    parts = {name.removeprefix(f"{PACKAGE}.").partition(".")[0] for name in others}
    assert parts == {module.split(".")[2], "shared", *BASE_CLASSES.get(method, ())}


def test_the_methods_are_listed_after_one_was_imported(imported_with):
    imported_with(f"{PACKAGE}.fusion.base")  # its package has the name of a family of records
    assert [m.name for m in sys.modules[PACKAGE].imcbench_methods()] == list(TARGETS)
