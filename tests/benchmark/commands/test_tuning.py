"""`imcbench tune`, and the preset that it makes."""

import json
import shlex
import tomllib
from dataclasses import replace

import numpy as np
import pytest

import imcbench
from imcbench import Dataset, InputError, Method, Metric, Suite
from imcbench.benchmark.commands.tuning import rule
from imcbench.benchmark.results.schema import RunRecord
from imcbench.cli import main
from imcbench.methods.finding import check_method_params, preset_params
from imcbench.methods.search import class_arguments, trial_settings
from imcbench.methods.tunings import read_tunings
from imcbench.plugin import registry
from imcbench.plugin.targets import resolve
from imcbench_plugins.methods.records import ALL_RECORDS
from planted import planted

DIAL = """
import numpy as np


class Dial:
    search = {search}

    def __init__(self, n_clusters, random_state, size=1, mode="a"):
        self.n_clusters, self.size, self.mode = n_clusters, size, mode

    def fit_predict(self, views):
        if self.size == 99:
            raise RuntimeError("too large")
        right = self.size == 2 * self.n_clusters and np.nanmin(views[0]) > 0
        return np.nan_to_num(views[0][:, 0]).round() if right else np.arange(len(views[0])) % 2
"""


def steps(bench, name, n_clusters):
    """Data whose values, when rounded, are the classes."""
    labels, noise = np.arange(36) % n_clusters, np.random.default_rng(0).random((2, 36, 3))
    return bench.dataset(name, list(labels[:, None] + 1 + noise / 10), labels)


@pytest.fixture
def dial(bench):
    """Writes a method that is right only with size 2K, and on views that no front has scaled."""
    bench.data = steps(bench, "steps", n_clusters=3)

    def write(search='{"size": [1, 99, "2K"], "mode": ["a", None]}'):
        (bench.folder / "dial.py").write_text(DIAL.format(search=search))
        return "dial.py:Dial"

    return write


def tune(bench, *methods, **options):
    options = bench.options(rates=0, seeds=1, debug=True, **options)
    return imcbench.tune(methods=methods, quiet=True, **options)


def chosen(bench):
    return tomllib.loads((bench.out / "tuned.toml").read_text())


def test_the_planted_setting_wins_and_becomes_the_preset(bench, dial):
    runs = tune(bench, dial())
    assert len(runs) == 12 and (runs["status"] == "failed").sum() == 4
    first_best = runs.loc[runs["acc"] == 1, "method"].iloc[0]
    winner = chosen(bench)["Dial"]
    assert (winner["params"]["size"], winner["params"]["front"]) == ("2K", "none")
    assert f"Dial@trial{winner['trial']}" == first_best

    other = steps(bench, "other", n_clusters=4)
    board = bench.run(
        "dial.py:Dial", bench.method(), datasets=[bench.data, other], rates=0, preset="tuned"
    ).set_index(["method", "dataset"])
    assert set(board.loc["Dial", "acc"]) == {1}
    assert set(board.index[board["tuned"]]) == {("Dial", "steps")}
    assert set(board.index[board["untuned"]].get_level_values(0)) == {"Plain"}
    assert "untuned" in bench.page()
    (bench.out / "tuned.toml").unlink()  # the rows alone say how to repeat them
    again = imcbench.reproduce(bench.out, method="dial.py:Dial", dataset=other, seed=0)
    assert again.estimator.size == 8 and again.scores == again.recorded


