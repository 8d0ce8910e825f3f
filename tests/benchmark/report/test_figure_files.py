"""Which files a format writes, and which figures it draws."""

import re

import numpy as np
import pytest

from boards import grid, report, save_runs
from imcbench.benchmark.report import figure_files, figures
from imcbench.cli import main

SCORES = {"a": [0.9] * 5, "b": [0.5] * 5, "c": [0.1] * 5}
ROWS = grid(SCORES) + grid({"a": [1]}, rate=0)
PAGES = {"leaderboard.md", "details.md", "leaderboard.html"}
PNGS = {f"figures/{name}-fast.png" for name in ("ranks", "rates", "time")}


@pytest.fixture
def drawings(monkeypatch):
    """What was to be drawn. The files get a stand-in, which is quicker."""
    calls = []
    monkeypatch.setattr(figures, "drawn", lambda draw, _: calls.append(draw) or b"a figure")
    return calls


def files(folder):
    names = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not name.startswith(".")} - {"runs.csv"}


def shown(page):
    return set(re.findall(r"^!\[.*\]\((.*)\)$", page, re.M))


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        ([], PAGES | PNGS),
        (["--format=markdown"], {"leaderboard.md", "details.md"} | PNGS),
        (["--format=html"], {"leaderboard.html"}),
        (["--format=latex"], PAGES | {"leaderboard.tex", "leaderboard.bib", "figures/rates.pdf"}),
    ],
)
def test_a_format_writes_its_files_and_no_dead_link(tmp_path, drawings, flags, written):
    save_runs(tmp_path, ROWS)
    assert main(["report", str(tmp_path), *flags]) == 0
    assert files(tmp_path) == written
    assert len(drawings) == sum(name.startswith("figures/") for name in written)
    for page in tmp_path.glob("*.md"):
        assert set(re.findall(r"\]\((.*?)\)", page.read_text("utf-8"))) <= {*written, "runs.csv"}


def test_only_a_figure_whose_numbers_changed_is_drawn_again(tmp_path, drawings):
    report(tmp_path, ROWS)
    drawings.clear()
    assert shown(report(tmp_path, ROWS)) == PNGS and not drawings
    report(tmp_path, [row | {"cpu_seconds": 2} for row in ROWS])
    assert [draw.func for draw in drawings] == [figures.against_time]


def test_a_changed_file_or_drawing_code_is_drawn_again(tmp_path, drawings, monkeypatch):
    report(tmp_path, ROWS)
    (tmp_path / "figures/time-fast.png").write_text("from another checkout")
    (tmp_path / "figures/ranks-fast.png").unlink()
    report(tmp_path, ROWS)
    assert len(drawings) == 3 + 2
    monkeypatch.setattr(figure_files, "_drawing_code", lambda: "another version")
    report(tmp_path, ROWS)
    assert len(drawings) == 3 + 2 + 3


def test_a_page_that_draws_nothing_shows_no_outdated_figure(tmp_path, drawings):
    report(tmp_path, ROWS)
    page = report(tmp_path, [row | {"cpu_seconds": 2} for row in ROWS], "--format=latex")
    assert shown(page) == PNGS - {"figures/time-fast.png"} and "A figure belongs here" in page


@pytest.mark.parametrize(("flags", "place"), [([], "figures"), (["--format=site"], "site/figures")])
def test_a_figure_goes_with_its_runs_and_the_users_own_stays(tmp_path, drawings, flags, place):
    report(tmp_path, ROWS, *flags)
    assert files(tmp_path / place)
    (tmp_path / place / "mine.png").write_text("mine")
    report(tmp_path, ROWS[:5], *flags)
    assert files(tmp_path / place) == {"mine.png"}


@pytest.mark.parametrize(
    ("flags", "first"), [([], "m6"), (["--format=latex", "--focus=m0"], "m0")], ids=["png", "pdf"]
)
def test_the_curves_are_the_means_with_their_deviations(tmp_path, drawings, flags, first):
    rows = [
        {"dataset": "d0", "method": f"m{m}", "rate": rate, "seed": seed}
        | {"acc": (m + 3 - 2 * rate + seed) / 20}
        for m, rate, seed in np.ndindex(7, 2, 3)
    ]
    report(tmp_path, rows, *flags)
    [figure] = [draw() for draw in drawings if draw.func is figures.against_rate]
    [axes], [legend] = figure.axes, figure.legends
    *names, rest = (text.get_text() for text in legend.texts)
    assert names == list(dict.fromkeys([first, "m6", "m5", "m4", "m3", "m2"]))[:5]
    grey, *bands = axes.collections
    assert rest == "other methods" and len(grey.get_segments()) == 7
    curves = zip(names, legend.legend_handles[:5], axes.lines[::-1], bands[::-1], strict=True)
    for name, key, line, band in curves:
        top = 5 * int(name[1]) + 20
        assert key.get_color() == line.get_color()
        np.testing.assert_allclose(line.get_xydata(), [[0, top], [1, top - 10]])
        assert band.get_paths()[0].get_extents().intervaly == pytest.approx([top - 15, top + 5])


@pytest.mark.parametrize(
    ("form", "suffix"), [("markdown", "png"), ("latex", "pdf"), ("site", "svg")]
)
def test_a_figure_is_the_same_each_time_and_a_dollar_stays_text(tmp_path, form, suffix):
    rows = [row for rate in (0, 1) for row in grid({"$_per_$": [0.5]}, rate=rate)]
    report(tmp_path, rows, f"--format={form}")
    [path] = [tmp_path / name for name in files(tmp_path) if name.endswith(suffix)]
    first = path.read_bytes()
    path.unlink()
    report(tmp_path, rows, f"--format={form}")
    assert path.read_bytes() == first and (suffix != "svg" or b">$_per_$<" in first)
