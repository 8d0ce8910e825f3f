"""An honest submission joins the ranking. No edit of its files, before or after, gains a place."""

import gc
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench.benchmark.commands.submissions import files
from imcbench.benchmark.commands.submissions.joining import with_submissions
from imcbench.benchmark.engine import backends, session
from imcbench.benchmark.results import runs_file
from imcbench.cli import main
from imcbench.plugin import registry

MINE = """
import numpy as np


class Mine:
    search = {"column": [0, 5]}
    tuned_on = ["breast-cancer"]

    def __init__(self, n_clusters, random_state, column=0):
        self.n_clusters, self.column = n_clusters, column

    def fit_predict(self, views):
        values = np.nan_to_num(views[0][:, self.column])
        return values.argsort(kind="stable").argsort() * self.n_clusters // len(values)
"""
METHOD = "mine.py:Mine"
RUN = {"methods": METHOD, "against": "league", "out": "mine", "jobs": 1, "quiet": True}
ENTRY = Path("league/entries/mine_f57afb7d.tuned")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A tuned leaderboard, and a method that was tuned, run against it and submitted."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("entry"))
        small_and_quick(patch)
        Path("mine.py").write_text(MINE)
        Path("rival.py").write_text(MINE.replace("Mine", "Rival").replace("search", "unused"))
        grid = {"datasets": "breast-cancer", "rates": 0.5, "seeds": 3, "preset": "tuned", "jobs": 1}
        imcbench.run(methods="rival.py:Rival", out="league", quiet=True, **grid)
        imcbench.tune(methods=METHOD, out="mine", jobs=1, quiet=True)
        imcbench.run(**RUN)
        usual = [f"--method={METHOD}", "--by=A lab", "--source=mine 1.0"]
        assert main(["submit", "mine", *usual, "--out=clone"]) == 0
        shutil.copytree("clone/leaderboards/league/entries", "league/entries")
    return folder


def small_and_quick(patch):
    """Tuning is on one small dataset, and no fit waits for a worker or the garbage collector."""
    suite = imcbench.Suite(name="small", datasets=["wine"], rates=[0.5], seeds=1, for_tuning=True)
    plugins = [mine := registry.Plugin("mine", "mine 1"), *registry.plugins()]
    mine.records.append(suite)
    patch.setattr(registry, "plugins", lambda: plugins)
    patch.setattr(session, "results_of", lambda runs, _: backends._in_this_process(runs))
    patch.setattr(gc, "collect", lambda: 0)


@pytest.fixture(autouse=True)
def copied(finished, bench, monkeypatch):
    shutil.copytree(finished, bench.folder, dirs_exist_ok=True)
    small_and_quick(monkeypatch)


@pytest.fixture
def command(capsys):
    """Returns the exit status, and all that was said."""

    def run(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), "".join(capsys.readouterr())

    return run


@pytest.fixture
def submit(command):
    usual = [f"--method={METHOD}", "--by=A lab", "--source=mine 1.0"]
    return lambda *flags: command("submit", "mine", *usual, *flags)


@pytest.fixture
def verify(command):
    return lambda *flags: command("verify", ENTRY, f"--methods={METHOD}", *flags)


def edit(path, change):
    runs_file.write(Path(path), change(runs_file.read(Path(path))))


def own(seeds=(0, 1, 2, 100), **values):
    """Sets columns in the method's own rows."""
    return lambda rows: [
        replace(row, **values) if row.seed in seeds and not row.borrowed else row for row in rows
    ]


def joined():
    return with_submissions(Path("league"))


def forge(rows, dataset, labels_for):
    """Give some runs or trials other predictions, and the scores that go with them."""
    submission, classes = (
        files.read(ENTRY),
        np.unique(imcbench.load(dataset).labels, False, True)[1],
    )
    predictions = submission.predictions | {files.run_name(r): labels_for(classes) for r in rows}

    def forged(all_rows):
        return [replace(row, scores={}) if row in rows else row for row in all_rows]

    changed = {"runs": forged(submission.runs), "trials": forged(submission.trials)}
    files.write(ENTRY, replace(submission, predictions=predictions, **changed))