def test_a_record_ships_its_tuning_and_a_later_one_comes_first(bench, dial, register):
    tune(bench, dial())
    shipped, target = bench.out.rename(bench.folder / "shipped"), dial()
    (shipped / "tuned.toml").write_text((shipped / "tuned.toml").read_text().replace("Dial", "my"))
    register(Method(name="my", target=target, search={"size": [7]}, tuning=shipped))
    assert imcbench.estimator("my", preset="tuned", n_clusters=3, random_state=0).size == 6

    def row(preset):
        return bench.run("my@a", seeds=1, rates=0, preset=preset, dry_run=True).iloc[0]

    assert json.loads(row("tuned")["params"])["size"] == "2K"
    assert row("tuned")["tuned"] and not row("fast")["tuned"]
    tune(bench, "my", trials=1)
    assert json.loads(row("tuned")["params"]) == {"front": "none"}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("too large", "too big", r"tuned for other code\."),
        ('"2K"]', '"3K"]', "other code and another search space"),
    ],
)
def test_a_tuning_serves_only_the_code_and_space_that_it_was_made_for(bench, dial, old, new, fault):
    tune(bench, method := dial(), trials=1)
    file = bench.folder / "dial.py"
    file.write_text(f"# a remark\n{file.read_text()}")
    assert not bench.run(method, preset="tuned", dry_run=True)["stale_tuning"].any()
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{fault}.*imcbench tune --methods dial.py:Dial --out"):
        bench.run(f"{method}@variant", preset="tuned")
    tune(bench, method, trials=1)
    assert not bench.run(method, preset="tuned", dry_run=True)["stale_tuning"].any()


def test_a_tuning_knows_the_files_that_its_trials_read(bench, register):
    register(Method(name="my", target=bench.method(body="open(HERE / 'config')"), search={}))
    (bench.folder / "config").write_text("1")
    imcbench.tune(methods="my", trials=1, quiet=True, **bench.options(seeds=1))
    assert not bench.run("my", preset="tuned", dry_run=True)["stale_tuning"].any()
    (bench.folder / "config").write_text("2")
    with pytest.raises(InputError, match="tuned for other code"):
        bench.run("my", preset="tuned")


@pytest.mark.parametrize(("size", "is_stale"), [(1, False), (2, True)])
def test_a_shipped_tuning_for_another_space_is_used_and_marked(
    bench, dial, register, size, is_stale
):
    register(record := Method(name="my", target=dial(), search={"size": [1]}))
    tune(bench, "my", trials=1, out="shipped")
    shipped = replace(record, search={"size": [size]}, tuning=bench.folder / "shipped")
    registry.plugins()[-1].records[:] = [shipped]
    runs = bench.run("my", bench.method(), preset="tuned", seeds=1, debug=True)
    assert runs.set_index("method")["stale_tuning"].to_dict() == {"my": is_stale, "Plain": False}
    assert ("another search space: my." in bench.page()) == is_stale


def test_a_tuning_that_lacks_its_end_is_refused(bench, dial):
    tune(bench, dial(), trials=1)
    *lines, _ = (bench.out / "tuned.toml").read_text().splitlines(keepends=True)
    for end in range(4, len(lines) + 1):
        (bench.out / "tuned.toml").write_text("".join(lines[:end]))
        with pytest.raises(InputError, match="Delete it, and tune again"):
            read_tunings(bench.out)


def test_a_dry_run_counts_a_methods_trials_in_one_row(bench, dial, capsys):
    options = bench.options(rates=0, seeds=1, dry_run=True)
    runs = imcbench.tune(methods=[dial(), bench.method()], **options)
    [row] = [line.split() for line in capsys.readouterr().out.splitlines() if "Dial" in line]
    assert row[:5] == ["Dial", "steps", "0", "12", "0"]
    assert "--methods dial.py:Dial --datasets" in runs["command"][0]


def test_shards_and_a_second_command_reuse_the_trials(bench, dial):
    words = ["tune", f"--methods={dial()}", f"--datasets={bench.data}", "--trials=2", "--jobs=1"]
    for shard in "0/2", "1/2":
        assert main([*words, "--out=out", f"--shard={shard}"]) == 0
    assert not (bench.out / "tuned.toml").exists()
    before = bench.saved(bench.out / "trials")
    assert main([*shlex.split(before["command"][0])[1:], "--out=out"]) == 0
    assert bench.saved(bench.out / "trials")["seconds"].tolist() == before["seconds"].tolist()
    assert chosen(bench)["Dial"]["trial"] == 1 and set(before["seed"]) == {100}


