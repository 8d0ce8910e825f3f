"""The site's pages about one method and about one dataset, as blocks."""

import inspect
import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

import pandas as pd

from imcbench.benchmark.report import tallies
from imcbench.benchmark.report.blocks import Block, Heading, Link, Row, Table, number
from imcbench.benchmark.report.page import parameters
from imcbench.benchmark.report.ranking import Ranking
from imcbench.benchmark.report.rate_curves import rate_curves, rate_panels
from imcbench.benchmark.report.score_blocks import floor, score_table
from imcbench.benchmark.report.sections import Section
from imcbench.errors import InputError
from imcbench.methods.finding import import_method
from imcbench.methods.tunings import with_tuning
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method
from imcbench.text import file_name

HEAD_TO_HEAD = "head-to-head.html"


def method_profiles(sections: Sequence[Section]) -> dict[str, list[Block]]:
    runs = pd.concat(section.runs for section in sections)
    profiles = {str(name): [*_about_method(own)] for name, own in runs.groupby("method")}
    for (name,), table in parameters(sections).split_by("Method").items():
        profiles[name] += [Heading("Setting", 2), *map(_setting, table.rows)]
    for section in sections:
        panels = rate_panels(section)
        for (name,), scores in score_table(section).split_by("Method").items():
            profile = profiles[name]
            profile.append(Heading(section.title, 2))
            for ranking in section.rankings[:1]:
                profile += _wins_and_losses(ranking, name, section)
            own = {t: p for t, p in panels.items() if p.count().get(("mean", name), 0) > 1}
            stem = f"rates-{file_name(f'{name}-{section.label}')}"
            profile += rate_curves(section, own, [name, *section.methods], stem)
            profile += [Heading("Scores", 3), scores]
    return profiles


def dataset_profiles(sections: Sequence[Section]) -> dict[str, list[Block]]:
    runs = pd.concat(section.runs for section in sections)
    profiles = {str(name): [*_about_dataset(own)] for name, own in runs.groupby("dataset")}
    for section in sections:
        for (name,), scores in score_table(section).split_by("Dataset").items():
            profiles[name] += [Heading(section.title, 2), scores]
    return profiles


def _about_method(runs: pd.DataFrame) -> Iterator[Block]:
    first = runs.iloc[0]
    if first["given_method"] != first["base_method"]:
        yield f"A variant of {first['base_method']}."
    if first["run_by"]:
        yield f"Run by {first['run_by']}."
    if first["external"]:
        yield "Its labels were made outside imcbench, on the benchmark's masks."
    elif not (record := registry.described(Method).get(first["base_method"])):
        yield "It has no record in an installed plugin, so only its runs are shown."
    else:
        yield from _facts(record.summary, Paper=record.citation, Caveats=record.caveats)
        tuned_on = (with_tuning(record, {}) if "tuned" in set(runs["preset"]) else record).tuned_on
        yield from _facts(**{"Constants or setting chosen on": ", ".join(dict.fromkeys(tuned_on))})
        yield from _certificate(record)
        yield from _departures(record)


def _setting(row: Row) -> str:
    preset, datasets, precision, values = row
    trained = f" in {precision}" * (precision not in ("", "native"))
    return f"Preset {preset}: {values}. With this it ran{trained} on {datasets}."


def levels(sections: Sequence[Section]) -> dict[str, str]:
    """By method, how it was compared with its authors' code, if it was."""
    records = registry.described(Method)
    runs = pd.concat(section.runs for section in sections)
    bases = runs[~runs["external"]].groupby("method")["base_method"].first()
    return {
        str(name): f"{found.level}, {found.meaning}"
        for name, base in bases.items()
        if base in records and (found := records[base].certificate)
    }


def _certificate(method: Method) -> Iterator[Block]:
    if found := method.certificate:
        yield Heading("Compared with its authors' code", 2)
        yield f"Level {found.level}, {found.meaning}. {found.result}".strip()
        speed = f"{found.speed:g} times that of the original" if found.speed else ""
        facts = {"Set for the comparison": found.changes, "Speed": speed}
        yield from _facts(Original=f"{found.address} at {found.commit}", **facts)


def _departures(method: Method) -> Iterator[Block]:
    """The paragraph of the class's docstring that starts with "Departure"."""
    try:
        docstring = inspect.getdoc(import_method(method.target)) or ""
    except InputError as error:
        yield f"Its departures from the paper cannot be shown. {error}"
        return
    for paragraph in re.findall(r"^Departure.*?(?=\n\n|\Z)", docstring, re.M | re.S):
        lead, *points = (" ".join(p.replace("**", "").split()) for p in paragraph.split("\n- "))
        yield Heading("Departures", 2)
        yield lead.replace("`", "")
        if points:
            yield points


def _wins_and_losses(ranking: Ranking, method: str, section: Section) -> Iterator[Block]:
    if method not in ranking.methods.index:
        return
    own, rows, [metric] = ranking.names.get_loc(method), list[Row](), section.leading
    by_dataset = tallies.outcomes(ranking, metric)
    for rival in ranking.methods.index.drop(method):
        other = ranking.names.get_loc(rival)
        won, drawn, lost = (
            [name for name, table in by_dataset.items() if table[own, other] == outcome]
            for outcome in (1, 0, -1)
        )
        if won or drawn or lost:
            counts = [number(len(names), ".0f") for names in (won, drawn, lost)]
            pair = urlencode({"Preset": section.label, "First": method, "Second": rival})
            link = Link("compare", f"{HEAD_TO_HEAD}#{pair}")
            rows.append([rival, *counts, link, ", ".join(lost)])
    ratings = ranking.methods["rating"]
    yield Heading("Wins and losses", 3)
    yield (
        f"Place {(ratings > ratings[method]).sum() + 1} of {len(ratings)}, with a rating of "
        f"{ratings[method]:.0f}. Datasets are counted by {metric.name.upper()}. {tallies.RULE}"
    )
    yield Table(["Rival", "Datasets won", "Drawn", "Lost", "Head to head", "Lost on"], rows)


def _about_dataset(runs: pd.DataFrame) -> Iterator[Block]:
    if record := registry.records(Dataset).get(runs["given_dataset"].iloc[0]):
        yield from _facts(record.summary, Field=record.domain, **{"Known problems": record.caveats})
        yield from _facts(Credit=record.credit, Terms=record.terms)
    if (views := runs["n_views"].max()) > 0:
        yield f"These runs had {views:.0f} of its views."
    yield from floor(runs)


def _facts(summary: str = "", **facts: str) -> list[str]:
    """A paragraph each. The summary comes first, since the list of all pages repeats it."""
    texts = [summary, *(f"{name}: {text}" for name, text in facts.items() if text)]
    return [f"{text.rstrip('.')}." for text in texts if text]
