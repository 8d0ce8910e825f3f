"""The built-in datasets: their loaders here, and their records in `records`."""

from dataclasses import replace

import imcbench
from imcbench_plugins.datasets.records import (
    downloaded,
    embedded,
    first_arena,
    nuisance,
    second_arena,
)
from imcbench_plugins.datasets.records.display_names import DISPLAY_NAMES
from imcbench_plugins.literature import bibtex


@imcbench.hookimpl
def imcbench_datasets() -> list[imcbench.Dataset]:
    clean = [replace(r, bibtex=bibtex(r.name)) for r in [*embedded.RECORDS, *downloaded.RECORDS]]
    records = [*clean, *first_arena.RECORDS, *second_arena.RECORDS, *nuisance.records(clean)]
    return [replace(r, display_name=DISPLAY_NAMES.get(r.name, "")) for r in records]
