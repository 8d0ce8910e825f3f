"""The built-in studies."""

import imcbench
from imcbench_plugins.studies.records import fusion, kernel, training


@imcbench.hookimpl
def imcbench_studies() -> list[imcbench.Study]:
    return [*training.RECORDS, *fusion.RECORDS, *kernel.RECORDS]