def test_a_submission_joins_the_ranking_under_its_submitters_name(verify):
    assert 'source = "mine 1.0"' in (ENTRY / "entry.toml").read_text()
    assert len(pd.read_csv(ENTRY / "trials/runs.csv")) == 4
    for _ in range(2):
        runs_file.write(Path("league"), joined())
    league, mine = (
        pd.read_csv(f"{name}/runs.csv").set_index("method") for name in ("league", "mine")
    )
    assert league.index.tolist() == 3 * ["Rival"] + 3 * ["Mine"]
    same = ["seed", "acc", "nmi", "ari", "clusters_found", "n_views", "params", "mask_hash"]
    assert league.loc["Mine", same].equals(mine.loc["Mine", same])
    assert league.tuned["Mine"].all()  # from the class's `tuned_on`
    assert main(["report", "league"]) == 0
    ranking = [
        line for line in Path("league/leaderboard.md").read_text().splitlines() if " s " in line
    ]
    assert [("| Mine " in line) for line in ranking if "A lab" in line and "†" in line] == [True]
    status, said = verify()
    assert status == 0 and "2 runs were fitted again, and none differed" in said
    assert "trials, 4 runs were fitted again" in said


EDITS = {
    "a run removed": ("", lambda rs: [r for r in rs if r.seed or r.borrowed], "lacks 1 of the 3"),
    "mask": ("", own(mask_hash="other"), "another mask"),
    "number of clusters": ("", own([0], n_clusters=3), "another number of clusters"),
    "parameters": ("", own([0], params='{"column": 3}'), "other parameters"),
    "parameters left blank": ("", own(params=""), "other parameters"),
    "precision": ("", own(precision="bfloat16"), "float32"),
    "a second name for bad runs": ("", own([0], source_hash="other"), "the same source_hash"),
    "a skip": ("", own([0], status="skipped", scores={}, loses=False), "marked as skipped"),
    "scores": ("", own([1], scores={"acc": 0.99}, processor="another"), "predictions score"),
    "no time": ("", own([0], cpu_seconds=None), "has no time"),
    "trial scores": ("trials", own(scores={"acc": 0.99}), "predictions score"),
}


@pytest.mark.parametrize(("part", "change", "hint"), EDITS.values(), ids=EDITS)
def test_an_edit_is_refused_at_every_step(submit, verify, part, change, hint):
    edit(Path("mine", part), change)
    status, said = submit()
    assert status == 2 and hint in said and not Path("submission").exists()
    edit(ENTRY / part, change)
    status, said = verify()
    assert status == 1 and hint in said
    with pytest.raises(imcbench.InputError, match=hint):
        joined()


@pytest.mark.parametrize(
    ("part", "change", "hint"),
    [
        ("", own(preset="fast"), "no runs under preset fast"),
        ("", own(method="Rival"), "is one of Rival"),
        ("", lambda rows: [*rows, replace(rows[0], seed=7)], "a run too many"),
        ("", own([0], status="failed", scores={}), "no such run finished"),
        ("trials", lambda rows: rows[1:], "numbered from 1"),
    ],
)
def test_an_edit_after_submitting_is_refused(verify, part, change, hint):
    edit(ENTRY / part, change)
    assert hint in verify()[1]
    with pytest.raises(imcbench.InputError, match=hint):
        joined()


def test_no_other_column_reaches_the_leaderboard():
    before = joined()
    tables = {"metrics": "acc:min,nmi:min,ari:min,purity:max", "scores": {"purity": 1}}
    marks = {"n_views": 2, "truth": "own clusters", "clusters_found": 9, "untuned": True}
    names = {"base_method": "Rival", "dataset_params": '{"a": 1}', "run_by": "", "borrowed": "x"}
    others = {"key": before[0].key, "time_scale": 0.01, "unfinished": 5, "imports": '{"a": "b"}'}
    edit(ENTRY, own(**tables, **marks, **names, **others, user_columns={"note": "best"}))
    assert joined() == before and before[-1].metrics == before[0].metrics


def test_the_leaderboards_metrics_are_computed_whatever_the_submitter_ran_with(submit):
    edit("league", own(metrics="purity:max"))
    imcbench.run(**RUN, metrics="ami")
    assert submit()[0] == 0
    purities = imcbench.run(**RUN, metrics="purity").purity.tolist()
    [entry] = Path("submission/leaderboards/league/entries").iterdir()
    assert [row.scores for row in runs_file.read(entry)] == [{"purity": p} for p in purities]


def test_forged_predictions_of_one_run_are_found_by_the_default_sample(verify):
    forge(files.read(ENTRY).runs[:1], "breast-cancer", lambda classes: classes)
    assert joined()[3].scores["acc"] == 1  # which takes no fit
    for draw in range(3):
        status, said = verify(f"--draw={draw}")
        assert status == 1 and "seed 0: " in said and "rounding does not move" in said


def run_as_trial(number):
    """Make the submission that of a method whose tuning chose this trial."""
    setting = files.read(ENTRY).trials[number - 1].params
    edit(ENTRY, own(params=setting, common_params=setting))


