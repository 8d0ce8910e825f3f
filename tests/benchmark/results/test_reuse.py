"""No result is lost, fitted twice or replaced in silence."""

import json
import shutil
from dataclasses import replace

import pytest

from bench import scores
from boards import grid, report
from imcbench import Method, Metric, reproduce
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import distinct_names
from imcbench.benchmark.results.partial import describe_grid, is_partial
from imcbench.benchmark.results.schema import RUN_NAME, RunRecord
from imcbench.cli import main
from imcbench.plugin import registry
from planted import planted

FRAGILE = "assert not (HERE / 'break').exists()"


def test_runs_csv_alone_resumes_and_refit_runs_again(bench, capsys):
    method = bench.method()
    bench.run(method)
    before = bench.saved()
    shutil.rmtree(bench.out / "store")
    assert main(bench.arguments(method, seeds=3)) == 0
    assert len(bench.fits()) == 3 and "Reused 2 of 3 results" in capsys.readouterr().out
    assert bench.saved()[:2].drop(columns="command").equals(before.drop(columns="command"))
    assert main([*bench.arguments(method), "--refit"]) == 0
    assert len(bench.fits()) == 5 and "Reused 0 of 2 results" in capsys.readouterr().out


def test_without_the_store_only_a_new_metric_or_a_longer_limit_costs_a_fit(bench):
    declines = bench.method("Declines", "import imcbench; raise imcbench.NotApplicable('no')")
    methods = declines, bench.method("Plain"), bench.method("Slow", "time.sleep(600)")
    for options, fitted in [
        ({}, ["Declines", "Plain", "Slow"]),
        ({}, []),
        ({"metrics": "purity"}, ["Plain"]),
        ({"timeout": 0.6}, ["Slow"]),
        ({"metrics": "purity"}, []),
    ]:
        before = len(bench.fits())
        bench.run(*methods, **{"seeds": 1, "timeout": 0.5} | options)
        assert [name for name, *_ in bench.fits()[before:]] == fitted
        shutil.rmtree(bench.out / "store", ignore_errors=True)


def test_stability_resumes_from_runs_csv_too(bench):
    options = {"datasets": bench.dataset("unlabelled", planted()[0]), "clusters": 3, "seeds": 1}
    first = bench.run(method := bench.method(), **options)
    shutil.rmtree(bench.out / "store")
    assert scores(bench.run(method, **options)) == scores(first) and len(bench.fits()) == 2


def test_a_method_goes_on_in_the_precision_of_its_rows(bench):
    (bench.out).mkdir()
    report(bench.out, grid({"completer": [0.5]}, precision="bfloat16", preset="tuned"))
    assert set(bench.run("completer", dry_run=True).precision) == {"bfloat16"}


@pytest.mark.parametrize("keeps_store", [True, False])
def test_a_failed_rerun_erases_no_score(bench, capsys, keeps_store):
    first = bench.run(method := bench.method(body=FRAGILE), seeds=1)
    if not keeps_store:
        shutil.rmtree(bench.out / "store")
    (bench.folder / "break").touch()
    assert main([*bench.arguments(method, seeds=1), "--refit"]) == 1
    message = capsys.readouterr().err
    assert "Kept 1 finished row" in message and "AssertionError" in message
    assert scores(bench.saved()) == scores(first) == scores(bench.run(method, seeds=1))
    assert len(bench.fits()) == 2


def test_a_machine_with_too_little_memory_erases_no_score(bench):
    first = bench.run("mean-kmeans", seeds=1)
    assert bench.run("mean-kmeans", seeds=1, memory="1k").status.tolist() == ["skipped"]
    assert scores(bench.saved()) == scores(first)


def test_the_failure_of_edited_code_stands_beside_the_old_score_until_it_is_mended(bench):
    bench.run(bench.method(), seeds=1)
    bench.run(bench.method(body="1 / 0"), seeds=1)
    assert bench.saved().status.tolist() == ["ok", "failed"]
    assert "ZeroDivisionError" in bench.page() and "| Plain (source " in bench.page()
    bench.run(bench.method(body="1 / 1"), seeds=1)
    assert bench.saved().status.tolist() == ["ok"] and "(source" not in bench.page()


