"""The experiments section: what its tables say, and that it compiles with nothing overflowing."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boards import awkward, grid, program, report
from imcbench.benchmark.report.significance import seed_tests
from imcbench.cli import main


def latex(folder, rows, *flags):
    report(folder, rows, "--format=latex", *flags)
    return (folder / "leaderboard.tex").read_text("utf-8").replace(r"\allowbreak{}", "")


def table(text, label):
    """The caption, and the rows of the table's first page by their first cell, in order."""
    caption, body = re.search(
        rf"\\caption\{{([^\n]*)\}}\\label\{{tab:{label}\}}(.*?)\\bottomrule", text, re.S
    ).groups()
    rows = [line.removesuffix(r" \\").split(" & ") for line in body.splitlines() if " & " in line]
    return caption, [(name.partition("~")[0], cells) for name, *cells in rows]


def seeded(scores, **columns):
    """Rows on one dataset, from each method's ACC by seed."""
    return [
        {"dataset": "d0", "method": method, "seed": seed, "acc": acc} | columns
        for method, values in scores.items()
        for seed, acc in enumerate(values)
    ]


def compile_log(folder):
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "leaderboard.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_the_best_two_are_marked_and_what_was_used_is_cited(tmp_path):
    scores = {"completer": [0.5], "pic": [0.7], "mine": [0.1]}
    text = latex(tmp_path, grid(scores, dataset="scene-15"))
    assert re.search(r"PIC~\\cite\{\w+\} & \\textbf\{70.00\}", text)
    assert re.search(r"COMPLETER~\\cite\{\w+\} & \\underline\{50.00\}", text)
    assert "mine & 10.00" in text
    cited = set(",".join(re.findall(r"\\cite\{(.*?)\}", text)).split(","))
    entries = (tmp_path / "leaderboard.bib").read_text("utf-8")
    assert len(cited) >= 3 and cited == set(re.findall(r"^@\w+\{(.*),", entries, re.M))


def test_one_table_has_the_selected_methods_datasets_and_rates(tmp_path):
    scores = {"a": [0.1, 0.2, 0.3], "b": [0.4, 0.5, 0.6], "c": [0.9] * 3}
    rows = [row for rate in (0, 0.3, 0.5) for row in grid(scores, rate=rate)]
    flags = "--methods=a,b", "--datasets=d0,d2", "--rates=0,0.5", "--focus=a"
    text = latex(tmp_path, rows, *flags)
    block = [
        ("b", [r"\textbf{40.00}", r"\textbf{60.00}"]),
        ("a", [r"\underline{10.00}", r"\underline{30.00}"]),
    ]
    assert table(text, "main")[1][2:] == block * 2
    assert re.findall(r"Missing rate ([\d.]+)", text) == ["0", "0.5"]
    assert (tmp_path / "figures/rates.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 27
    assert "| c " in (tmp_path / "leaderboard.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["--methods=pics"], "Did you mean 'pic'"),
        (["--rates=0.7"], "Unknown rate"),
        (["--rates=half"], "--rates takes"),
        (["--methods=pic", "--focus=b"], "Unknown method"),
        (["--methods=b", "--datasets=d1"], "No run has all"),
    ],
)
def test_a_selection_of_nothing_is_refused(tmp_path, capsys, flags, hint):
    report(tmp_path, grid({"pic": [0.5, 0.5], "b": [0.4]}))
    assert main(["report", str(tmp_path), "--format=latex", *flags]) == 2
    assert hint in capsys.readouterr().err and not (tmp_path / "leaderboard.tex").exists()


def test_marks_show_where_the_focus_method_differs_beyond_chance(tmp_path):
    mine = np.array([0.5, 0.6, 0.7, 0.8, 0.4])
    noise = np.array([0.001, -0.001, 0, 0.002, -0.002])
    scores = {"mine": mine, "below": mine - 0.02 + noise, "above": mine + 0.02 + noise}
    scores |= {"level": mine[::-1] - 0.02, "same": mine}
    caption, rows = table(latex(tmp_path, seeded(scores), "--focus=mine"), "main")
    marked = {name: found[0] for name, [cell] in rows if (found := re.findall("bullet|circ", cell))}
    assert marked == {"below": "bullet", "above": "circ"}
    assert "mine is better/worse" in caption and "5 seeds" in caption


def test_the_tests_of_a_cell_are_paired_t_tests_with_holms_correction():
    scores = pd.DataFrame({"mine": [0.5, 0.6, 0.7, 0.8], "near": [0.48, 0.55, 0.62, 0.76]})
    assert 0.025 < stats.ttest_rel(scores.mine, scores.near).pvalue < 0.05
    assert seed_tests(scores, "mine") == {"near": 1}
    assert seed_tests(scores.assign(other=[0.9, 0.1, 0.8, 0.7]), "mine") == {}
    assert seed_tests(scores[:1], "mine") == {}


