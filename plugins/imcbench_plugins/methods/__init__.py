"""The built-in methods: one module each, their records in `records`, common parts in `shared`."""

from dataclasses import replace

import imcbench
from imcbench_plugins.literature import bibtex, published
from imcbench_plugins.methods.records import factorisation, fusion, imputation, kernel, neural


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    return [
        replace(record, bibtex=bibtex(record.name), published=published(record.name))
        for family in (imputation, fusion, factorisation, kernel, neural)
        for record in family.RECORDS
    ]
