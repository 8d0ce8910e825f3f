"""Each check catches a method that was written to break it, and passes a sound one."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans

import imcbench
from imcbench.cli import main
from imcbench.methods.authors import checking
from imcbench.methods.authors.checks import BASICS, OTHERS


class Sound:
    def __init__(self, n_clusters, random_state):
        self.n_clusters, self.seed = n_clusters, random_state

    def fit_predict(self, views):
        model = KMeans(self.n_clusters, random_state=self.seed)
        return model.fit_predict(np.hstack(imcbench.fill(views)))


class NoSeedArgument(Sound):
    def __init__(self, n_clusters):
        super().__init__(n_clusters, 0)


class DropsASample(Sound):
    def fit_predict(self, views):
        return super().fit_predict(views)[1:]


class AlwaysThreeClusters(Sound):
    def __init__(self, n_clusters, random_state):
        super().__init__(3, random_state)


class IgnoresTheSeed(Sound):
    seeds = itertools.count()

    def __init__(self, n_clusters, random_state):
        super().__init__(n_clusters, next(self.seeds))


class CentresInPlace(Sound):
    def fit_predict(self, views):
        views[0] -= np.nanmean(views[0], axis=0)
        return super().fit_predict(views)


class WholeViewsOnly(Sound):
    def fit_predict(self, views):
        for view in views:
            np.asarray_chkfinite(view[~np.isnan(view).all(axis=1)])
        return super().fit_predict(views)


class LumpsTheIncomplete(Sound):
    def fit_predict(self, views):
        return super().fit_predict(views) * ~np.isnan(np.hstack(views)).any(axis=1)


class UnpacksTwoViews(Sound):
    def fit_predict(self, views):
        first, second = views
        return super().fit_predict([first, second])


class ReadsTwoViews(Sound):
    def fit_predict(self, views):
        return super().fit_predict(views[:2])


class NeedsTwentyNeighbours(Sound):
    def fit_predict(self, views):
        np.partition(views[0], 20, axis=0)
        return super().fit_predict(views)


class KeepsItsData(Sound):
    def fit_predict(self, views):
        if not Path("data.npy").exists():
            np.save("data.npy", np.hstack(views))
        return super().fit_predict([np.load("data.npy")])


class Declines(Sound):
    def fit_predict(self, views):
        if len(views) != 2:
            raise imcbench.NotApplicable("takes two views")
        return super().fit_predict(views)


BREAKS = {
    NoSeedArgument: "interface",
    DropsASample: "labels",
    AlwaysThreeClusters: "labels",
    KeepsItsData: "independent-fits",
    IgnoresTheSeed: "same-seed",
    CentresInPlace: "inputs-untouched",
    WholeViewsOnly: "gaps",
    LumpsTheIncomplete: "gaps",
    UnpacksTwoViews: "view-counts",
    ReadsTwoViews: "view-counts",
    NeedsTwentyNeighbours: "odd-sizes",
}


def failed(method):
    return [found.check.name for found in checking.findings(method, "fast", {}) if found.fault]


@pytest.fixture
def declared(monkeypatch):
    """Gives a class a record, as its plugin would."""

    def register(cls, **fields):
        record = imcbench.Method(name="mine", target="", **fields)
        monkeypatch.setattr(checking, "find_method", lambda _: record)
        monkeypatch.setattr(checking, "import_method", lambda _: cls)
        return "mine"

    return register


def test_a_sound_method_passes_and_every_check_has_a_test():
    assert failed(Sound) == failed(Declines) == []
    assert {*BREAKS.values(), "presets"} == {check.name for check in BASICS + OTHERS}


@pytest.mark.parametrize("cls", BREAKS)
def test_a_fault_fails_its_own_check_alone(cls):
    assert failed(cls) == [BREAKS[cls]]
    with pytest.raises(AssertionError, match=rf"(?s)FAILED +{BREAKS[cls]}.*Fix: "):
        imcbench.check(cls)


@pytest.mark.parametrize("presets", [{"quick": {}}, {"paper": {"epochs": 9}}])
def test_a_preset_that_no_run_could_use_is_caught(declared, presets):
    assert failed(declared(Sound, presets=presets)) == ["presets"]


def test_a_record_is_held_to_what_it_declares_and_no_more(declared):
    assert failed(declared(Declines)) == ["view-counts"]
    assert failed(declared(UnpacksTwoViews, min_views=2, max_views=2)) == []
    assert failed(declared(WholeViewsOnly, gaps="views")) == []


def test_the_command_names_the_faulty_line_and_exits_with_1(bench, capsys):
    assert main(["check", bench.method()]) == 0
    assert main(["check", bench.method("Bad", "views[0][0, 0] = 7")]) == 1
    assert "It changed views[0]." in capsys.readouterr().out
    assert main(["check", bench.method("Worse", "1 / 0")]) == 1
    assert "ZeroDivisionError: division by zero (worse.py, line 18)" in capsys.readouterr().out


def remembering(load, save, once):
    """A method that starts k-means from the centres of an earlier fit of the same shape."""

    class Remembers(Sound):
        def fit_predict(self, views):
            points = np.hstack(imcbench.fill(views))
            start = load(name := f"centres-{self.n_clusters}-{points.shape[1]}.npy")
            init = "k-means++" if start is None else start
            model = KMeans(self.n_clusters, init=init, n_init=1, random_state=0).fit(points)
            if start is None or not once:
                save(name, model.cluster_centers_)
            return model.labels_

    return Remembers


@pytest.mark.parametrize("once", [True, False], ids=["written once", "written by each fit"])
@pytest.mark.parametrize("place", ["working", "temporary", "elsewhere"])
def test_a_model_in_a_file_is_found_wherever_it_lies(bench, place, once):
    def path(name):
        folders = {"working": "", "temporary": tempfile.gettempdir(), "elsewhere": bench.folder}
        return Path(folders[place], name)

    cls = remembering(
        lambda name: np.load(path(name)) if path(name).exists() else None,
        lambda name, centres: np.save(path(name), centres),
        once,
    )
    with pytest.raises(AssertionError, match=r"(?s)independent-fits.*centres-3-10\.npy"):
        imcbench.check(cls)
    assert bool([*bench.folder.glob("*centres*")]) == (place == "elsewhere")


def test_a_model_or_data_in_memory_is_found():
    kept = {}

    class KeepsItsFirstViews(Sound):
        def fit_predict(self, views):
            return super().fit_predict(kept.setdefault(len(views[0]), views))

    assert failed(KeepsItsFirstViews) == ["independent-fits"]
    assert failed(remembering(kept.get, kept.__setitem__, once=False)) == ["independent-fits"]


def test_a_file_that_does_not_change_the_labels_is_no_fault_and_stays(tmp_path):
    class CountsItsFits(Sound):
        def fit_predict(self, views):
            count = tmp_path / "count"
            count.write_text((count.read_text() if count.exists() else "") + "x")
            return super().fit_predict(views)

    assert failed(CountsItsFits) == []
    assert [path.name for path in tmp_path.iterdir()] == ["count"]
