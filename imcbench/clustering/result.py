"""The result of clustering someone's data."""

from html import escape
from pathlib import Path

from imcbench.clustering.findings import Findings
from imcbench.clustering.output.summary import summary


class Clustering(Findings):
    """What `imcbench.cluster` returns. `str()` gives the summary for people."""

    def save(self, path: str | Path) -> None:
        """Write the `model`, which `imcbench assign` and `load_model` read."""
        self.model.save(path)

    def __str__(self) -> str:
        return summary(self)

    def __repr__(self) -> str:
        return "\n\n".join([str(self), *(f"Warning: {doubt}" for doubt in self.doubts)])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
