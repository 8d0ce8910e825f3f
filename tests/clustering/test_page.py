import base64
import re
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import imcbench
from boards import program
from imcbench.cli import main
from imcbench.clustering.covariates.overlap import clustered_too
from imcbench.clustering.covariates.reading import read_covariates
from imcbench.clustering.evidence.tree import Split, Tree
from imcbench.clustering.output.report import figures, page, tables
from imcbench.clustering.output.report.conclusions import conclusions
from imcbench.clustering.output.request import Request
from planted import planted

HOSTILE = "<script>{{7*7}}$\\x$&基"
METHODS = ["mean-kmeans", "kcca-diffusion"]
REQUEST = Request(command=f"imcbench cluster {HOSTILE}", seed=5, subsamples=2)
DEEP, NONE = np.full(3, 4.0), np.zeros(3)


@pytest.fixture(scope="module")
def result():
    views, _ = planted(separation=8)
    views[1][:20] = np.nan
    ids = [f"{HOSTILE}patient{number}" for number in range(120)]
    features = [[f"{HOSTILE}\x01a"] * 6, None]
    data = imcbench.MultiViewData(views, None, ids, [HOSTILE, "b"], features, notes=ids[:1])
    found = imcbench.cluster(data, method=METHODS, subsamples=0)
    time = np.random.default_rng(0).exponential(1 + 4 * found.labels)
    time[7] = -1
    columns = {f"kit {HOSTILE}": found.labels // 2, "size": views[0][:, 0], HOSTILE: time}
    frame = pd.DataFrame(columns | {"died": 1, "donor": np.repeat(ids[:4], 30)}, ids)
    covariates = read_covariates(frame, ids, (HOSTILE, "died")).adjusted("size")
    return replace(found, covariates=covariates)


@pytest.fixture(scope="module")
def html(result):
    return page.report_page(result, REQUEST)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(page, "_MAX_HEAT_MAPS", 0)
    monkeypatch.setattr(page, "_svg", lambda _: "")


def sections(html):
    _, *parts = re.split(r"<h2>(.*?)</h2>", html.replace("\xa0", " "))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(section):
    cells = (re.findall(r"<td>(.*?)</td>", row) for row in section.split("<tr>"))
    return [list(map(unescape, row)) for row in cells if row]


def pictures(html):
    svgs = map(base64.b64decode, re.findall(r'svg\+xml;base64,(.*?)"', html))
    return [[t.text for t in ElementTree.fromstring(svg).iterfind(".//{*}text")] for svg in svgs]


def answers(result):
    return [conclusion.answer for conclusion in conclusions(result, {})]


def test_the_page_opens_with_its_conclusions_in_plain_words(result, html):
    title, top = next(iter(sections(html).items()))
    assert title == "Conclusions" and "ARI" not in re.sub('src=".*?"', "", html)
    assert "120 samples were divided into 3 groups" in top and "were not tested" in top
    assert "Survival differs" in top and "size is also among the clustered" in top
    last = result.hazard_ratios().iloc[-1]
    assert f"Allowing for size, cluster 2 has the event at {last.hazard_ratio:.2f} times" in top
    assert "negative or infinite: a sample (-1)" in top


def test_the_tables_hold_the_results_own_findings(result, html):
    found = sections(html)
    counts = rows(found["Who is in each group"])
    assert ["0", "40 (100%)", "40 (100%)", "0 (0%)"] in counts
    [medians] = [row[1:] for row in counts if row[0] == "median"]
    expected = [np.median(result.data.views[0][result.labels == c, 0]) for c in range(3)]
    assert [float(cell.split()[0]) for cell in medians] == pytest.approx(expected, rel=0.01)
    assert str(result.covariates.log_rank(result.labels)) in found["Survival"]
    row = result.hazard_ratios().iloc[1]
    interval = f"{row.hazard_ratio:.2f} ({row.lower:.2f} to {row.upper:.2f})"
    assert ["1", interval, "< 0.001"] in rows(found["Survival"])
    assert len(rows(found["What marks each group"])) == 3 * 6
    assert rows(found["The data"])[1] == ["b", "4", "100", "0"]
    assert [row[0] for row in rows(found["Agreement between methods"])] == METHODS
    for words in "seed 5", "adjusted for size", "consensus", REQUEST.command:
        assert words in unescape(found["Methods"])


def test_the_numbers_at_risk_are_those_still_followed(result, html):
    [texts] = pictures(sections(html)["Survival"])
    times = np.array(texts[: texts.index(figures._label(HOSTILE))], float)
    followed = result.covariates.follow_up[HOSTILE]
    expected = [(followed[result.labels == c] >= t).sum() for c in range(3) for t in times]
    assert len(times) > 2 and list(map(int, texts[-1 - len(expected) : -1])) == expected


def test_names_stay_text_and_nothing_is_fetched(html):
    assert "<script" not in html and f"<strong>{HOSTILE}</strong>" in unescape(html)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.*?)"', html))
    assert any(text.startswith("<scrip") for text in pictures(html)[2])


