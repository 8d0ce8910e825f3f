"""Each fault is caused for real, and costs one run."""

import re
from pathlib import Path

import numpy as np
import pytest

from bench import is_running, wait_until
from imcbench import Method
from imcbench.benchmark.engine.workers.supervisor import Supervisor

CHILD = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"],
                         start_new_session=True)
(HERE / "child").write_text(str(child.pid))
"""
FAULTS = {
    "segfault": ("ctypes.string_at(0)", {}, "failed", "SIGSEGV", "fit_predict"),
    "exit": ("os._exit(3)", {}, "failed", "status 3", ""),
    "sys.exit": ("sys.exit(0)", {}, "failed", "SystemExit", "fit_predict"),
    "hang": ("ctypes.PyDLL(None).sleep(600)", {"timeout": 2}, "timeout", "2 s", "fit_predict"),
    "spin": ("while True: pass", {"cpu_limit": 1}, "timeout", "CPU limit of 1 s", "fit_predict"),
    "memory": (
        "kept = np.ones(2**25); time.sleep(600)",
        {"memory": "100M"},
        "failed",
        "memory limit",
        "fit_predict",
    ),
    "child": (CHILD, {}, "failed", "child processes", ""),
}


@pytest.mark.parametrize(("fault", "jobs"), [(fault, 1) for fault in FAULTS] + [("segfault", 2)])
def test_a_fault_costs_one_run(bench, fault, jobs):
    code, limits, status, cause, frame = FAULTS[fault]
    body = (
        f"print('earlier words')\nif self.seed == 1:\n    print('last words')\n    exec({code!r})"
    )
    runs = bench.run(bench.method("Faulty", body), seeds=3, jobs=jobs, **limits)
    assert runs.status.tolist() == ["ok", status, "ok"]
    assert cause in runs.message[1] and cause in bench.page()
    log = (bench.out / runs.log[1]).read_text()
    assert "last words" in log and frame in log and "\0" not in log
    if fault == "child":
        assert not is_running((bench.folder / "child").read_text())


@pytest.mark.parametrize(
    ("code", "limit", "cause"),
    [
        ("while True: pass", {"cpu_limit": 1}, "CPU limit"),
        ("import time; kept = b'x' * 2**28; time.sleep(600)", {"memory": "100M"}, "memory limit"),
    ],
)
def test_a_child_that_starts_during_the_fit_is_held_to_the_limits(bench, code, limit, cause):
    body = f"time.sleep(0.3); subprocess.run([sys.executable, '-c', {code!r}])"
    assert cause in bench.run(bench.method(body=body), seeds=1, timeout=60, **limit).message[0]


def test_watching_a_fit_lists_the_machines_processes_about_once_a_second(bench, monkeypatch):
    listings, family = [], Supervisor._family
    monkeypatch.setattr(Supervisor, "_family", lambda self: listings.append(1) or family(self))
    [run] = bench.run(bench.method(body="time.sleep(1.5)"), seeds=1, memory="1G").itertuples()
    assert 2 < len(listings) < run.seconds + 4


def test_a_cpu_limit_ignores_waiting_and_is_tried_again_only_when_it_is_raised(bench):
    body = "end = time.process_time() + 0.8 * self.seed\nwhile time.process_time() < end: pass"
    method, options = bench.method(body=body), {"params": {"Plain": {"pause": 0.5}}}
    for limit, last, fits in (0.4, "timeout", 2), (0.4, "timeout", 2), (5, "ok", 3):
        assert bench.run(method, cpu_limit=limit, **options).status.tolist() == ["ok", last]
        assert len(bench.fits()) == fits


@pytest.mark.parametrize("strict", [False, True])
def test_a_strict_suite_excuses_only_a_skip_for_the_number_of_views(bench, register, strict):
    target = bench.method()
    register(
        Method(name="plain", target=target),
        Method(name="greedy", target=target, memory=lambda *_: 2**60),
        Method(name="three-views", target=target, min_views=3),
    )
    Path("own.toml").write_text(f"strict_skips = {str(strict).lower()}")
    bench.run("plain", "greedy", "three-views", suite="own.toml", seeds=1)
    assert re.findall(r"^\| \d +\| (\S+)", bench.page(), re.M) == ["plain", "greedy"] * strict


@pytest.mark.parametrize(
    ("strict", "statuses"), [(False, ["skipped"] * 2), (True, ["ok", "failed"])]
)
def test_a_strict_suite_measures_memory_and_trusts_no_estimate(bench, register, strict, statuses):
    target = bench.method(body="held = np.ones(2**26 * self.seed); time.sleep(self.seed)")
    register(Method(name="modest", target=target, memory=lambda *_: 2**60))
    Path("own.toml").write_text(f'memory = "200M"\nstrict_skips = {str(strict).lower()}')
    assert bench.run("modest", suite="own.toml", seeds=2).status.tolist() == statuses


def test_a_worker_is_kept_between_runs(bench):
    bench.run(bench.method(), seeds=4)
    assert len({pid for *_, pid in bench.fits()}) == 1


def test_no_process_outlives_a_killed_command(bench):
    command = bench.start(bench.method("Parent", CHILD + "ctypes.PyDLL(None).sleep(600)"))
    child = bench.folder / "child"
    wait_until(lambda: child.exists() and child.read_text())
    pids = [child.read_text(), bench.fits()[0][2]]
    assert all(map(is_running, pids))
    command.kill()
    command.communicate()
    wait_until(lambda: not any(map(is_running, pids)), seconds=20)


def test_time_and_memory_are_those_of_the_fit(bench):
    method = bench.method("Greedy", "np.ones(2**25 if self.seed == 0 else 1)")
    path = bench.folder / "greedy.py"
    path.write_text(path.read_text() + "\ntime.sleep(2)\n")
    runs = bench.run(method)
    assert len({pid for *_, pid in bench.fits()}) == 1
    assert np.allclose(runs.peak_memory_mb, [256, 0], atol=30) and runs.seconds[0] < 2


ON_TWO_GPUS = """
(HERE / f"gpu{os.environ['CUDA_VISIBLE_DEVICES']}").touch()
while len(list(HERE.glob("gpu*"))) < 2:
    time.sleep(0.01)
