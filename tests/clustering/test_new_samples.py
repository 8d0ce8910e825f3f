"""`predict`, the saved model, and `imcbench assign`."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench.cli import main
from imcbench.clustering.placing.model_file import load_model
from planted import planted

QUICK = {"method": "mean-kmeans", "preset": "fast", "subsamples": 0}


def cohorts(separation=8, n_samples=240):
    """Old and new frames, and the new samples' clusters, which are numbered by falling size."""
    views, labels = planted(n_samples, separation=separation)
    rows = np.arange(n_samples)
    old = rows < (n_samples * np.array([0.35, 0.5, 0.65]))[labels]
    frames = {
        name: pd.DataFrame(view, [f"p{row}" for row in rows]).add_prefix(name).rename_axis("id")
        for name, view in zip(["rna", "protein"], views, strict=True)
    }
    parts = [{name: frame[part] for name, frame in frames.items()} for part in (old, ~old)]
    return *parts, 2 - labels[~old]


OLD, NEW, TRUTH = cohorts()


@pytest.fixture(scope="module")
def result():
    return imcbench.cluster(OLD, 3, **QUICK)


def write(folder, frames):
    Path(folder).mkdir()
    for name, frame in frames.items():
        frame.to_csv(f"{folder}/{name}.csv")


@pytest.mark.parametrize(
    "views",
    [
        NEW,
        {"protein": NEW["protein"].iloc[:, ::-1], "rna": NEW["rna"][::-2]},
        {"protein": NEW["protein"].assign(extra=99)},
        [NEW["protein"], NEW["rna"]],
        [NEW["protein"]],
        [None, NEW["protein"].to_numpy()],
        [NEW["rna"].to_numpy(), np.full(NEW["protein"].shape, np.nan)],
    ],
)
def test_new_samples_get_the_results_numbers_from_any_views(result, views):
    placed = result.predict(views)
    assert placed.cluster.tolist() == TRUTH.tolist() and placed.confidence.median() > 0.99


def test_a_loaded_model_predicts_as_the_result_does_and_can_be_saved_again(tmp_path):
    old, new, _ = cohorts(separation=2)
    result = imcbench.cluster(old, 3, **QUICK)
    result.save(tmp_path / "first")
    load_model(tmp_path / "first").save(tmp_path / "second")
    placed = load_model(str(tmp_path / "second")).predict(new)
    pd.testing.assert_frame_equal(placed, result.predict(new), check_exact=True)
    assert placed.confidence.nunique() > 50


def test_an_absent_feature_is_a_gap(result):
    with pytest.warns(UserWarning, match="lacks 1 of the 6 features"):
        placed = result.predict({"rna": NEW["rna"].drop(columns="rna0")})
    pd.testing.assert_frame_equal(placed, result.predict({"rna": NEW["rna"].assign(rna0=np.nan)}))


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        ({"dna": NEW["rna"].add_prefix("x")}, "'dna' is none of the views"),
        ({"rna": NEW["rna"].iloc[:, :3]}, "'rna' lacks 3 of the 6 features"),
        ({"rna": NEW["protein"]}, "none of the features"),
        ({"rna": np.ones((2, 5))}, "had 6 features"),
        ([np.ones((2, 6))], "Give a missing view as None"),
        ([NEW["rna"], NEW["rna"]], "Two of the new views"),
    ],
)
def test_views_that_do_not_match_are_refused(result, views, cause):
    with pytest.raises(imcbench.InputError, match=cause):
        result.predict(views)


@pytest.mark.parametrize("path", ["new", "new/rna_2027.csv"])
def test_a_file_with_a_new_name_is_matched_by_its_features(bench, capsys, path):
    def counts(frames):
        return np.exp(frames["rna"] / 3).assign(site=["x", "y"] * 60)

    write("old", OLD | {"rna": counts(OLD)})
    notes = NEW["rna"][["rna0"]].assign(age=1, weight=2)
    write("new", {"rna_2027": counts(NEW), "protein": NEW["protein"][:9], "notes_2027": notes})
    imcbench.cluster("old", 3, **QUICK, categorical="site", transform="rna=log").save("model")
    assert main(["assign", "model", path, "--out=placed.csv"]) == 0
    assert "'rna_2027' is taken as view 'rna'" in capsys.readouterr().err
    placed = pd.read_csv("placed.csv").set_index("id").cluster[NEW["rna"].index]
    assert (placed == TRUTH).mean() > 0.95


def test_an_answer_that_no_clustered_sample_gave_is_refused_unless_it_is_a_gap(bench):
    write("old", OLD | {"rna": OLD["rna"].assign(site=["x", "y"] * 60)})
    write("new", NEW | {"rna": NEW["rna"].assign(site=["z"] + ["y"] * 119)})
    result = imcbench.cluster("old", 3, **QUICK, categorical="site")
    with pytest.raises(imcbench.InputError, match="'site' of view 'rna' has the answer 'z'"):
        result.predict("new")
    assert (result.predict("new", na_values="z").cluster == TRUTH).sum() > 115


