"""What the papers say: references, and the scores that they report.

In `references.bib`, the comment above an entry names the methods and datasets that cite it.
`scores.csv` holds percentages under masking `view`. The DCP paper's table gives the baselines at
more rates. It has no row for COMPLETER: its own row is DCP, a different method.
`certificates.toml` says how each method was compared with its authors' code.
"""

import csv
import re
import tomllib
from importlib.resources import files

from imcbench import Certificate, Published

_SOURCES = {
    "completer": "Lin et al., COMPLETER, CVPR 2021, Table 1",
    "dcp": "Lin et al., DCP, TPAMI 2022, the table of rates in its repository",
    "rac-dmvc": "RAC-DMVC, AAAI 2026, as a baseline",
    "rac-dmvc-own": "Dong et al., RAC-DMVC, AAAI 2026, Table 1; its code reports the best epoch",
    "dcg": "Zhang et al., DCG, AAAI 2025, Table 1; its code reports the best epoch",
    "dcg-rival": "DCG, AAAI 2025, Table 1, as a baseline",
}
_HERE = files(__name__)
_ENTRIES = re.findall(r"^% (.+)\n(@(?:.+\n)+)", (_HERE / "references.bib").read_text("utf-8"), re.M)
_SCORES = list(csv.DictReader((_HERE / "scores.csv").read_text("utf-8").splitlines()))
_CERTIFICATES = tomllib.loads((_HERE / "certificates.toml").read_text("utf-8"))


def bibtex(name: str) -> str:
    return "\n".join(entry for users, entry in _ENTRIES if name in users.split())


def certificate(method: str) -> Certificate | None:
    return Certificate(**_CERTIFICATES[method]) if method in _CERTIFICATES else None


def published(method: str) -> tuple[Published, ...]:
    return tuple(
        Published(
            dataset=row["dataset"],
            rate=float(row["rate"]),
            scores={metric: float(row[metric]) / 100 for metric in ("acc", "nmi", "ari")},
            source=_SOURCES[row["source"]],
        )
        for row in _SCORES
        if row["method"] == method
    )
