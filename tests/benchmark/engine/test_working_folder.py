"""No file that one fit leaves reaches the next."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

import imcbench

LEAVES_FILES = """
    import tempfile
    assert not os.listdir()
    for folder in ".", tempfile.gettempdir(), os.environ["TMPDIR"]:
        assert not Path(folder, "checkpoint").exists()
    Path("checkpoint").touch(), Path(tempfile.gettempdir(), "checkpoint").touch()
    (HERE / "where").write_text(os.getcwd())
"""


@pytest.mark.parametrize("debug", [False, True])
def test_each_fit_has_an_empty_folder_that_is_then_deleted(bench, debug):
    before = Path.cwd(), tempfile.gettempdir(), os.environ.get("TMPDIR")
    method = bench.method(body=LEAVES_FILES)
    assert set(bench.run(method, debug=debug).status) == {"ok"}
    for _ in range(2):
        imcbench.reproduce(bench.out, method=method, dataset=bench.data, seed=0)
    assert not Path(Path("where").read_text()).exists() and not Path("checkpoint").exists()
    assert (Path.cwd(), tempfile.gettempdir(), os.environ.get("TMPDIR")) == before


def test_the_folder_of_a_fit_that_was_killed_is_deleted_too(bench):
    method = bench.method(body="(HERE / 'where').write_text(os.getcwd()); os._exit(1)")
    assert bench.run(method, seeds=1).status.tolist() == ["failed"]
    assert not Path(Path("where").read_text()).exists()


def test_a_relative_path_fails_with_the_way_to_mend_it(bench):
    Path("config.json").touch()
    [message] = bench.run(bench.method(body="open('config.json')"), seeds=1, debug=True).message
    assert "'config.json'" in message and "Path(__file__).parent" in message


def test_relative_folders_on_the_search_path_are_still_searched(bench, monkeypatch):
    Path("lib").mkdir()
    Path("lib/imported_late.py").touch()
    monkeypatch.setattr(sys, "path", ["lib", *sys.path])
    runs = bench.run(bench.method(body="import imported_late"), seeds=1, debug=True)
    assert runs.status.tolist() == ["ok"] and "lib" in sys.path


def test_a_method_may_start_a_manager_in_every_fit(bench):
    body = "import multiprocessing\nwith multiprocessing.Manager() as manager: manager.list()"
    assert set(bench.run(bench.method(body=body)).status) == {"ok"}


def test_the_allocator_settings_of_dask_do_not_reach_a_fit(bench, monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    method = bench.method(body="assert 'MALLOC_TRIM_THRESHOLD_' not in os.environ")
    assert bench.run(method, seeds=1).status.tolist() == ["ok"]
