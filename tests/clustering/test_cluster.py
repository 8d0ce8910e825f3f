"""Data without labels."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import imcbench
from imcbench.cli import main
from imcbench.clustering.output.files import spreadsheet_advice, table_file
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

ROOT = Path(__file__).parents[2]
IDS = ["=1+1", "007", *(f"s{number}" for number in range(118, 0, -1))]


@pytest.fixture
def tables(bench):
    (folder := bench.folder / "tables").mkdir()
    for name, view in zip("ab", planted()[0], strict=True):
        pd.DataFrame(view, pd.Index(IDS, name="id")).add_prefix(name).to_csv(folder / f"{name}.csv")
    return folder


def test_the_walk_in_the_docs_finds_the_planted_patients(bench):
    shutil.copytree(ROOT / "examples", "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/your-data.md").read_text(), re.S)
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    labels = pd.read_csv("labels.csv", dtype={"id": str})
    assert labels.id.tolist() == [f"{number:03}" for number in range(1, 91)]
    assert accuracy(np.arange(90) % 3, labels.cluster) > 0.95
    assert pd.read_csv("filled/imaging.csv").notna().all(axis=None)


def test_inspect_counts_what_is_observed(bench, capsys):
    views, labels = planted()
    views[1][:20] = np.nan
    assert main(["inspect", bench.dataset("gaps", views, labels), "--json"]) == 0
    expected = {"n_samples": 120, "view_dims": [6, 4], "n_classes": 3}
    expected["observed_per_view"] = [120, 100]
    assert expected.items() <= json.loads(capsys.readouterr().out).items()


def test_ids_stay_text_and_in_order(tables):
    for out in "labels.csv", "labels.xlsx":
        assert main(["cluster", str(tables), "--clusters=3", "--subsamples=0", f"--out={out}"]) == 0
    lines = Path("labels.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines[:4]] == ["id", '"\'=1+1"', '"007"', '"s118"']
    cells = openpyxl.load_workbook("labels.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in IDS]


def test_an_id_with_a_sign_is_kept_and_one_that_excel_would_change_is_named():
    table = pd.DataFrame({"id": ["-5", "+1.5", "-5+A1"]})
    assert table_file(Path("a.csv"), table).split() == [b"id", b'"-5"', b'"+1.5"', b'"\'-5+A1"']
    assert spreadsheet_advice(Path("a.csv"), ["-5", "7", "s01"]) == ""
    assert spreadsheet_advice(Path("a.xlsx"), ["007"]) == ""
    for name in "007", "-5+A1":
        assert f"{name!r}" in spreadsheet_advice(Path("a.csv"), ["7", name])


@pytest.mark.parametrize("fault", [OSError(28, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("moment", ["writing", "renaming"])
def test_all_outputs_are_replaced_or_none_and_keep_their_mode(tables, monkeypatch, fault, moment):
    def run(*flags):
        outputs = "--out=out/labels.csv", "--save=out/model"
        status = main(["cluster", str(tables), "--subsamples=0", *outputs, *flags])
        return status, {p.name: (p.read_bytes(), p.stat().st_mode) for p in Path("out").iterdir()}

    run("--clusters=3")
    Path("out/labels.csv").chmod(0o600)
    _, before = run("--clusters=3")
    assert before["labels.csv"][1] & 0o777 == 0o600 != before["model"][1] & 0o777
    faults, replace = [fault], Path.replace

    def fail(*_):
        raise faults.pop()

    def fail_for_the_model(path, target):
        return fail() if faults and target.name == "model" else replace(path, target)

    if moment == "writing":
        monkeypatch.setattr(imcbench.Model, "save", fail)
    else:
        monkeypatch.setattr(Path, "replace", fail_for_the_model)
    status, after = run("--clusters=2", "--markers=out/markers.csv")
    assert status and not faults and after == before


@pytest.mark.parametrize("flags", [["--out=tables/a.csv"], ["--out=l.csv", "--filled=tables"]])
def test_an_input_is_never_overwritten(tables, flags):
    before = (tables / "a.csv").read_bytes()
    assert main(["cluster", str(tables), "--clusters=3", *flags]) == 2
    assert (tables / "a.csv").read_bytes() == before


@pytest.mark.parametrize("method", [None, "mean-kmeans"])
def test_real_clusters_are_counted_stable_and_undoubted(method):
    views, labels = planted(n_clusters=4, separation=8)
    result = imcbench.cluster(imcbench.hide(views, "view", 0.1), method=method)
    assert accuracy(labels, result.labels) > 0.97 and not result.doubts
    assert result.stability.per_sample.mean() > 0.97


def test_noise_is_doubted():
    result = imcbench.cluster(planted(separation=0)[0], 3)
    assert any("shuffled" in doubt for doubt in result.doubts)


def test_clusters_that_follow_the_gaps_are_doubted(bench):
    method = bench.method(body="return np.isnan(views[0][:, 0])")
    views = imcbench.hide(planted()[0], "view", 0.5)
    assert any("gaps" in doubt for doubt in imcbench.cluster(views, 2, method=method).doubts)


def test_a_run_without_labels_ranks_by_stability(bench):
    data = bench.dataset("unlabelled", planted(separation=12)[0])
    fickle = bench.method("Fickle", "return np.isnan(views[0][:, 0]) + np.arange(120) % 2")
    with pytest.raises(imcbench.InputError, match="--clusters"):
        bench.run(fickle, datasets=data)
    runs = bench.run(fickle, "fusion-penalty", datasets=data, clusters=3)
    means = runs.groupby("method").ari.mean()
    assert means["fusion-penalty"] > 0.95 and means["Fickle"] < 0.7
    assert "stability, not truth" in bench.page()


@pytest.mark.parametrize("method", ["fusion-penalty", "kcca-diffusion"])
def test_gaps_hold_the_methods_values_or_else_the_clusters_means(method):
    views = imcbench.hide(planted()[0], "entry", 0.2)
    result = imcbench.cluster(views, 3, method=method, subsamples=0)
    means = np.array([np.nanmean(views[0][result.labels == c], axis=0) for c in range(3)])
    by_means = np.where(np.isnan(views[0]), means[result.labels], views[0])
    expected = result.estimator.completed_[0] if method == "fusion-penalty" else by_means
    np.testing.assert_allclose(result.filled()[0], expected)