def test_each_replacement_is_announced_with_its_count_and_reason(bench, capsys):
    def notice(**options):
        bench.run(bench.method(body=options.pop("body", "")), **options)
        return capsys.readouterr().err

    assert "Replaced" not in notice() + notice()
    assert "Replaced 2 rows of Plain that had other code." in notice(body="pass")
    wait = {"params": {"Plain": {"pause": 0.001}}, "replace": True}
    assert "Replaced 2 rows of Plain that had other parameters and code." in notice(**wait)
    bench.dataset("planted", *planted(seed=1))
    assert "Replaced 1 row of Plain that had other data." in notice(**wait, seeds=1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"datasets": "other/planted.npz"}, "data"),
        ({"methods": "other/plain.py:Plain"}, "source files"),
        ({"params": {"Plain": {"pause": 0.001}}}, "parameters"),
        ({"params": {"mar": {"ratio": 0.1}}}, "masks"),
        ({"clusters": 2}, "numbers of clusters"),
    ],
)
def test_a_run_of_the_same_name_erases_no_other_and_is_told_apart(bench, capsys, change, reason):
    def run(methods=None, **options):
        bench.run(methods or method, seeds=1, masking="mar", debug=True, **options)
        return capsys.readouterr().err

    (bench.folder / "other").mkdir()
    bench.dataset("other/planted", *planted(seed=1))
    shutil.move(bench.method(body="pass").rpartition(":")[0], "other")
    method = bench.method()
    assert "Kept" not in run()
    first = bench.saved().iloc[0]
    assert f"Kept 1 earlier row of Plain that had other {reason}." in run(**change)
    assert "Kept" not in run(**change)
    assert len(bench.saved()) == 2 and bench.saved().seconds[0] == first.seconds
    shown = distinct_names(runs_file.to_frame(runs_file.read(bench.out)))
    assert not shown.duplicated(RUN_NAME).any()
    assert main(["report", "out", "--out=copy"]) == 0
    assert len(bench.saved(bench.folder / "copy")) == 2
    run(replace=True)
    assert len(bench.saved()) == 1


def test_each_run_of_one_name_can_be_reproduced(bench):
    (bench.folder / "other").mkdir()
    shutil.move(bench.method(body="return np.arange(120) % 2").rpartition(":")[0], "other")
    first = {"method": bench.method(), "dataset": bench.data}
    asked = [
        first,
        first | {"params": {"Plain": {"pause": 0.001}}},
        first | {"method": "other/plain.py:Plain"},
        first | {"dataset": bench.dataset("other/planted", *planted(seed=1))},
    ]
    runs = [
        bench.run(a["method"], datasets=a["dataset"], params=a.get("params"), seeds=1, debug=True)
        for a in asked
    ]
    for options, run in zip(asked, runs, strict=True):
        again = reproduce(bench.out, **options)
        assert again.scores == again.recorded == run.iloc[0][[*again.scores]].to_dict()
        assert bool(again.estimator.pause) == ("params" in options)


def test_an_edited_metric_scores_again_even_without_the_store(bench, register, capsys):
    register(Metric(name="mine", target="score.py:score", bounds=(0, 1)))

    def run(method, score):
        (bench.folder / "score.py").write_text(f"def score(true, predicted): return {score}")
        shutil.rmtree(bench.out / "store", ignore_errors=True)
        return bench.run(bench.method(method), seeds=1, metrics="mine").iloc[0]

    assert run("One", "0.25").mine == run("One", "0.25  # a remark").mine == 0.25
    assert len(bench.fits()) == 1 and "has changed" not in capsys.readouterr().err
    run("Two", "0.5")
    assert "Metric mine has changed since it scored rows of One." in capsys.readouterr().err
    assert run("One", "0.5").mine == 0.5 and "has changed" not in capsys.readouterr().err
    with pytest.warns(UserWarning, match="must lie between 0 and 1"):
        assert run("One", "50").failed_metrics == "mine"


def test_a_board_is_complete_when_its_rows_are(bench):
    method = bench.method()
    bench.run(method, seeds=1)
    planned = bench.run(method, seeds=[0, 1, 3], dry_run=True)
    stopped = bench.saved().assign(unfinished=2, grid=planned.grid[0], command="not read")
    stopped.to_csv(bench.out / "runs.csv", index=False)
    for seed, partial in (1, True), (3, False):
        bench.run(method, seeds=[seed])
        assert ("is partial" in bench.page()) == partial


@pytest.mark.parametrize("seeds", [None, "x", [[0]], [[0, 10**15]]])
def test_a_stopped_command_with_a_damaged_grid_stays_partial(seeds):
    row = RunRecord(unfinished=1)
    whole = json.loads(describe_grid({name: [getattr(row, name)] for name in RUN_NAME}))
    assert not is_partial([replace(row, grid=json.dumps(whole))])
    assert is_partial([replace(row, grid=json.dumps(whole | {"seed": seeds}))])


def test_a_change_in_what_the_record_asks_for_is_announced_too(bench, register, capsys):
    register(record := Method(name="mine", target=bench.method()))
    bench.run("mine", seeds=1)
    registry.plugins()[-1].records[:] = [replace(record, scaled=True)]
    bench.run("mine", seeds=1)
    assert "Replaced 1 row of mine that had other code." in capsys.readouterr().err
