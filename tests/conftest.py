import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from bench import Bench
from imcbench.benchmark.commands import calibration
from imcbench.plugin import registry

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1)
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # only methods/test_gpu.py is meant for a GPU


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data files, which the project may not ship."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data files are not beside the checkout")
    return folder


@pytest.fixture
def catalogue(shared, monkeypatch):
    """Makes the downloadable datasets available offline."""
    monkeypatch.setenv("IMCBENCH_DATA", str(shared / "data"))


@pytest.fixture(autouse=True)
def time_scales(tmp_path_factory, monkeypatch):
    """No test meets the calibration of the user, or of another test."""
    folder = tmp_path_factory.getbasetemp() / "time-scales" / uuid.uuid4().hex
    monkeypatch.setattr(calibration, "cache_folder", lambda: folder)
    return folder


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bench(tmp_path)


@pytest.fixture
def register(monkeypatch):
    """Adds records, as an installed plugin would."""
    plugins = [*registry.plugins(), mine := registry.Plugin("mine", "mine 1")]
    monkeypatch.setattr(registry, "plugins", lambda: plugins)
    return lambda *records: mine.records.extend(records)