def test_samples_are_named_only_when_asked(result, html, no_figures, monkeypatch):
    assert "patient" not in re.sub('src=".*?"', "", html) + str(pictures(html))
    monkeypatch.setattr(page, "_MAX_ROWS", 100)
    named = sections(page.report_page(result, replace(REQUEST, show_ids=True)))
    listed = {row[0]: int(row[1]) for row in rows(named["Samples"])}
    assert listed.items() <= dict(zip(result.ids, result.labels, strict=True)).items()
    assert len(listed) == 100 and "the first 100 of 120 rows" in named["Samples"]
    assert "patient7" in named["Conclusions"]


@pytest.mark.parametrize(
    ("valleys", "copies", "expected"),
    [
        (DEEP, 0, "The groups are distinct."),
        (np.array([0.0, 4, 4]), 0, "Only some of the groups are distinct."),
        (NONE, -3, "The groups may be slices of one gradual range."),
        (NONE, 0, "The groups may well be chance."),
    ],
)
def test_how_sure_follows_the_valleys(result, valleys, copies, expected):
    tested = {"per_sample": np.ones(120), "shuffled": [0.5], "shuffled_separation": [copies]}
    stability = replace(result.stability, valleys=valleys, separation=valleys.max(), **tested)
    assert answers(replace(result, stability=stability))[1] == expected


@pytest.mark.filterwarnings("error::FutureWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    ("died", "expected", "median"),
    [
        (1, "No difference in survival was found.", "19 (13 to 25)"),
        (0, "No sample had the event 'died', so survival cannot be compared.", "not reached"),
    ],
)
def test_equal_survival_and_no_events_are_said_in_words(result, no_figures, died, expected, median):
    days = pd.Series(result.labels).groupby(result.labels).cumcount().to_numpy()
    frame = pd.DataFrame({"days": days, "died": died}, result.ids)
    result = replace(result, covariates=read_covariates(frame, result.ids, ("days", "died")))
    found = sections(page.report_page(result, REQUEST))
    assert expected in unescape(found["Conclusions"])
    assert [row[-1] for row in rows(found["Survival"])[:3]] == [median] * 3
    assert ("Cox" in found["Methods"]) == bool(died)


