"""leaderboard.tex, a document whose tables can be pasted into a paper, and its leaderboard.bib."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from imcbench import registry
from imcbench.records import Dataset, Method
from imcbench.report.leaderboard import partial_notice
from imcbench.report.overall import extent, ranking_table, title
from imcbench.report.parts import Part
from imcbench.report.styles import Plain
from imcbench.report.tables import mean_and_spread
from imcbench.text import latex_safe

DOCUMENT, BIBLIOGRAPHY = "leaderboard.tex", "leaderboard.bib"
_SCORES_ACROSS = 6
_PREAMBLE = r"""% Generated from runs.csv by imcbench. The tables need only the package booktabs.
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=1.5cm]{geometry}
\usepackage{booktabs}
\begin{document}"""
_SIGNS = {"tuned": "t", "filled": "f", "fewer clusters": "c", "external": "e"}
_LEGEND = {
    "t": "constants chosen on this dataset",
    "f": "gaps filled with column means",
    "c": "fewer clusters than asked for",
    "e": "labels made outside imcbench",
}


class References:
    """The entries of the methods and datasets cited so far, from their records."""

    def __init__(self) -> None:
        self.entries: dict[str, str] = {}
        self._methods, self._datasets = registry.records(Method), registry.records(Dataset)

    def method(self, name: str) -> str:
        record = self._methods.get(name)
        return self._cite(name, record.bibtex, record.citation) if record else ""

    def dataset(self, name: str) -> str:
        record = self._datasets.get(name)
        return self._cite(name, record.bibtex, record.credit) if record else ""

    def _cite(self, name: str, bibtex: str, words: str) -> str:
        if words and not bibtex:
            key = re.sub("[^A-Za-z0-9]+", "-", name)
            bibtex = (
                f"@misc{{imcbench-{key},\n  key = {{{key}}},\n  note = {{{latex_safe(words)}}}\n}}"
            )
        keys = []
        for entry in re.split(r"^\s*(?=@)", bibtex, flags=re.M):
            if found := re.match(r"@\w+\s*[{(]\s*([^,\s]+)\s*,", entry):
                keys.append(found[1])
                self.entries[found[1]] = entry.strip()
        return rf"~\cite{{{','.join(keys)}}}" if keys else ""


def documents(parts: Sequence[Part]) -> dict[str, str]:
    """The content of both files, by name."""
    references = References()
    blocks = [_PREAMBLE, *partial_notice(parts, Plain(), False)]
    for part in parts:
        names = dict(part.runs[["method", "registered"]].to_numpy())
        methods = {m: latex_safe(m) + references.method(name) for m, name in names.items()}
        names = dict(part.runs[["dataset", "source_dataset"]].to_numpy())
        datasets = {d: latex_safe(d) + references.dataset(name) for d, name in names.items()}
        blocks += [*_rankings(part), *_scores(part, methods, datasets)]
    if references.entries:
        blocks.append("\\bibliographystyle{plain}\n\\bibliography{leaderboard}")
    return {
        DOCUMENT: "\n\n".join([*blocks, "\\end{document}\n"]),
        BIBLIOGRAPHY: "\n".join(f"{entry}\n" for entry in references.entries.values()),
    }


def _rankings(part: Part) -> Iterator[str]:
    for ranking in part.rankings:
        header, rows = ranking_table(ranking, Plain())
        rows = [list(map(latex_safe, row)) for row in [header, *rows]]
        places = ranking.ranks.mean(axis=1).round(9).rank(method="dense")
        for row, place in zip(rows[1:], places, strict=True):
            row[2] = _marked(row[2], place)
        elsewhere = " †: timed on another machine." * bool(ranking.borrowed.any())
        caption = f"{title(ranking)}. {part.title}. Mean rank over {extent(ranking)}.{elsewhere}"
        yield _table(latex_safe(caption), "rl" + "r" * (len(header) - 2), [_row(rows[0])], rows[1:])


def _scores(part: Part, methods: Mapping[str, str], datasets: Mapping[str, str]) -> Iterator[str]:
    """Per masking and rate, methods × datasets, in as many tables as the page's width needs."""
    width = len(part.metrics)
    across = max(1, _SCORES_ACROSS // max(width, 1))
    order = part.places.mean(axis=1).groupby("method").mean().sort_values(kind="stable").index
    for (masking, rate), facts in part.facts.groupby(["masking", "rate"]) if width else []:
        names = list(facts.index.unique("dataset"))
        for start in range(0, len(names), across):
            group = names[start : start + across]
            rows = [
                [methods[m], *(c for d in group for c in _cells(part, (d, masking, rate, m)))]
                for m in order
            ]
            spans = [rf"\multicolumn{{{width}}}{{c}}{{{datasets[name]}}}" for name in group]
            firsts = range(2, 2 + width * len(group), width)
            header = [
                _row(["", *spans]),
                " ".join(rf"\cmidrule(lr){{{first}-{first + width - 1}}}" for first in firsts),
                _row(["Method", *[latex_safe(name.upper()) for name in part.metrics] * len(group)]),
            ]
            rows = [row for row in rows if set(row[1:]) != {"--"}]
            used = {*"".join(re.findall(r"\\textsuperscript\{(\w+)\}", str(rows)))}
            caption = latex_safe(f"{part.title}, masking {masking}, rate {rate:g}.") + (
                r" Percentages: mean $\pm$ standard deviation over the seeds."
                r" \textbf{Best} and \underline{second best}; --: not run."
            )
            caption += "".join(
                f" {sign}: {text}." for sign, text in _LEGEND.items() if sign in used
            )
            yield _table(caption, "l" * (1 + width * len(group)), header, rows)
        yield r"\clearpage"


def _cells(part: Part, entry: tuple) -> list[str]:
    if entry not in part.means.index:
        return ["--"] * len(part.metrics)
    notes = str(part.facts.loc[entry, "notes"])
    absent = next((status for status in ("failed", "timeout") if status in notes), "--")
    means, spreads, places = (
        t.loc[[entry]].iloc[0] for t in (part.means, part.spreads, part.places)
    )
    cells = [
        absent if pd.isna(mean) else _marked(latex_safe(mean_and_spread(mean, spread)), place)
        for mean, spread, place in zip(means, spreads, places, strict=True)
    ]
    if signs := "".join(sign for mark, sign in _SIGNS.items() if mark in notes):
        cells[0] += rf"\textsuperscript{{{signs}}}"
    return cells


def _marked(text: str, place: float) -> str:
    command = {1.0: "textbf", 2.0: "underline"}.get(place)
    return rf"\{command}{{{text}}}" if command else text


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(caption: str, columns: str, header: list[str], rows: Sequence[Sequence[str]]) -> str:
    top = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{caption}}}"]
    body = [r"\toprule", *header, r"\midrule", *map(_row, rows), r"\bottomrule"]
    return "\n".join(
        [*top, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", r"\end{table}"]
    )
