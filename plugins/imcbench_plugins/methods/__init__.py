"""The built-in methods: one module each, their records in `records`, common parts in `shared`."""

import imcbench
from imcbench_plugins.methods.records import factorisation, fusion, imputation, kernel, neural


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    families = imputation, fusion, factorisation, kernel, neural
    return [record for family in families for record in family.RECORDS]
