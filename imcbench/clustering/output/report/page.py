"""Puts the report together: one HTML file that needs nothing else, and is of bounded size."""

import base64
import io
import warnings
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd
from matplotlib import style
from matplotlib.figure import Figure

from imcbench.clustering.covariates.overlap import clustered_too
from imcbench.clustering.evidence.markers import confirmed
from imcbench.clustering.findings import Findings
from imcbench.clustering.output.report import figures, tables
from imcbench.clustering.output.report.conclusions import SURE, conclusions
from imcbench.clustering.output.report.methods import methods
from imcbench.clustering.output.request import Request
from imcbench.loading.inspection import inspect

_MAX_ROWS = 2000
_MAX_HEAT_MAPS = 12
_MAX_COVARIATES = 100
# The browser sets the text of an SVG figure, so it shows letters that matplotlib's font lacks.
_STYLE = {"font.size": 10, "svg.fonttype": "none", "svg.hashsalt": "0", "text.parse_math": False}


def report_page(result: Findings, request: Request) -> str:
    """The page's HTML. Everything that came from the user's files is escaped."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["plain"] = tables.plain
    template = environment.from_string((files(__package__) / "page.html.jinja").read_text("utf-8"))
    hidden = set() if request.show_ids or result.data.ids is None else set(result.ids)
    counts, samples, overlap = result.counts(), result.table(), _clustered_too(result)
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        return template.render(
            result=result,
            request=request,
            version=version("imcbench"),
            max_rows=_MAX_ROWS,
            max_mapped=figures.MAX_MAPPED_SAMPLES,
            conclusions=conclusions(result, overlap),
            cautions=[_without(hidden, doubt) for doubt in _cautions(result)],
            scatter=_svg(figures.samples(result)),
            clusters=tables.clusters(samples, SURE),
            markers=_markers(result),
            covariates=_covariates(result, overlap, hidden),
            survival=_survival(result),
            evidence=_svg(figures.evidence(counts)) if len(counts) > 1 else None,
            tree=tables.tree(tree) if (tree := result.tree())["depth"].max() > 1 else None,
            contributions=result.contributions().dropna(axis=1, how="all"),
            agreement=result.agreement().reset_index(allow_duplicates=True),
            inspection=inspect(result.data),
            samples=samples.sort_values("confidence", kind="stable").rename(columns={"id": "ID"}),
            methods=methods(result, request),
        )


def _clustered_too(result: Findings) -> dict[str, str]:
    if (covariates := result.covariates) is None:
        return {}
    return clustered_too(pd.concat([covariates.table, covariates.follow_up], axis=1), result.data)


def _cautions(result: Findings) -> list[str]:
    """The doubts, but for those that the conclusions give in plainer words."""
    doubts = result.doubts
    told = doubts[-1:] if result.n_clusters == 1 else result.stability.doubts
    return [doubt for doubt in doubts if doubt not in told]


def _without(ids: Iterable[str], message: str) -> str:
    for name in ids:
        message = message.replace(repr(name), "a sample")
    return message


def _markers(result: Findings) -> dict[str, Any] | None:
    tested = result.markers().dropna(subset="difference")
    if tested.empty:
        return None
    views: list[dict[str, Any]] = []
    for view, table in tested.groupby("view", sort=False):
        mapped = len(views) < _MAX_HEAT_MAPS
        figure = figures.heat_map(result.data, result.labels, table, str(view)) if mapped else None
        found, n_tested = (rows["column"].nunique() for rows in (confirmed(table), table))
        views.append(
            {"name": view, "found": found, "tested": n_tested, "heat_map": figure and _svg(figure)}
        )
    return {"table": tables.markers(tested), "views": views}


def _covariates(
    result: Findings, overlap: Mapping[str, str], hidden: set[str]
) -> dict[str, Any] | None:
    if result.covariates is None or result.n_clusters == 1 or result.covariates.table.empty:
        return None
    tests = result.associations()
    first = tests.head(_MAX_COVARIATES)
    return {
        "tables": tables.covariates(result.covariates.table, first, result.labels, overlap, hidden),
        "n_more": tests["p"].count() - first["p"].count(),
        "untested": tests.loc[tests["p"].isna(), "covariate"].tolist(),
        "overlap": overlap,
    }


def _survival(result: Findings) -> dict[str, Any] | None:
    covariates = result.covariates
    if covariates is None or covariates.follow_up is None:
        return None
    time, event = covariates.survival_names
    curves, test = result.survival(), covariates.log_rank(result.labels)
    return {
        "time": time,
        "event": event,
        "test": test or covariates.survival_lines(result.labels)[0],
        "left_out": len(result.labels) - (curves["events"] + curves["censored"]).sum(),
        "figure": _svg(figures.kaplan_meier(curves, time, result.n_clusters)),
        "medians": tables.survival(curves),
        "hazards": test and tables.hazards(result.hazard_ratios(), covariates.adjust),
    }


def _svg(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
