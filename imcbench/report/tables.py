"""The scores of each cell, and those that papers report for it."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from imcbench.report import figures
from imcbench.report.entries import CASE
from imcbench.report.parts import Part
from imcbench.report.styles import Plain

_PUBLISHED = (
    "The published figures are not ours, and are never ranked. Their authors drew other masks, "
    "and may have chosen settings or epochs by the true labels. Δ is ours minus theirs."
)


def score_rows(part: Part, style: Plain) -> dict[Any, list[str]]:
    """Per cell and method, what stands under `score_header`."""
    means, spreads, places = (t.to_dict("index") for t in (part.means, part.spreads, part.places))
    rows = {}
    for entry, facts in part.facts.to_dict("index").items():
        scores = [mean_and_spread(means[entry][m], spreads[entry][m]) for m in part.metrics]
        firsts = [places[entry][m] == 1 for m in part.metrics]
        rows[entry] = [
            *(
                style.best(text) if first else text
                for text, first in zip(scores, firsts, strict=True)
            ),
            *(seconds(facts[name], facts["borrowed"]) for name in ("seconds", "cpu_seconds")),
            str(facts["seeds"]),
            facts["notes"],
        ]
    return rows


def score_header(part: Part, style: Plain) -> list[str]:
    return [*(style.text(name.upper()) for name in part.metrics), "Time", "CPU", "Seeds", "Notes"]


def cell_tables(part: Part, style: Plain) -> Iterator[str]:
    """Per dataset and masking, the scores against the rate, and then a table for each rate."""
    tables: dict[Hashable, list[list[str]]] = {}
    for (*case, method), row in score_rows(part, style).items():
        tables.setdefault(tuple(case), []).append([style.text(method), *row])
    for (dataset, masking), runs in part.runs.groupby(CASE[:2]):
        yield _curves(part, str(dataset), str(masking), style)
        for rate, cell in runs.groupby("rate"):
            yield style.heading(f"{dataset}, masking {masking}, rate {rate:g} ({part.preset})", 3)
            yield _missing(cell)
            yield style.table(
                ["Method", *score_header(part, style)], tables[dataset, masking, rate]
            )


def published_table(part: Part, style: Plain) -> Iterator[str]:
    """Our means beside the papers'."""
    rows, sources = [], dict[str, int]()
    for entry, paper in sorted(part.published(), key=lambda found: found[0]):
        dataset, _, rate, method = entry
        row = [style.text(dataset), f"{rate:g}", style.text(method)]
        for name, ours in zip(part.metrics, part.means.loc[[entry]].iloc[0], strict=True):
            theirs = 100 * paper.scores.get(name, float("nan"))
            row += [number(ours), number(theirs), number(ours - theirs, "+.1f")]
        rows.append([*row, str(sources.setdefault(paper.source, len(sources) + 1))])
    if rows:
        names = [style.text(name.upper()) for name in part.metrics]
        header = [text for name in names for text in (name, f"{name} published", "Δ")]
        yield style.heading(f"Beside published scores ({part.preset})", 3)
        yield style.paragraph(_PUBLISHED)
        yield style.table(["Dataset", "Rate", "Method", *header, "Source"], rows, left=3)
        yield style.paragraph(_listed(sources, style))


def number(value: float, form: str = ".2f") -> str:
    """Rounded twice, so that the last bits of a sum cannot tip a printed digit."""
    return "–" if pd.isna(value) else format(round(float(value), 9) + 0.0, form)


def mean_and_spread(mean: float, spread: float) -> str:
    return number(mean) + ("" if pd.isna(spread) else f" ± {number(spread)}")


def seconds(value: float, borrowed: bool) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.{2 if value < 10 else 0}f} s{' †' * bool(borrowed)}"


def _listed(sources: Mapping[str, int], style: Plain) -> str:
    return "Sources: " + " ".join(f"({n}) {style.text(source)}." for source, n in sources.items())


def _curves(part: Part, dataset: str, masking: str, style: Plain) -> str:
    for metric, higher in list(part.metrics.items())[:1]:
        means, spreads = (
            table[metric].loc[dataset].loc[masking].unstack()
            for table in (part.means, part.spreads)
        )
        means = means.dropna(axis=1, how="all")
        if (means.count() > 1).any():
            title = f"{dataset}, masking {masking} ({part.preset})"
            draw = partial(figures.against_rate, means, spreads, metric, higher, title)
            name = f"rate {dataset} {masking} {part.preset}"
            return style.figure(name, f"{metric.upper()} against the missing rate: {title}", draw)
    return ""


def _missing(cell: pd.DataFrame) -> str:
    def shares(prefix: str) -> str:
        means = {of: cell[f"{prefix}_{of}"].mean() for of in ("samples", "views", "entries")}
        return ", ".join(f"{number(100 * share, '.1f')} % of {of}" for of, share in means.items())

    if not cell["missing_entries"].any():
        return ""
    native = cell["native_missing_entries"].any()
    own = f" The data came with gaps in {shares('native_missing')}." if native else ""
    return f"Gaps are in {shares('missing')}.{own}"