def test_the_recorded_command_leaves_out_a_method_without_a_space_and_its_parameters(bench, dial):
    params = {"Plain": {"front": "pca"}, "Dial": {"mode": "a"}}
    [command] = set(tune(bench, dial(), bench.method(), params=params, trials=1)["command"])
    assert "Dial.mode" in command and "Plain" not in command
    assert main([*shlex.split(command)[1:], "--out=out", "--jobs=1"]) == 0


def test_a_given_parameter_is_not_searched_and_none_is_kept(bench, dial):
    tune(bench, dial(), params={"Dial": {"mode": None, "front": "none"}})
    [row] = bench.run("dial.py:Dial", seeds=1, preset="tuned", debug=True)["params"]
    assert json.loads(row) == {"front": "none", "mode": None, "size": "2K"}
    assert chosen(bench)["Dial"]["trials"] == 3


@pytest.mark.parametrize(
    ("search", "words"),
    [
        ('{"sise": [1]}', "Mend the search space of Dial. Unknown parameter of Dial: 'sise'"),
        ('{"size": [1, "large"]}', "Dial.size must be a number; got 'large'"),
        ('{"size": 3}', "give size a list of values"),
        ('{"size": []}', "give size a list of values"),
        ('{"front": ["ica"]}', "front must be none or pca"),
        ('{"random_state": [1, 2]}', "set by the harness"),
        ("[1, 2]", "Write the search space of Dial as"),
        ("None", "None of these methods has a search space"),
    ],
)
def test_a_bad_space_stops_before_any_run(bench, dial, search, words):
    with pytest.raises(InputError, match=words):
        tune(bench, dial(search))
    assert not bench.out.exists()


def test_a_method_that_was_never_tuned_runs_on_its_defaults_and_is_told_how_to_tune(bench, dial):
    [run] = bench.run(dial(), seeds=1, debug=True).itertuples()
    assert (run.preset, run.status, run.untuned, run.params) == ("tuned", "ok", True, "{}")
    bench.run(bench.method(), seeds=1, debug=True)
    assert "Never tuned, so run on their defaults: Dial, Plain. To tune" in bench.page()


def test_a_damaged_tuning_names_the_remedy(bench, dial):
    bench.out.mkdir()
    for text in "[Dial", "Dial = 3", "[Dial]\ntrial = 1":
        (bench.out / "tuned.toml").write_text(text)
        with pytest.raises(InputError, match="Delete it, and tune again"):
            bench.run(dial(), preset="tuned")


def test_bad_data_of_the_second_round_stops_the_tuning_before_any_fit(bench, register):
    register(Method(name="my", target=bench.method(), search={}))
    steps(bench, "early", 3)
    bench.dataset("late", planted()[0])
    suite = 'datasets = ["early.npz", "late.npz"]\nfirst_round = ["early"]\nseeds = 1\nrates = [0]'
    (bench.folder / "two.toml").write_text(suite)
    with pytest.raises(InputError, match="needs labels, and late has none"):
        imcbench.tune(suite="two.toml", methods="my", clusters=3, out=bench.out, debug=True)
    assert not bench.fits()


def test_data_without_labels_cannot_tune(bench, dial):
    with pytest.raises(InputError, match="needs labels"):
        tune(bench, dial(), datasets=bench.dataset("bare", planted()[0]), clusters=3)


def trial_rows(metric, **scores):
    """By dataset, each trial's score. None is a failure."""
    same = {"metrics": metric, "largest_class": 0.25}
    return [
        RunRecord(dataset=d, trial=t, common_params=f"s{t}", scores=own, **same)
        for d, values in scores.items()
        for t, value in enumerate(values, 1)
        for own in [{} if value is None else {metric.partition(":")[0]: value}]
    ]


def test_the_best_mean_wins_and_a_failure_scores_as_one_cluster():
    rows = trial_rows("acc:max", a=[0.6, 0.5, None], b=[0.6, 0.5, 0.2], c=[0.2, 0.8, 0.9])
    rows += trial_rows("acc:max", none=[None] * 3)
    assert rule.mean_scores(rows) == pytest.approx({2: 0.6, 1: 1.4 / 3, 3: 0.45})
    assert rule.winning_trial(rows) == "s2"  # the first has the better mean rank


