"""The built-in methods: one module each, their records in `records`, common parts in `shared`."""

import imcbench
from imcbench_plugins.methods.records import fusion, imputation, kernel, neural


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    return [*imputation.RECORDS, *fusion.RECORDS, *kernel.RECORDS, *neural.RECORDS]
