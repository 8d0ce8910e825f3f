"""`imcbench submit`: an honest entry joins the ranking, and each kind of unfair one is refused."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import imcbench
from imcbench.benchmark.commands.submitting import with_entries
from imcbench.benchmark.results import runs_file
from imcbench.cli import main
from imcbench.plugin import registry

MINE = """
import numpy as np


class Mine:
    search = {"column": [0, 5]}

    def __init__(self, n_clusters, random_state, column=0):
        self.n_clusters, self.column = n_clusters, column

    def fit_predict(self, views):
        values = np.nan_to_num(views[0][:, self.column])
        return values.argsort().argsort() * self.n_clusters // len(values)
"""
METHOD = "mine.py:Mine"
RUN = {"methods": METHOD, "against": "league", "out": "mine", "jobs": 1, "quiet": True}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A tuned leaderboard, and a method that was tuned and run against it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("entry"))
        tune_on_wine(patch)
        Path("mine.py").write_text(MINE)
        Path("rival.py").write_text(MINE.replace("Mine", "Rival").replace("search", "unused"))
        grid = {"datasets": "breast-cancer", "rates": 0.5, "seeds": 2, "preset": "tuned", "jobs": 1}
        imcbench.run(methods="rival.py:Rival", out="league", quiet=True, **grid)
        imcbench.tune(methods=METHOD, out="mine", jobs=1, quiet=True)
        imcbench.run(**RUN)
    return folder


def tune_on_wine(patch):
    suite = imcbench.Suite(name="small", datasets=["wine"], rates=[0.5], seeds=1, for_tuning=True)
    plugins = [mine := registry.Plugin("mine", "mine 1"), *registry.plugins()]
    mine.records.append(suite)
    patch.setattr(registry, "plugins", lambda: plugins)


@pytest.fixture
def submit(finished, bench, monkeypatch, capsys):
    """Returns the exit status, and what was said on standard error."""
    shutil.copytree(finished, bench.folder, dirs_exist_ok=True)
    tune_on_wine(monkeypatch)

    def run(*flags):
        usual = [f"--method={METHOD}", "--by=A lab", "--source=mine 1.0"]
        return main(["submit", "mine", *usual, *flags]), capsys.readouterr().err

    return run


def edit(path, change):
    runs_file.write(Path(path), change(runs_file.read(Path(path))))


def own(change):
    return lambda rows: [row if row.borrowed else change(row) for row in rows]


def test_an_entry_joins_the_ranking_under_its_entrants_name(submit):
    assert submit()[0] == 0
    entries = Path("submission/leaderboards/league/entries")
    [entry] = entries.iterdir()
    assert 'source = "mine 1.0"' in (entry / "entry.toml").read_text()
    assert len(pd.read_csv(entry / "trials/runs.csv")) == 4
    shutil.copytree(entries, "league/entries")
    for _ in range(2):
        runs_file.write(Path("league"), with_entries(Path("league")))
    assert pd.read_csv("league/runs.csv").method.tolist() == ["Rival", "Rival", "Mine", "Mine"]
    assert main(["report", "league"]) == 0
    ranking = [
        line for line in Path("league/leaderboard.md").read_text().splitlines() if " s " in line
    ]
    assert [("| Mine " in line) for line in ranking if "A lab" in line and "†" in line] == [True]
    assert main(["verify", str(entry), f"--methods={METHOD}", "--sample=1"]) == 0


@pytest.mark.parametrize(
    ("path", "change", "hint"),
    [
        ("mine", lambda rows: [r for r in rows if r.seed or r.borrowed], "lacks 1 of the 2 runs"),
        ("mine", own(lambda r: replace(r, mask_hash="other")), "another mask"),
        ("mine", own(lambda r: replace(r, params='{"column": 3}')), "other parameters"),
        ("mine", own(lambda r: replace(r, precision="bfloat16")), "float32"),
        ("mine", own(lambda r: replace(r, scores={**r.scores, "acc": 1})), "A rerun differs"),
        ("mine/trials", lambda rows: rows[:-1], "not tuned like its rivals"),
    ],
    ids=["incomplete", "mask", "parameters", "precision", "forged", "fewer trials"],
)
def test_changed_rows_are_refused(submit, path, change, hint):
    edit(path, change)
    status, message = submit()
    assert status == 2 and hint in message and not Path("submission").exists()


def test_an_entry_needs_a_suites_whole_grid_even_where_its_rivals_lack_runs(submit, register):
    grid = {"datasets": ["breast-cancer"], "rates": [0.5], "seeds": 3, "preset": "tuned"}
    register(imcbench.Suite(name="wider", runs=Path("league").resolve(), **grid))
    assert "lacks 1 of the 3 runs of wider" in submit("--against=wider")[1]


def test_of_a_leaderboard_with_two_presets_an_entry_needs_only_one(submit):
    edit("league", lambda rows: [*rows, *(replace(row, preset="fast") for row in rows)])
    assert submit("--sample=1")[0] == 0
    assert "lacks 2 of the 2 runs" in submit("--preset=fast")[1]
    imcbench.run(**RUN, preset="fast")
    assert "Choose with --preset" in submit()[1]


def test_a_setting_that_did_not_win_is_refused(submit):
    tuned = Path("mine/tuned.toml")
    tuned.write_text(tuned.read_text().partition("[Mine.params]")[0] + "[Mine.params]\ncolumn = 2")
    imcbench.run(**RUN)
    assert "best trial's setting" in submit()[1]


def test_edited_code_a_variant_and_a_taken_name_are_refused(submit):
    assert "is a variant" in submit(f"--method={METHOD}@other")[1]
    assert "has Rival already" in submit("--method=rival.py:Rival")[1]
    Path("mine.py").write_text(f"{MINE}\nedited = True")
    assert "other code" in submit()[1]
