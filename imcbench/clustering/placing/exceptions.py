"""Recognises the few samples of the cohort that the classifier would take out of their cluster."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
import pandas as pd

from imcbench.data.views import Array, Views

_ODDS = 100_000  # against another sample's having one of the checksums


@dataclass(frozen=True, eq=False)
class Exceptions:
    """A checksum of each such sample's values, with its cluster.

    The checksums are short on purpose. Of all the rows that could be tried, one in `_ODDS` matches,
    so a match does not tell a sample's values.

    Attributes:
        checksums: sorted, and below `modulus`.
    """

    checksums: Array
    clusters: Array
    modulus: Array

    @classmethod
    def learn(cls, views: Views, labels: Array, placed: Array) -> Self:
        """`placed` has the classifier's clusters. Equal samples go where most of them are."""
        table = pd.DataFrame({"digest": _digests(views), "label": labels, "placed": placed})
        table = table.value_counts().reset_index().drop_duplicates("digest")
        digests, moved = table.digest.to_numpy(), (table.label != table.placed).to_numpy()
        modulus = _ODDS * int(moved.sum()) + 1
        while (pd.Index(digests % modulus).duplicated(keep=False) & moved).any():
            modulus = 2 * modulus + 1
        checksums = digests[moved] % modulus
        order = checksums.argsort()
        return cls(checksums[order], table.label.to_numpy()[moved][order], np.array(modulus))

    def clusters_of(self, views: Views) -> Array:
        """Per sample, its cluster if it is one of these, or else -1."""
        places = pd.Index(self.checksums).get_indexer(pd.Index(_digests(views) % self.modulus))
        return np.append(self.clusters, -1)[places]


def _digests(views: Views) -> Array:
    """A number per sample. Single precision hides the last digits, which transforms may change."""
    values = np.hstack(views, dtype="<f4") + 0  # which makes 0 of -0
    values[np.isnan(values)] = np.inf  # NaN has many forms
    digests = (blake2b(row.tobytes(), digest_size=8).digest() for row in values)
    return np.frombuffer(b"".join(digests), "<i8")
