"""What holds in every format: names stay text, and no mark is lost."""

import re
import subprocess
import sys

from boards import awkward, grid, report
from planted import planted


def test_names_stay_text_in_the_sources(tmp_path):
    page = report(tmp_path, awkward(), "--format=latex")
    for name in r"a\|b", "&lt;script&gt;", r"50%\_x", "=1+1", r"\[x\](y)":
        assert f"| {name} |" in page
    assert "<script>" not in page
    assert (tmp_path / "leaderboard.html").read_text("utf-8").count("<script>") == 1
    latex = (tmp_path / "leaderboard.tex").read_text("utf-8")
    assert r"a\textbar{}b &" in latex and r"50\%\_x &" in latex


def test_a_name_is_no_formula_in_runs_csv(bench):
    bench.run(bench.method(), datasets=bench.dataset("=1+1", *planted()), rates=0)
    assert set(bench.saved().dataset) == {"'=1+1"}
    assert "### =1+1, masking" in bench.page()


def formats(folder, capsys, rows):
    """The terminal's text, Markdown, HTML and LaTeX, with padding and markup as single spaces."""
    report(folder, rows, "--format=latex")
    names = "details.md", "leaderboard.html", "leaderboard.tex"
    texts = [capsys.readouterr().out, *((folder / name).read_text("utf-8") for name in names)]
    return [re.sub(r"(</?(t[dh]|details|summary).*?>|[ |&])+", " ", text) for text in texts]


def test_every_format_says_on_how_many_datasets_a_method_was_tuned(tmp_path, capsys):
    rows = grid({"a": [0.9] * 3, "b": [0.5] * 3})
    assert not any("Tuned on" in text for text in formats(tmp_path, capsys, rows))
    rows[0]["tuned"] = rows[1]["tuned"] = True
    for text in formats(tmp_path, capsys, [*rows, *(row | {"masking": "entry"} for row in rows)]):
        assert "Tuned on" in text
        assert re.findall(r"\d ([ab]) .* s (\d of \d)", text) == [("a", "2 of 3"), ("b", "0 of 3")]


def test_every_format_notes_more_clusters_than_asked(tmp_path, capsys):
    rows = grid({"a": [0.9]}, n_clusters=3, clusters_found=12)
    rows += grid({"b": [0.5]}, n_clusters=3, clusters_found=3)
    *pages, latex = formats(tmp_path, capsys, rows)
    for text in pages:
        assert re.findall(r"\b([ab]) .* s 1 more clusters", text) == ["a"]
    assert re.findall(r"(\d+).00\}\\textsuperscript\{m\}", latex) == ["90"]
    assert "m: more clusters than asked for." in latex


def test_every_format_gives_the_protocol_of_its_own_masking_and_preset(tmp_path, capsys):
    _, *texts = formats(tmp_path, capsys, grid({"a": [0.9]}, masking="entry", preset="paper"))
    for text in texts:
        assert "none sees a label" in text and "published configuration" in text
        assert re.findall(r"rate of masking (\w+)", text) == ["entry"]


def test_one_methods_pages_and_summary_import_nothing_slow(tmp_path):
    report(tmp_path, grid({"a": [0.9]}))
    code = (
        "import sys, pathlib; from imcbench.benchmark.commands.board import Board; "
        "board = Board(pathlib.Path(sys.argv[1])); board.add([]); board.print_tables(board.records)"
        "; print({'matplotlib', 'scipy.stats', 'statsmodels'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert "90.00" in printed and printed.endswith("set()\n")