def test_the_tree_shows_families_and_subgroups(result, no_figures):
    tree = Tree({2: Split(np.arange(40) // 30, 3.0, True)}, [[0, 1]], 2)
    found = sections(page.report_page(replace(result, _tree=tree), REQUEST))
    assert "distinct subgroups in cluster 2" in found["Conclusions"]
    nested = re.sub(r"</?li>|\n", "", found["How many groups"]).replace("<ul>", " (")
    assert (
        "All 120 samples (Clusters 0+1: 80 samples; one group in a division into 2 "
        "(Cluster 0: 40 samplesCluster 1: 40 samples</ul>Cluster 2: 40 samples "
        "(Subgroup 2a: 30 samples; distinctSubgroup 2b: 10 samples; distinct</ul></ul>"
    ) in nested


def test_one_group_has_no_markers_and_no_log_rank_test(result, bench, no_figures):
    method = bench.method(body="return [0] * 120")
    one = imcbench.cluster(result.data, 2, method=method, subsamples=0)
    found = sections(page.report_page(replace(one, covariates=result.covariates), REQUEST))
    assert "one group" in found["Conclusions"] and "What marks each group" not in found
    assert "cannot be compared" in found["Survival"]


def test_a_covariate_is_known_as_a_feature_by_its_name_or_its_values():
    rng = np.random.default_rng(0)
    view = np.c_[rng.normal(size=(80, 3)), rng.random(80) < 0.3, np.arange(80) == 9]
    columns = {
        "Sex": pd.Categorical(rng.choice(["f", "m"], 80)),
        "years": np.where(np.arange(80) < 8, np.nan, np.exp(view[:, 1])),
        "status": pd.Categorical(np.where(view[:, 3], "M", "U")),
        "related": view[:, 2] + rng.normal(0, 0.5, 80),
        "rare": view[:, 4],
    }
    data = imcbench.MultiViewData([view], feature_names=[["sex=f", *"abcd"]])
    assert set(clustered_too(pd.DataFrame(columns), data)) == {"Sex", "years", "status"}


def test_a_covariate_of_three_words_is_known_as_the_features_that_they_became():
    codes = np.random.default_rng(0).integers(3, size=(2, 60))
    words = pd.DataFrame(np.array(["I", "II", "III"])[codes.T], columns=["stage", "other"])
    data = imcbench.MultiViewData([np.eye(3)[codes[0]]])
    assert clustered_too(words.astype("category"), data) == {"stage": "view1"}


def test_no_covariates_median_rests_on_a_few_samples():
    tests = pd.DataFrame({"covariate": ["age"], "n": 7, "p": 0.5, "fdr": 0.5})
    ages, labels = pd.DataFrame({"age": [1.0, 2, 3, 4, 5, 77, 78]}), np.repeat([0, 1], [5, 2])
    [table] = tables.covariates(ages, tests, labels, {}, ())
    assert table.rows[1:] == [["median", "3", "too few (2)"], ["middle half", "2 to 4", "–"]]


@pytest.mark.parametrize("flags", ["--drop MRN7", "--drop=MRN7", "--drop=MRN7 --report-ids"])
def test_a_dropped_sample_is_in_the_command_only_when_asked(bench, no_figures, flags):
    pd.DataFrame(planted(60)[0][0].T).add_prefix("MRN").rename("g{}".format).to_csv("rna.csv")
    command = ["cluster", "rna.csv", "--samples-in=columns", "--clusters=3", "--subsamples=0"]
    command += ["--method=mean-kmeans", "--out=o.csv", "--report=o.html", *flags.split()]
    assert main(command) == 0
    assert ("MRN7" in Path("o.html").read_text()) == ("--report-ids" in flags)


def test_the_commands_page_fits_a_phone(bench):
    examples = Path(__file__).parents[2] / "examples"
    flags = "--categorical=exercise --na-values=-99 --clusters=3 --subsamples=0 --seed=4 "
    flags += "--survival=months,died --out=labels.csv --report=report.html"
    paths = [str(examples / "patients"), f"--covariates={examples / 'outcomes.csv'}"]
    assert main(["cluster", *paths, *flags.split()]) == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        tab = browser.new_page(viewport={"width": 390, "height": 800})
        tab.goto(Path("report.html").absolute().as_uri())
        assert tab.inner_text("pre").endswith(flags)
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        scales = tab.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
    assert len(scales) == 5 and min(scales) > 0.9
