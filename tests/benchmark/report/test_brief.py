"""leaderboard.md and the terminal stay short."""

import re

from boards import grid, report, section

SCORES = {f"m{m}": [m / 10 + d / 100 for d in range(10)] for m in range(5)}


def test_the_page_has_one_compact_table_per_rate(tmp_path):
    rows = [row for rate in (0, 0.5) for row in grid(SCORES, rate=rate)]
    rows[0] |= {"status": "failed", "message": "it broke"}
    rows[1] |= {"status": "skipped", "message": "too many views"}
    rows[2] |= {"tuned": True}
    details = report(tmp_path, rows)
    page = re.sub(" +", " ", (tmp_path / "leaderboard.md").read_text("utf-8"))
    assert re.findall("#### (.*)", page) == ["Masking view, rate 0", "Masking view, rate 0.5"]
    assert "| m0 | failed | – | 2.00 t | 3.00 |" in section(page, "rate 0\n")
    assert "| m4 | **40.00** | **41.00** |" in page and "t: the method's constants" in page
    assert "it broke" in page and "too many views" in details and "(details.md)" in page
    assert len(page.splitlines()) < 60


def test_the_terminal_shows_the_ranking_and_one_methods_cells(tmp_path, capsys):
    for flags, method in ([], "m4"), (["--focus=m1"], "m1"):
        report(tmp_path, grid(SCORES), *flags)
        out = capsys.readouterr().out
        assert re.findall(r"^(m\d) +d\d ", out, re.M) == [method] * 10
        assert re.findall(r"^\d +(m\d) ", out, re.M) == ["m4", "m3", "m2", "m1", "m0"]


def test_the_page_says_how_many_seeds_its_means_have(tmp_path):
    rows = grid(SCORES)
    for more, seeds in ([], "1 seed"), ([rows[0] | {"seed": 7}], "1 to 2 seeds"):
        report(tmp_path, rows + more)
        assert f"Mean ACC over {seeds}, with" in (tmp_path / "leaderboard.md").read_text("utf-8")
