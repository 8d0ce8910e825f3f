import base64
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench.clustering.covariates.reading import read_covariates
from imcbench.clustering.output import page
from imcbench.clustering.output.page import report_page as render
from imcbench.clustering.output.request import Request
from planted import planted

HOSTILE = "<script>{{7*7}}$\\x$&基"
METHODS = ["mean-kmeans", "kcca-diffusion"]


def report_page(result):
    return render(result, Request(command="imcbench cluster", seed=0, subsamples=0))


@pytest.fixture(scope="module")
def result():
    views, labels = planted(separation=8)
    views[1][:20] = np.nan
    ids = [f"{HOSTILE}{number}" for number in range(120)]
    features = [[f"{HOSTILE}\x01"] * 6, None]
    data = imcbench.MultiViewData(views, None, ids, [HOSTILE, "b"], features, notes=[HOSTILE])
    time = np.random.default_rng(0).exponential(1 + 4 * labels)
    frame = pd.DataFrame({f"batch {HOSTILE}": labels, HOSTILE: time, "died": 1}, ids)
    found = imcbench.cluster(data, method=METHODS, subsamples=0)
    return replace(found, covariates=read_covariates(frame, ids, (HOSTILE, "died")))


@pytest.fixture(scope="module")
def html(result):
    return report_page(result)


def sections(html):
    _, *parts = re.split(r"<h[12]>(.*?)</h[12]>", html)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(section):
    cells = (re.findall(r"<td.*?>(.*?)</td>", row) for row in section.split("<tr>"))
    return [list(map(unescape, row)) for row in cells if row]


def test_the_page_shows_the_results_own_findings(result, html):
    top, reading, counts, views, samples, markers, covariates, survival, methods = sections(
        html
    ).values()
    assert "120 samples in 3 clusters" in top and "not tested against noise" in top
    assert result.doubts and all(doubt in unescape(top) for doubt in result.doubts)
    assert rows(reading)[1] == ["b", "4", "100", "20", "0"]
    assert [row[0] for row in rows(counts) if row[2] == "yes"] == ["3"]
    assert [row[3] for row in rows(counts)].count("yes") == 1
    assert [row[:2] for row in rows(views)] == [[HOSTILE, "120"], ["b", "100"]]
    listed = {row[0]: int(row[1]) for row in rows(samples)}
    assert listed == dict(zip(result.ids, result.labels, strict=True))
    assert "optimistic" in markers and len(rows(markers)) == 3 * (6 + 4)
    assert rows(covariates)[0][:5] == [f"batch {HOSTILE}", "120", "0", "chi-squared", "1.00"]
    assert str(result.covariates.log_rank(result.labels)) in survival
    assert [row[0] for row in rows(methods)] == METHODS


def test_names_stay_text_and_nothing_is_fetched(html):
    assert "<script" not in html and f"<h3>{HOSTILE}</h3>" in unescape(html)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.*?)"', html))
    _, first, _, curves = (
        [text.strip() for text in ElementTree.fromstring(base64.b64decode(svg)).itertext()]
        for svg in re.findall(r'svg\+xml;base64,(.*?)"', html)
    )
    assert HOSTILE in first and HOSTILE in curves


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("dying", [[], [0], [0, 1, 2]])
def test_a_median_time_is_reached_only_where_half_have_the_event(result, dying, monkeypatch):
    monkeypatch.setattr(page, "_MAX_HEAT_MAPS", 0)  # for speed
    monkeypatch.setattr(page, "plot", lambda *_: b"")
    died = np.isin(result.labels, dying).astype(int)
    frame = pd.DataFrame({"days": result.labels + 7.5, "died": died}, result.ids)
    covariates = read_covariates(frame, result.ids, ("days", "died"))
    survival = sections(report_page(replace(result, covariates=covariates)))["Survival"]
    medians = [f"{cluster + 7.5}" if cluster in dying else "not reached" for cluster in range(3)]
    assert [row[-1] for row in rows(survival)] == medians


def test_long_tables_are_cut_and_say_so(result, monkeypatch):
    monkeypatch.setattr(page, "_MAX_ROWS", 12)
    monkeypatch.setattr(page, "_MAX_HEAT_MAPS", 0)
    found = sections(report_page(replace(result, covariates=None)))
    assert "the first 12 of 120 rows" in found["Samples"] and "Survival" not in found
    assert len(rows(found["Samples"])) == len(rows(found["Markers"])) == 12


def test_one_group_has_no_markers_and_no_log_rank_test(result, bench):
    one = imcbench.cluster(
        result.data, 2, method=bench.method(body="return [0] * 120"), subsamples=0
    )
    found = sections(report_page(replace(one, covariates=result.covariates)))
    assert "one group" in found["Clustering report"] and "Markers" not in found
    assert "no log-rank test" in found["Survival"]