def test_assign_writes_no_cluster_but_a_reason_and_its_output_is_no_view(bench, result, capsys):
    odd = NEW["protein"].copy()
    odd.iloc[0] += [30, -30, 30, -30]
    write("new", NEW | {"protein": odd})
    result.save("model")
    assert main(["assign", "model", "new", "--out=new/placed.csv"]) == 0
    assert "Placed 119 of 120 samples." in capsys.readouterr().out
    placed = pd.read_csv("new/placed.csv").set_index("id")
    assert placed.iloc[0].dropna().to_dict() == {"reason": "like no cluster: unusual in protein"}
    assert placed.cluster[1:].tolist() == TRUTH[1:].tolist() and placed.reason[1:].isna().all()
    with pytest.warns(UserWarning, match="is a result of clustering"):
        assert sorted(imcbench.load("new").view_names) == ["protein", "rna"]


def test_confidence_is_about_the_share_that_is_placed_rightly():
    old, new, truth = cohorts(separation=2.5, n_samples=1800)
    placed = imcbench.cluster(old, 3, **QUICK).predict({"protein": new["protein"]})
    right = (placed.cluster == truth).mean()
    assert 0.7 < right < 0.95 and placed.confidence.mean() == pytest.approx(right, abs=0.04)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_estimator_numbers_as_the_result_does(seed):
    result = imcbench.cluster(OLD, 3, seed=seed, subsamples=0)
    model = result.estimator
    assert (model.labels_ == result.labels).all()
    assert (model.predict([NEW["rna"], NEW["protein"][::-1]]) == TRUTH).all()
    views = planted(60, (3, 3), seed=1)[0]
    assert (model.fit(views).labels_ == model.predict(views)).all()


def test_assign_reads_and_transforms_new_files_as_the_clustered_ones(bench):
    def counts(frames):
        rna = np.exp(frames["rna"] / 3).mul(1 + np.arange(len(frames["rna"])) % 7, axis=0)
        rna.iloc[::9, 0] = -99
        return {"rna": rna, "protein": frames["protein"].assign(site=["x", "y"] * 60)}

    write("old", counts(OLD))
    write("new", {"rna": counts(NEW)["rna"], "other": NEW["protein"].assign(words="a")})
    flags = ["--transform=rna=cpm,log", "--top-features=rna=5", "--na-values=-99"]
    flags += ["--drop=site", "--method=mean-kmeans", "--subsamples=0", "--save=model"]
    assert main(["cluster", "old", "--clusters=3", "--out=old.csv", *flags]) == 0
    assert main(["assign", "model", "new", "--out=new/placed.csv"]) == 0
    placed = pd.read_csv("new/placed.csv")
    assert placed.id.tolist() == NEW["rna"].index.tolist()
    assert (placed.cluster == TRUTH).mean() > 0.95


@pytest.mark.filterwarnings("ignore:new.npz|.* has no 'rna")
@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("old", "new", {"categorical": "rna_site", "drop": "rna0,rna1", "id_column": "id"}),
        ("old", "new.npz", {"drop": "rna_site", "separator": ","}),
        ("wide.csv", "new/protein.csv", {"columns": "rna=rna?,protein=protein*"}),
        ("old.npz", "new.npz", {"variables": "rna,protein", "indicator": "seen"}),
    ],
)
def test_a_models_options_may_name_what_the_new_files_lack(bench, old, new, options):
    write("old", OLD | {"rna": OLD["rna"].assign(rna_site="x")})
    write("new", {"protein": NEW["protein"].rename_axis("patient")})
    OLD["rna"].join(OLD["protein"]).to_csv("wide.csv")
    np.savez("old.npz", **OLD, seen=np.ones((len(OLD["rna"]), 2)))
    np.savez("new.npz", protein=NEW["protein"])
    result = imcbench.cluster(old, 3, **QUICK, **options)
    assert result.predict(new).cluster.tolist() == TRUTH.tolist()


def test_a_models_option_that_does_not_fit_is_named_and_can_be_left_out(bench, capsys):
    write("old", OLD)
    write("new", {name: frame.rename(index="new-{}".format) for name, frame in NEW.items()})
    imcbench.cluster("old", 3, **QUICK, id_pattern="^p.*").save("model")
    command = ["assign", "model", "new", "--out=placed.csv"]
    assert main(command) == 2
    assert "with --id-pattern '^p.*'. To override" in capsys.readouterr().err
    assert main([*command, "--id-pattern="]) == 0
    assert pd.read_csv("placed.csv").cluster.tolist() == TRUTH.tolist()
    assert main([*command, "--id-pattern=", "--drop=absent"]) == 2


def rewritten(path, **changes):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | changes)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def flipped(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"NUMPY") + 130] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (Path.unlink, "There is no model"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "damaged"),
        (flipped, "damaged"),
        (lambda path: rewritten(path, format=4), "later imcbench"),
        (lambda path: rewritten(path, format=1, temperature=1), "damaged"),
        (lambda path: rewritten(path, options={"colour": 1}), "damaged"),
        (
            lambda path: rewritten(
                path, layout={"view_names": ["rna"], "view_dims": [9], "feature_names": [None]}
            ),
            "damaged",
        ),
    ],
)
def test_a_bad_model_gets_one_line_and_nothing_is_written(bench, result, capsys, harm, cause):
    write("new", NEW)
    result.save("model")
    harm(Path("model"))
    assert main(["assign", "model", "new", "--out=placed.csv"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and not Path("placed.csv").exists()
