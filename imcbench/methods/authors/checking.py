"""`imcbench.check`: runs the checks of the contract on one method, in this process."""

import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from imcbench.methods.authors.checked_method import CheckedMethod, CheckFailed, describe
from imcbench.methods.authors.checks import BASICS, OTHERS, Check
from imcbench.methods.finding import check_method_params, find_method, import_method, preset_params
from imcbench.plugin.records import Method, Params
from imcbench.plugin.targets import check_params


@dataclass(frozen=True)
class Finding:
    """The outcome of a check. It passed if there is no `fault`."""

    check: Check
    fault: str = ""

    def __str__(self) -> str:
        if not self.fault:
            return f"ok      {self.check.name}"
        lines = [*textwrap.wrap(self.fault, 90), *textwrap.wrap(f"Fix: {self.check.fix}", 90)]
        return "\n        ".join([f"FAILED  {self.check.name}", *lines])


def check(method: str | type, /, *, preset: str = "fast", params: Params | None = None) -> None:
    """Check that a method keeps the contract: a name, `module:Class`, `file.py:Class` or a class.

    Only a name brings its record, with the gaps and view counts that it declares. `params` add to
    the preset's, such as a small budget for a slow method.

    Raises:
        AssertionError: names each check that failed, what it saw and how to fix that.

    Example:
        >>> check("mean-kmeans")
    """
    __tracebackhide__ = True
    if failed := [str(f) for f in findings(method, preset, params or {}) if f.fault]:
        raise AssertionError("\n".join(["The method breaks the contract.", *failed]))


def findings(method: str | type, preset: str, params: Params) -> Iterator[Finding]:
    """One for each check, as it ends. A failure of the basics is the last."""
    checked = _prepare(method, preset, params)
    for check in BASICS + OTHERS:
        yield (finding := Finding(check, _fault(check, checked)))
        if finding.fault and check in BASICS:
            return


def _prepare(method: str | type, preset: str, params: Params) -> CheckedMethod:
    if isinstance(method, str):
        record = find_method(method)
        cls = import_method(record.target)
        if params:
            check_method_params(record, preset, params)
    else:
        record, cls = Method(name=method.__name__, target=""), method
        check_params(record.name, cls, params)
    params = {**preset_params(record, preset), **params}
    n_views = min(max(2, record.min_views), record.max_views or record.min_views + 1)
    return CheckedMethod(record, cls, params, declared=record.name == method, n_views=n_views)


def _fault(check: Check, method: CheckedMethod) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):  # of convergence, on data this small
            check.run(method)
    except CheckFailed as fault:
        return str(fault)
    except (Exception, SystemExit) as error:
        return describe(error)
    return ""