def test_a_trial_cannot_win_by_forged_predictions(verify):
    submission = files.read(ENTRY)
    loser = next(row for row in submission.trials if row.params != submission.runs[0].params)
    run_as_trial(loser.trial)
    assert "best trial's setting" in verify()[1]
    forge([loser], "wine", lambda classes: classes)
    status, said = verify()
    assert status == 1 and f"Mine@trial{loser.trial}, wine" in said


def test_a_trial_cannot_win_by_calling_the_others_failures(verify):
    submission = files.read(ENTRY)
    loser = next(row for row in submission.trials if row.params != submission.runs[0].params)
    trials = [
        r if r is loser else replace(r, status="failed", scores={}) for r in submission.trials
    ]
    kept = {
        name: submission.predictions[name]
        for name in map(files.run_name, [loser, *submission.runs])
    }
    files.write(ENTRY, replace(submission, trials=trials, predictions=kept))
    run_as_trial(loser.trial)
    assert "recorded without scores finish here" in verify()[1]


def test_only_the_best_four_trials_have_a_second_round_and_they_must(submit, command):
    mine = registry.plugins()[0].records
    mine[0] = replace(mine[0], datasets=["wine", "wine-120"], first_round=["wine"])
    Path("mine.py").write_text(MINE.replace("[0, 5]", "[0, 3, 5]"))
    imcbench.tune(methods=METHOD, out="mine", jobs=1, quiet=True)
    imcbench.run(**RUN)
    assert submit()[0] == 0
    entry = Path("submission/leaderboards", ENTRY)
    trials = runs_file.read(entry / "trials")
    late = [row for row in trials if row.dataset == "wine-120"]
    assert (len(trials), len(late)) == (10, 4)
    loser = next(row for row in trials if row.trial not in {row.trial for row in late})
    for rows, hint in [
        ([row for row in trials if row is not late[0]], "lacks 1 of the 2 runs of a trial"),
        ([*trials, replace(loser, dataset="wine-120")], "a run too many"),
    ]:
        runs_file.write(entry / "trials", rows)
        status, said = command("verify", entry, f"--methods={METHOD}", "--against=league")
        assert status == 1 and hint in said


def test_trials_cannot_be_left_out(submit, verify):
    edit("mine/trials", lambda rows: [])
    assert "not tuned like its rivals" in submit()[1]
    submission = files.read(ENTRY)
    kept = {name: x for name, x in submission.predictions.items() if name.startswith("run")}
    files.write(ENTRY, replace(submission, trials=[], predictions=kept))
    assert "not tuned like its rivals" in verify()[1] and joined()[-1].untuned


def test_a_skip_must_be_the_methods_own(submit, verify):
    edit("mine", own([0], status="skipped", scores={}, loses=True))
    assert "recorded as skipped, and here its status is ok" in submit()[1]
    with (ENTRY / "entry.toml").open("a") as statement:
        statement.write("max_views = 9\n")
    assert "other numbers of views" in verify()[1]


def test_only_its_views_excuse_a_submissions_skip(command, register):
    grid = {"datasets": "breast-cancer,wine", "rates": 0.5, "seeds": 1, "jobs": 1, "quiet": True}
    imcbench.run(methods="rival.py:Rival", out="wide", **grid)
    target = f"{Path('mine.py').resolve()}:Mine"
    shy = imcbench.Method(name="shy", target=target, hopeless=lambda n, *_: "slow" * (n > 500))
    register(shy, imcbench.Method(name="narrow", target=target, max_views=2))
    for name, loses in ("shy", True), ("narrow", False):
        imcbench.run(methods=name, against="wide", out=name, jobs=1, quiet=True)
        assert command("submit", name, "--by=A lab", "--source=1")[0] == 0
        rows = runs_file.read(Path(f"submission/leaderboards/wide/entries/{name}.tuned"))
        assert [(row.status, row.loses) for row in rows] == [("skipped", loses), ("ok", None)]


def test_a_run_over_the_leaderboards_time_limit_is_refused(submit, register):
    grid = {"datasets": ["breast-cancer"], "rates": [0.5], "seeds": 3, "preset": "tuned"}
    register(imcbench.Suite(name="timed", runs=Path("league").resolve(), cpu_limit=60, **grid))
    edit("mine", own([2], cpu_seconds=100))
    assert "took 100 s, and the limit is 60 s" in submit("--against=timed")[1]


@pytest.mark.parametrize(
    "labels", [np.zeros(5, int), np.zeros(569), np.zeros((569, 1), int), np.array([{}] * 569)]
)
def test_predictions_must_be_a_whole_number_per_sample(labels):
    predictions = files.read(ENTRY).predictions | {"run/breast-cancer/0.5/0": labels}
    np.savez(ENTRY / "predictions.npz", **predictions)
    with pytest.raises(imcbench.InputError, match=r"predictions\.npz"):
        joined()


