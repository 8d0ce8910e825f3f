import json
import subprocess
import sys

import psutil
import pytest

from bench import is_running, scores, wait_until
from imcbench.cli import main

GRID = {"datasets": "wine", "rates": "0,0.5", "seeds": 4}


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address and its two workers, on loopback, each in a folder of its own."""
    processes = []

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command.append("--dashboard-address=127.0.0.1:0")
        folder = tmp_path_factory.mktemp("dask")
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    try:
        dask("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads=1", "--no-nanny")
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_shards_do_each_run_once_and_merge_into_the_local_scores(bench):
    methods = "mean-kmeans", bench.method()
    for shard in 1, 2, 3:
        bench.run(*methods, shard=f"{shard}/3", out=f"part{shard}", **GRID)
    assert len(bench.fits()) == 8
    assert main(["report", "part1", "part2", "part3", f"--out={bench.out}"]) == 0
    assert scores(bench.saved()) == scores(bench.run(*methods, out="local", **GRID))


def test_dask_gives_the_local_scores_though_a_worker_is_killed_midway(bench, cluster):
    address, workers = cluster
    # The first fit of seed 1 waits to be killed. Workers get the file's code, not its folder.
    body = f"""
        marker = Path({str(bench.folder / "victim")!r})
        if self.seed == 1 and not marker.exists():
            marker.write_text(str(os.getpid()))
            time.sleep(600)
    """
    methods = "mean-kmeans", bench.method(body=body)
    marker = bench.folder / "victim"
    command = bench.start(*methods, scheduler=address, **GRID)
    try:
        wait_until(lambda: marker.exists() and marker.read_text())
        ancestors = {process.pid for process in psutil.Process(int(marker.read_text())).parents()}
        [victim] = [worker for worker in workers if worker.pid in ancestors]
        victim.kill()
        message = command.communicate(timeout=120)[1]
    finally:
        command.kill()
    assert command.returncode == 0, message
    assert not is_running(marker.read_text())
    assert scores(bench.saved()) == scores(bench.run(*methods, out="local", **GRID))
