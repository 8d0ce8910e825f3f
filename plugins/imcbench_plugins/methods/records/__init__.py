"""Records of the methods, by family. They are apart from the code, so listing imports no torch."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from imcbench_plugins.literature import bibtex, certificate, published
from imcbench_plugins.methods.records import (
    anchor,
    factorisation,
    fusion,
    imputation,
    kernel,
    neural,
    omics,
)

FAMILIES = {
    family.__name__.rpartition(".")[2]: family.RECORDS
    for family in (imputation, fusion, factorisation, kernel, anchor, omics, neural)
}
# Its tuned.toml is a link to the generated one in leaderboards/tuning. A wheel holds the file.
_TUNING = Path(__file__).parent
ALL_RECORDS = [
    replace(
        record,
        bibtex=bibtex(record.name),
        published=published(record.name),
        certificate=certificate(record.name),
        tuning=_TUNING,
    )
    for family in FAMILIES.values()
    for record in family
]
RECORDS = [record for record in ALL_RECORDS if all(map(find_spec, record.requires))]
