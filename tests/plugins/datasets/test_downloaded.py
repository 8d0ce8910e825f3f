import csv
import gzip
import re

import numpy as np
import pytest
from scipy.io import savemat

import imcbench
from imcbench_plugins.datasets import features, mnist
from imcbench_plugins.datasets.records.downloaded import RECORDS

SIZES = {
    "scene-15": (4485, 15, [20, 59]),
    "landuse-21": (2100, 21, [59, 40]),
    "caltech101-20-3v": (2386, 20, [48, 40, 254]),
    "mnist-usps": (5000, 10, [784, 784]),
    "handwritten": (2000, 10, [216, 76, 64, 6, 240, 47]),
    "cub": (600, 10, [1024, 300]),
    "100leaves": (1600, 100, [64, 64, 64]),
    "msrc-v1": (210, 7, [24, 576, 512, 256, 254]),
    "bbcsport": (544, 5, [3183, 3203]),
    "ngs": (500, 5, [2000, 2000, 2000]),
    "prokaryotic": (551, 4, [438, 3, 393]),
    "3sources": (416, 6, [3560, 3631, 3068]),
    "nutrimouse": (40, 5, [120, 21]),
}
BY_NAME = {record.name: record for record in RECORDS}


@pytest.mark.parametrize("name", SIZES)
def test_sizes_are_those_published_and_summarised(name, catalogue):
    data = imcbench.load(name)
    assert (data.n_samples, data.n_classes, data.view_dims) == SIZES[name]
    views = ", ".join(f"{n} {d}" for n, d in zip(data.view_names, data.view_dims, strict=True))
    summary = rf"{data.n_samples:,} [a-z ]+, {data.n_classes} classes; {views}\b"
    assert re.match(summary, BY_NAME[name].summary)


def test_every_source_is_pinned(shared):
    with (shared / "data/sources.csv").open() as table:
        sources = {(r["dataset"], r["file"], r["url"], r["sha256"]) for r in csv.DictReader(table)}
    listed = [record for record in RECORDS if record.name != "mnist-usps"]  # only in the README
    assert {(r.name, f.path, f.url, f.sha256) for r in listed for f in r.files} == sources
    assert BY_NAME["mnist-usps"].files[0].url in (shared / "data/README.md").read_text("utf-8")


def test_every_record_has_credit_terms_and_files():
    assert all(record.credit and record.terms and record.files for record in RECORDS)


def test_3sources_keeps_its_own_gaps(catalogue):
    present = imcbench.presence(imcbench.load("3sources").views)
    assert present.sum(axis=0).tolist() == [352, 302, 294]
    assert present.all(axis=1).sum() == 169


def test_views_are_chosen_by_name(catalogue):
    data = imcbench.load("handwritten", views=["pix", "fou"])
    assert (data.view_dims, data.image_shapes) == ([240, 76], [(16, 15), None])


def test_caltech_takes_views_3_and_4_of_a_file_in_its_layout(tmp_path, monkeypatch):
    cell = np.empty((1, 6), object)
    cell[0] = [np.full((8, v + 2), v) for v in range(6)]
    savemat(tmp_path / "Caltech101-20.mat", {"X": cell, "Y": np.arange(8)[:, None] % 2})
    monkeypatch.setenv("IMCBENCH_DATA", str(tmp_path))
    data = features.caltech().select(BY_NAME["caltech101-20"].params["views"])
    assert [view[0, 0] for view in data.views] == [3, 4]
    assert data.n_classes == 2


@pytest.fixture
def flat_digits(tmp_path, monkeypatch):
    """IDX files of even grey images, whose shade tells the class; class 9 is not to be used."""
    (tmp_path / "mnist").mkdir()
    for part, labels in {"train": [9] * 5 + [0, 1] * 5, "t10k": [1, 0] * 5}.items():
        pixels = bytes(100 + 10 * label for label in labels for _ in range(784))
        for kind, content in {"images-idx3": pixels, "labels-idx1": bytes(labels)}.items():
            file = tmp_path / f"mnist/{part}-{kind}-ubyte.gz"
            file.write_bytes(gzip.compress(bytes(16 if "images" in kind else 8) + content))
    monkeypatch.setenv("IMCBENCH_DATA", str(tmp_path))
    monkeypatch.setattr(mnist, "PER_PART", 10)


@pytest.mark.usefixtures("flat_digits")
def test_noisy_mnist_recipes():
    rotated, gaussian = mnist.noisy_mnist(), mnist.noisy_mnist("gaussian")
    assert rotated.labels.tolist() == gaussian.labels.tolist() == [0, 1] * 5 + [1, 0] * 5
    shade = (100 + 10 * rotated.labels[:, None]) / 255
    assert (rotated.views[0][:, 0] == 0).all()  # a turned square leaves its corners
    assert (rotated.views[1] >= shade).all()  # uniform noise only adds
    assert (gaussian.views[0] == shade).all()
    assert np.mean(gaussian.views[1] < shade) == pytest.approx(0.5, abs=0.02)
    with pytest.raises(imcbench.InputError, match="rotated, wang or gaussian"):
        mnist.noisy_mnist("salt")


def test_recipe_wang_takes_equal_classes_and_no_digit_twice(monkeypatch):
    """A white pixel near the top edge tells each digit, and a grey centre tells its class."""
    labels = {"train": np.array([0] * 30 + [1] * 10), "t10k": np.array([1] * 12 + [0] * 8)}
    dots = 255 * np.eye(784, dtype=np.uint8)[:60].reshape(60, 28, 28)
    dots[:, 10:18, 10:18] = 50 + 100 * np.concatenate(list(labels.values()))[:, None, None]
    images = {"train": dots[:40], "t10k": dots[40:]}
    monkeypatch.setattr(mnist, "_digits", lambda part: (images[part], labels[part]))
    monkeypatch.setattr(mnist, "TRAINING_PER_CLASS", 10)
    monkeypatch.setattr(mnist, "image_views", lambda stacks, labels: (*stacks.values(), labels))
    rotated, noisy, classes = mnist.noisy_mnist("wang")
    assert np.bincount(classes).tolist() == [10 + 8, 10 + 12]
    assert rotated[:, 14, 14] == pytest.approx((50 + 100 * classes) / 255, abs=0.02)
    partners = noisy.reshape(40, -1)[:, :60].argmax(axis=1)
    assert len(set(partners)) == 40
    assert np.concatenate(list(labels.values()))[partners].tolist() == classes.tolist()
