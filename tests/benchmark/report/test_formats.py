"""What holds in every format: names stay text, and no mark is lost."""

import io
import re
import subprocess
import sys

import pytest
from matplotlib.figure import Figure

from boards import awkward, grid, report
from imcbench.benchmark.report.figures import literal_text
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


def test_a_dollar_stays_text_in_any_figure():
    def save():
        figure = Figure((2, 1))
        figure.subplots().plot(["a", "$_per_$"], [0, 1])
        figure.savefig(io.BytesIO(), format="png")

    with pytest.raises(ValueError, match="per"):
        save()
    with literal_text():
        save()


def test_a_plain_table_needs_no_pandas():
    code = "import sys, imcbench.benchmark.report.markup; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
