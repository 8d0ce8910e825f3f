"""Methods and datasets as a paper names and cites them."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version

import pandas as pd

from imcbench.benchmark.report.latex.typesetting import breakable
from imcbench.benchmark.report.sections import Section
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method
from imcbench.text import latex_safe

_IMCBENCH = """@misc{imcbench,
  author = {{The imcbench contributors}},
  title = {imcbench: a benchmark for incomplete multi-view clustering},
  note = {Version %s}
}"""


class Citations:
    """`shown` and `datasets` have the display names, and `cited` the references so far, by key."""

    def __init__(self, sections: Sequence[Section]) -> None:
        runs = pd.concat(section.runs for section in sections)
        self._methods, self._datasets = registry.described(Method), registry.records(Dataset)
        self._bases = dict(runs[["method", "base_method"]].drop_duplicates().to_numpy())
        self._givens = dict(runs[["dataset", "given_dataset"]].drop_duplicates().to_numpy())
        self._in_runs = runs.groupby("method")["citation"].max().to_dict()
        self.shown = _display_names(self._bases, self._methods)
        self.datasets = _display_names(self._givens, self._datasets)
        self.cited: dict[str, str] = {}

    def imcbench(self) -> str:
        return "imcbench" + self._cite("imcbench", _IMCBENCH % version("imcbench"), "")

    def method(self, name: str) -> str:
        """A variant cites its base method's paper. A method without a year has no paper."""
        record = self._methods.get(self._bases[name])
        if not (record and (record.bibtex or record.year)):
            words = self._in_runs.get(name, "")
            return breakable(self.shown[name]) + self._cite(self._bases[name], "", words)
        return breakable(self.shown[name]) + self._cite(record.name, record.bibtex, record.citation)

    def dataset(self, name: str) -> str:
        record = self._datasets.get(self._givens[name])
        citation = self._cite(record.name, record.bibtex, record.credit) if record else ""
        return breakable(self.datasets[name]) + citation

    def bibliography(self) -> str:
        return "\n".join(f"{reference}\n" for reference in self.cited.values())

    def _cite(self, name: str, bibtex: str, words: str) -> str:
        """Without BibTeX, a record's citation in words becomes a reference."""
        if words and not bibtex:
            key = re.sub("[^A-Za-z0-9]+", "-", name)
            fields = f"  key = {{{key}}},\n  note = {{{latex_safe(words)}}}"
            bibtex = f"@misc{{imcbench-{key},\n{fields}\n}}"
        pieces = re.split(r"^\s*(?=@)", bibtex, flags=re.M)
        starts = (re.match(r"@\w+\s*[{(]\s*([^,\s]+)\s*,", piece) for piece in pieces)
        found = {start[1]: start.string.strip() for start in starts if start}
        self.cited |= found
        return rf"~\cite{{{','.join(found)}}}" if found else ""


def _display_names(
    bases: Mapping[str, str], records: Mapping[str, Method | Dataset]
) -> dict[str, str]:
    """`bases` has the record's name for each name in the tables. Two never become the same."""
    display = {name: record.display_name or name for name, record in records.items()}
    shown = {name: name.replace(base, display.get(base, base), 1) for name, base in bases.items()}
    taken = list(shown.values())
    return {name: text if taken.count(text) == 1 else name for name, text in shown.items()}