"""


def test_a_first_fit_is_not_charged_for_the_rest_of_torchs_imports(bench):
    body = """
        before = set(sys.modules)
        torch.optim.Adam([torch.zeros(1)])
        assert set(sys.modules) == before
    """
    method = bench.method("Deep", body)
    file = bench.folder / "deep.py"
    file.write_text(f"import torch\n{file.read_text()}")
    assert bench.run(method, seeds=1).status.tolist() == ["ok"]


def test_workers_spread_over_the_gpus(bench, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr("tempfile.tempdir", str(bench.folder))
    bench.run(bench.method(body=ON_TWO_GPUS), jobs=2, timeout=60)
    assert sorted(path.name for path in bench.folder.glob("gpu*")) == ["gpu3", "gpu5"]


def test_separate_processes_spread_over_the_gpus_too(bench, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setenv("TMPDIR", str(bench.folder))
    method = bench.method(body=ON_TWO_GPUS)
    commands = [bench.start(method, seeds=f"{s}-{s}", timeout=60) for s in (0, 1)]
    assert [command.communicate() and command.returncode for command in commands] == [0, 0]


BURN = """
def burn(_):
    end = time.process_time() + 0.4
    while time.process_time() < end:
        pass
"""


@pytest.mark.parametrize(
    "body",
    [
        "with multiprocessing.get_context('fork').Pool(1) as pool: pool.map(burn, [0])",
        "with multiprocessing.get_context('spawn').Pool(1) as pool: pool.map(burn, [0])",
        "with multiprocessing.get_context('forkserver').Pool(1) as pool: pool.map(burn, [0])",
    ],
    ids=["fork", "spawn", "forkserver"],
)
def test_a_pool_runs_and_its_cpu_time_counts(bench, body):
    method = bench.method("Pooled", f"import multiprocessing\n{body}")
    with (bench.folder / "pooled.py").open("a") as file:
        file.write(BURN)
    [run] = bench.run(method, seeds=1, timeout=60).itertuples()
    assert run.status == "ok" and run.cpu_seconds > 0.38


def test_no_method_meets_the_leftovers_of_another(bench):
    patches = bench.method("Alters", "np.nansum = None; return np.zeros(120)")
    assert set(bench.run(patches, bench.method("Plain")).status) == {"ok"}


def test_the_methods_of_one_package_share_libraries_and_nothing_else(bench, register, monkeypatch):
    (package := bench.folder / "pair").mkdir()
    (package / "__init__.py").touch()
    log = "(HERE / f'{type(self).__name__}.txt').write_text(f'{os.getppid()} {os.getpid()}')"
    bench.method("Alters", f"{log}; import pair.extra; np.nansum = None; return np.zeros(120)")
    bench.method("Plain", f"{log}; assert 'sklearn' in sys.modules")
    (package / "extra.py").touch()
    for name in "Alters", "Plain":
        Path(f"{name.lower()}.py").rename(package / f"{name.lower()}.py")
        register(Method(name=name, target=f"pair.{name.lower()}:{name}"))
    monkeypatch.syspath_prepend(bench.folder)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    runs = bench.run("Alters", "Plain")
    assert set(runs.status) == {"ok"} and not runs.imports.str.contains("extra|alters").any()
    first, second = ((package / f"{name}.txt").read_text().split() for name in ("Alters", "Plain"))
    assert first[0] == second[0] and first[1] != second[1]
    assert not any(map(is_running, [*first, *second]))