def test_under_an_unknown_metric_a_failure_is_the_worst_and_a_tie_goes_to_the_earlier_trial():
    rows = trial_rows("error:min", a=[3, 1, None, 1], b=[3, 1, 1, 1])
    assert [*rule.mean_scores(rows).items()] == [(2, -1), (4, -1), (3, -2), (1, -3)]


@pytest.mark.parametrize("metric", registry.records(Metric).values(), ids=lambda m: m.name)
def test_a_metric_states_the_score_of_one_cluster_rightly(metric):
    score = resolve(metric.target)(np.array([0, 0, 0, 1, 2]), np.zeros(5, int))
    assert metric.name == "f-score" or metric.one_cluster(0.6) == pytest.approx(score)


def test_the_best_four_go_on_and_the_best_over_both_rounds_wins(bench, register):
    """A pause of n millionths tells n classes from the rest."""
    method = bench.method(
        body="""
        labels = views[0][:, 0].round()
        return np.where(labels <= round(self.pause * 1e6), labels, 0)
        """
    )
    sizes = [0, 1e-6, 2e-6, 3e-6, 4e-6, 5e-6]
    register(Method(name="my", target=method, search={"pause": sizes}))
    for name, n_clusters in ("early", 3), ("late", 6):
        steps(bench, name, n_clusters)
    (bench.folder / "two.toml").write_text(
        'datasets = ["early.npz", "late.npz"]\nfirst_round = ["early"]\nseeds = 1\nrates = [0.5]\n'
        "dataset_rates = {early = [0], late = [0]}"
    )
    options = {"suite": "two.toml", "params": {"my": {"front": "none"}}, "debug": True}
    options |= {"methods": "my", "out": bench.out, "quiet": True}
    assert imcbench.tune(dry_run=True, **options)["dataset"].value_counts().tolist() == [6, 4]
    runs = imcbench.tune(**options)
    late = [json.loads(text)["pause"] for text in runs["params"][runs["dataset"] == "late"]]
    assert sorted(late) == sizes[2:] and set(runs["rate"]) == {0}
    assert chosen(bench)["my"]["params"]["pause"] == 5e-6
    assert chosen(bench)["my"]["datasets"] == ["early", "late"]
    assert "--rates" not in runs["command"][0]
    fewer = imcbench.tune(trials=4, **options)
    assert len(bench.saved(bench.out / "trials")) == len(fewer) < len(runs)


def test_a_method_is_tuned_on_as_many_views_as_it_takes(bench, register):
    for name, most in ("pair", 2), ("any", None):
        register(Method(name=name, target=bench.method(), search={}, max_views=most))
    runs = tune(bench, "pair", "any", datasets="breast-cancer", trials=1)
    assert runs.set_index("base_method")["n_views"].to_dict() == {"pair": 2, "any": 3}
    assert set(runs["status"]) == {"ok"}