def test_predictions_that_are_cut_or_huge_are_refused_unread(monkeypatch):
    path = ENTRY / "predictions.npz"
    with zipfile.ZipFile(path) as archive:
        monkeypatch.setattr(files, "MOST_BYTES", sum(m.file_size for m in archive.infolist()) - 1)
    with pytest.raises(imcbench.InputError, match="unpacks to more than"):
        joined()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(imcbench.InputError, match="Cannot read"):
        joined()


def test_without_predictions_every_run_is_refitted_and_none_joins(verify):
    (ENTRY / "predictions.npz").unlink()
    assert "3 runs were fitted again" in verify("--sample=1")[1]
    with pytest.raises(imcbench.InputError, match="has no predictions"):
        joined()


def test_predictions_that_are_not_stored_are_fitted_again(submit):
    for store in "mine/store", "mine/trials/store":
        shutil.rmtree(store)
    assert submit()[0] == 0
    made = Path("submission/leaderboards", ENTRY, "predictions.npz")
    assert made.read_bytes() == (ENTRY / "predictions.npz").read_bytes()


def test_of_two_rows_of_one_name_the_planned_one_is_submitted(submit):
    other = own(params='{"column": 3}', common_params='{"column": 3}')
    edit("mine", lambda rows: [*rows, *other([row for row in rows if not row.borrowed])])
    assert submit()[0] == 0


def test_a_name_stays_its_first_submitters(submit, verify):
    assert "The name Mine is taken: A lab" in submit("--by=B lab")[1]
    shutil.move("league/entries", "kept")
    assert "The name Mine is taken: A lab" in submit("--by=B lab", "--out=clone")[1]
    shutil.move("kept", "league/entries")
    runs_file.write(Path("league"), joined())
    files.write(ENTRY, replace(files.read(ENTRY), run_by="B lab"))
    assert "is taken: A lab" in verify()[1]
    with pytest.raises(imcbench.InputError, match="is taken: A lab"):
        joined()


def test_a_method_joins_once_per_preset():
    shutil.copytree(ENTRY, ENTRY.with_name("again"))
    with pytest.raises(imcbench.InputError, match="Another folder has Mine"):
        joined()


def test_a_submission_replaces_only_its_own_of_the_same_preset(submit):
    edit("league", lambda rows: [*rows, *(replace(row, preset="fast") for row in rows)])
    assert "lacks 3 of the 3 runs" in submit("--preset=fast")[1]
    assert "This replaces your submission from mine 1.0" in submit("--out=clone")[1]
    imcbench.run(**RUN, preset="fast")
    assert "Choose with --preset" in submit()[1]
    assert submit("--preset=fast", "--out=clone")[0] == 0
    found = files.submissions_in(Path("clone/leaderboards/league")).values()
    assert [(s.preset, len(s.trials)) for s in found] == [("fast", 0), ("tuned", 4)]


def test_a_submission_needs_a_suites_whole_grid_even_where_its_rivals_lack_runs(submit, register):
    grid = {"datasets": ["breast-cancer"], "rates": [0.5], "seeds": 4, "preset": "tuned"}
    register(imcbench.Suite(name="wider", runs=Path("league").resolve(), **grid))
    assert "lacks 1 of the 4 runs of wider" in submit("--against=wider")[1]


def test_edited_code_a_variant_and_a_rivals_name_are_refused(submit, verify):
    assert "is a variant" in submit(f"--method={METHOD}@other")[1]
    Path("upper.py").write_text(MINE.replace("Mine", "RIVAL_"))
    assert "has Rival already" in submit("--method=upper.py:RIVAL_")[1]
    Path("mine.py").write_text(f"{MINE}\nedited = True")
    assert "other code" in submit()[1] and "other code" in verify()[1]


def test_code_runs_only_if_the_user_names_it(command):
    assert "--method FILE.py:Mine" in command("submit", "mine", "--by=a", "--source=b")[1]
    Path("trap.py").write_text("open('ran', 'w')")
    files.write(ENTRY, replace(files.read(ENTRY), method="trap.py:Mine"))
    assert command("verify", ENTRY)[0] == 2 and not Path("ran").exists()


def test_tuned_on_of_a_class_must_be_a_list(command):
    Path("typo.py").write_text(MINE.replace('["breast-cancer"]', '"wine"'))
    assert "tuned_on must list datasets" in command("run", "--methods=typo.py:Mine")[1]
