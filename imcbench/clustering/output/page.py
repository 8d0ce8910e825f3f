"""The report of a clustering: one HTML file that needs nothing else, and is of bounded size."""

import base64
import io
import warnings
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from imcbench.clustering.findings import Findings
from imcbench.clustering.output import page_figures
from imcbench.clustering.output.plot import plot
from imcbench.clustering.output.request import Request
from imcbench.clustering.output.summary import headline, shown
from imcbench.loading.inspection import inspect

_MAX_ROWS = 2000
_MAX_HEAT_MAPS = 12
_MARKERS_PER_CLUSTER = 15
_MAX_FDR = 0.05
_HEADINGS = {
    "fdr": "FDR",
    "id": "ID",
    "mean_of_others": "mean of others",
    "runner_up": "runner-up",
    "second_choice": "second choice",
}
# The browser sets the text of an SVG figure, so it shows letters that matplotlib's font lacks.
_STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "0", "text.parse_math": False}


def report_page(result: Findings, request: Request) -> str:
    """The page's HTML. Everything that came from the user's files is escaped."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters.update(shown=shown, heading=lambda name: _HEADINGS.get(name, name))
    template = environment.from_string((files(__package__) / "page.html.jinja").read_text("utf-8"))
    counts = result.counts()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        return template.render(
            result=result,
            version=version("imcbench"),
            max_rows=_MAX_ROWS,
            max_mapped=page_figures.MAX_MAPPED_SAMPLES,
            max_fdr=_MAX_FDR,
            headline=headline(result).splitlines(),
            counts=counts,
            evidence=_svg(page_figures.evidence(counts)) if len(counts) > 1 else None,
            contributions=result.contributions().dropna(axis=1, how="all"),
            agreement=result.agreement().reset_index(allow_duplicates=True),
            inspection=inspect(result.data),
            **_samples(result),
            markers=_markers(result) if result.n_clusters > 1 else [],
            survival=_survival(result),
        )


def _samples(result: Findings) -> dict[str, Any]:
    samples = result.table()
    clusters = samples.groupby("cluster", as_index=False).agg(
        samples=("id", "size"), stability=("stability", "mean"), confidence=("confidence", "mean")
    )
    apart = {
        cluster: ", ".join(
            f"{'higher' if row['difference'] > 0 else 'lower'} {row['feature']}"
            for row in rows.to_dict("records")
        )
        for cluster, rows in result.traits().groupby("cluster")
    }
    return {
        "samples": samples.sort_values("confidence", kind="stable"),
        "clusters": clusters.assign(traits=clusters["cluster"].map(apart)),
        "overview": _data_url(plot(result, "png"), "png"),
    }


def _markers(result: Findings) -> list[dict[str, Any]]:
    """Per view with a feature that could be tested: its counts, strongest rows and heat map."""
    sections: list[dict[str, Any]] = []
    by_view = result.markers().dropna(subset="difference").groupby("view", sort=False)
    each = np.clip(
        _MAX_ROWS // max(1, by_view.ngroups * result.n_clusters), 1, _MARKERS_PER_CLUSTER
    )
    for view, table in by_view:
        section = {
            "view": view,
            "n_tested": table["column"].nunique(),
            "n_found": table.loc[table["fdr"] < _MAX_FDR, "column"].nunique(),
            "table": table.groupby("cluster").head(each).drop(columns=["view", "column"]),
            "heat_map": None,
        }
        if len(sections) < _MAX_HEAT_MAPS:
            figure = page_figures.heat_map(result.data, result.labels, table, str(view))
            section["heat_map"] = _svg(figure)
        sections.append(section)
    return sections


def _survival(result: Findings) -> dict[str, Any] | None:
    covariates = result.covariates
    if covariates is None or covariates.follow_up is None:
        return None
    time, event = covariates.follow_up.columns
    curves = covariates.survival(result.labels)
    table = curves.groupby("cluster").agg(samples=("at_risk", "first"), events=("events", "sum"))
    halved = curves[curves["survival"].round(9) <= 0.5].groupby("cluster")["time"].first()
    table["median time"] = halved.astype(object).reindex(table.index, fill_value="not reached")
    return {
        "time": time,
        "event": event,
        "table": table.reset_index(),
        "test": covariates.log_rank(result.labels),
        "figure": _svg(page_figures.kaplan_meier(curves, time, result.n_clusters)),
    }


def _svg(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return _data_url(buffer.getvalue(), "svg+xml")


def _data_url(image: bytes, image_type: str) -> str:
    return f"data:image/{image_type};base64,{base64.b64encode(image).decode()}"