@pytest.mark.parametrize("method", ALL_RECORDS, ids=lambda method: method.name)
def test_a_built_in_space_gives_valid_distinct_trials_and_no_budget(method):
    settings = trial_settings(method, preset_params(method, "fast"), 16)
    assert settings[:2] == [{"front": "none"}, {"front": "pca"}]
    assert [s["front"] for s in settings] == ["none", "pca"] * (len(settings) // 2)
    assert len({json.dumps(s, sort_keys=True) for s in settings}) == len(settings)
    assert not {"epochs", "max_steps", "max_iter"} & set(method.search)
    for name, values in method.search.items():
        for value in values:
            check_method_params(method, "fast", {name: value})


def test_the_draws_are_pinned():
    settings = trial_settings(registry.find(Method, "knn-kmeans"), {}, 8)
    assert [s.get("n_neighbors") for s in settings] == [None, None, 2, 15, 25, 1, 1, 2]


def test_only_a_searched_parameter_is_a_multiple_of_the_clusters():
    method = Method(name="m", target="sklearn.cluster:KMeans", search={"a": [], "b": []})
    setting = {"a": "K", "b": "0.5K", "screen": "4K", "front": "pca"}
    assert class_arguments(method, setting, 6) == ({"a": 6, "b": 3, "screen": "4K"}, 18)


@pytest.mark.parametrize(
    ("n_clusters", "steps", "rate"),
    [(3, 200, 0.004), (None, 200, 0.004), (40, 400, 0.002), (80, 800, 0.001), (999, 800, 0.001)],
)
def test_any_parameter_may_slide_with_the_clusters(n_clusters, steps, rate):
    method = Method(name="m", target="sklearn.cluster:KMeans")
    setting = {"steps": "200..800 for K in 20..80", "rate": "0.004..1e-3 for K in 20..80"}
    arguments, _ = class_arguments(method, setting, n_clusters)
    assert arguments == {"steps": steps, "rate": rate} and type(arguments["steps"]) is int


@pytest.mark.parametrize("text", ["1..2 for K in 9..2", "0..2 for K in 2..9", "1..2 for K in 0..9"])
def test_a_slide_that_has_no_power_law_is_refused(text):
    with pytest.raises(InputError, match=r"divide\.max_steps needs numbers above 0, and the sm"):
        check_method_params(registry.find(Method, "divide"), "fast", {"max_steps": text})


def test_a_fit_behind_the_front_has_its_own_key_and_none_is_the_plain_fit(bench):
    method = bench.method(body="assert (views[0].shape[1] == 12) == (self.pause > 0)")
    params = {"Plain@none": {"front": "none"}, "Plain@pca": {"front": "pca", "pause": 1e-9}}
    data = bench.dataset("wide", *planted(dims=(30, 4)))
    variants = [method + label for label in ("", "@none", "@pca")]
    runs = bench.run(*variants, params=params, datasets=data, seeds=1)
    assert set(runs["status"]) == {"ok"} and len(bench.fits()) == 2


def test_tuning_on_one_cut_marks_the_scores_on_another(bench, register):
    register(Method(name="mine", target=bench.method(), tuned_on=["wine-120"]))
    runs = bench.run("mine", datasets="wine,breast-cancer", seeds=1, dry_run=True)
    assert runs.set_index("dataset")["tuned"].to_dict() == {"wine": True, "breast-cancer": False}
    assert registry.find(Dataset, "cub+nuisance").cut_of == "cub"


def test_a_draw_of_the_samples_keeps_their_rows_and_labels_together():
    whole, part = imcbench.load("wine"), imcbench.load("wine", max_samples=50)
    places = [(whole.views[0] == row).all(axis=1).argmax() for row in part.views[0]]
    assert len(set(places)) == 50 and (whole.labels[places] == part.labels).all()
    assert part.n_classes == 3 and imcbench.load("wine", max_samples=999).n_samples == 178


def test_suite_dev_has_up_to_four_views_all_classes_and_each_rate_equally_often(catalogue):
    dev, standard = (registry.find(Suite, name) for name in ("dev", "standard"))
    assert {*standard.datasets, "mnist-usps"} < {*dev.datasets} and len(dev.datasets) == 27
    for names, times in (dev.first_round, 3), (dev.datasets, 9):
        assert sorted(dev.dataset_rates[n] for n in names) == sorted([[0], [0.5], [0.8]] * times)
    for name in "handwritten", "buaa", "cub":
        whole, cut = imcbench.load(name), imcbench.load(name, **dev.params[name])
        assert cut.view_names == whole.view_names[:4] and cut.n_classes == whole.n_classes
        assert cut.n_samples == min(whole.n_samples, 1000)


def test_a_recorded_run_is_repeated_without_what_its_preset_has_gained(bench, register):
    target = bench.method(body="assert not self.pause")
    register(Method(name="mine", target=target))
    bench.run("mine", seeds=1)
    registry.plugins()[-1].records[:] = [
        Method(name="mine", target=target, presets={"fast": {"pause": 0.01}})
    ]
    assert imcbench.reproduce(bench.out, dataset=bench.data).estimator.pause == 0