def test_the_focus_methods_variants_have_their_own_table_and_cite_its_paper(tmp_path):
    own = {"base_method": "completer", "params": '{"size": 64, "rate": 1}'}
    rows = grid({"completer": [0.5]}, **own) + grid({"pic": [0.45]}, base_method="pic")
    rows += grid({"completer@small": [0.9]}, **own | {"params": '{"size": 6, "rate": 1}'})
    text = latex(tmp_path, rows, "--methods=completer,pic", "--focus=completer")
    main_rows = [("PIC", [r"\underline{45.00}"]), ("COMPLETER", [r"\textbf{50.00}"])]
    assert table(text, "main")[1][2:] == main_rows
    caption, ablation = table(text, "ablation")
    assert [name for name, _ in ablation[2:]] == ["COMPLETER@small", "COMPLETER"]
    assert "COMPLETER@small: size=6." in caption
    cited = dict(re.findall(r"^(\S+)~\\cite\{(.*?)\}", text, re.M))
    assert cited["COMPLETER@small"] == cited["COMPLETER"]


def test_the_times_of_another_machine_are_scaled_and_marked(tmp_path):
    rows = grid({"mine": [0.5]}, cpu_seconds=3)
    rows += grid({"theirs": [0.4]}, cpu_seconds=4, borrowed="standard", time_scale=0.5)
    caption, times = table(latex(tmp_path, rows), "times")
    assert times[1:] == [("theirs", [r"2.00 s \dag{}"]), ("mine", ["3.00 s"])]
    assert "multiplied by 0.50" in caption


def test_a_study_of_a_selected_method_is_a_figure_with_its_command(bench):
    mine, other = bench.method("Mine"), bench.method("Other")
    bench.run(mine, other, seeds=1)
    for method in mine, other:
        flags = [*bench.arguments(method, seeds=1)[1:], "--param=sweep.pause=0,0.001"]
        assert main(["study", "sweep", *flags]) == 0
    assert main(["report", "out", "--format=latex", "--methods=Mine", "--out=paper"]) == 0
    text = (bench.folder / "paper/leaderboard.tex").read_text("utf-8")
    [path] = re.findall(r"\\includegraphics\[.*\]\{(.*)\}", text)
    assert "sweep-mine" in path and (bench.folder / "paper" / path).is_file()
    assert "imcbench study sweep" in text and "imcbench run" in text


def test_awkward_names_compile(tmp_path):
    odd = {"α-net 中": [0.3], "x" * 150: [0.2]}
    latex(tmp_path, awkward() + grid(odd, command="imcbench run '" + "y" * 300 + "'"))
    assert "Overfull" not in compile_log(tmp_path)


def test_a_large_leaderboard_overflows_no_page(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        {"dataset": f"dataset-{d}", "method": f"method-{m}", "rate": rate, "seed": seed}
        | dict(zip(["acc", "nmi", "ari"], random.random(3), strict=True))
        | {"metrics": "acc:max,nmi:max,ari:max", "tuned": True}
        for d, m, rate, seed in np.ndindex(4, 60, 1, 2)
    ]
    text = latex(tmp_path, rows)
    assert text.count(r"\label{tab:main}") == text.count(r"\ref{tab:main}, continued") == 1
    assert not re.search("Overfull|too large", compile_log(tmp_path))


def test_the_paper_names_only_what_its_tables_show_and_as_papers_do(tmp_path):
    command = "imcbench run --methods pic,nemo,x.py:Mine,dcca --param nemo.k=1 --param pic.k=2"
    scores = {"pic": [0.5], "nemo": [0.6], "Mine": [0.4]}
    rows = grid(scores, params='{"k": 2}') + grid({"dcca": [None]}, status="skipped")
    rows = [row | {"dataset": "scene-15", "command": command} for row in rows]
    text = latex(tmp_path, rows, "--methods=pic,Mine,dcca", "--focus=pic")
    assert "imcbench run -{}-methods pic,x.py:Mine -{}-param pic.k=2" in text
    assert not re.search("nemo|dcca", text, re.I) and "scene-15" not in text and "Scene-15" in text
    assert "PIC runs with k=2, and otherwise its defaults." in text
    assert r"imcbench~\cite{imcbench}" in text
    assert "@misc{imcbench," in (tmp_path / "leaderboard.bib").read_text("utf-8")
