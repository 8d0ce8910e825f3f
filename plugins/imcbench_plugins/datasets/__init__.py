"""The built-in datasets."""

import imcbench
from imcbench_plugins.datasets.records import downloaded, embedded


@imcbench.hookimpl
def imcbench_datasets() -> list[imcbench.Dataset]:
    return [*embedded.RECORDS, *downloaded.RECORDS]
