import json
import random
import resource
import signal
import time

import pytest

from bench import scores, wait_until
from imcbench import InputError
from imcbench.cli import main


def stored(bench):
    return {path: path.read_bytes() for path in bench.out.glob("store/*/*.json")}


def test_twenty_kills_at_random_moments_lose_nothing(bench):
    method = bench.method(body="time.sleep(0.004)")
    grid = {"seeds": 400}
    moments = random.Random(0)
    kept = {}
    for _ in range(20):
        begun = len(bench.fits()) + moments.randrange(1, 8)
        command = bench.start(method, **grid)
        wait_until(lambda: len(bench.fits()) >= begun)  # noqa: B023
        time.sleep(moments.uniform(0, 0.02))
        command.kill()
        command.communicate()
        assert command.returncode == -signal.SIGKILL and kept.items() <= stored(bench).items()
        kept = stored(bench)
    before = len(bench.fits())
    resumed = bench.run(method, **grid)
    assert kept and len(bench.fits()) - before == 400 - len(kept)
    assert scores(resumed) == scores(bench.run(method, out="undisturbed", **grid))


def test_ctrl_c_writes_a_partial_leaderboard_and_the_same_command_completes_it(bench):
    method = bench.method(body="time.sleep(600 * (self.seed == 2 and not (HERE / 'go').exists()))")
    # A shell's background job ignores Ctrl-C, and so would its children.
    foreground = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    command = bench.start(method, seeds=3, popen=foreground)
    wait_until(lambda: len(bench.fits()) == 3 and len(stored(bench)) == 2)
    time.sleep(0.2)
    command.send_signal(signal.SIGINT)
    message = command.communicate(timeout=30)[1]
    assert command.returncode == 130 and "Traceback" not in message
    assert "is partial" in bench.page() and bench.saved().seed.tolist() == [0, 1]
    (bench.folder / "go").touch()
    bench.run(method, seeds=3)
    assert "is partial" not in bench.page() and len(bench.fits()) == 4


@pytest.mark.parametrize("room", [500, 16_000], ids=["at the start", "at the leaderboard"])
def test_a_refused_write_is_reported_and_the_command_resumes(bench, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    method = bench.method()
    bench.run(method, seeds=1)
    before = (bench.out / "runs.csv").read_bytes()
    command = bench.start(method, seeds=30, popen={"preexec_fn": limit})
    message = command.communicate()[1]
    assert command.returncode == 1 and "disk is full" in message and "Traceback" not in message
    assert (bench.out / "runs.csv").read_bytes() == before
    assert scores(bench.run(method, seeds=30)) == scores(bench.run(method, seeds=30, out="roomy"))


def test_two_commands_share_a_folder(bench):
    both = "while len({line.split()[0] for line in open(HERE / 'fits.txt')}) < 2: time.sleep(0.01)"
    commands = [bench.start(bench.method(name, both), seeds=20) for name in ("One", "Other")]
    for command in commands:
        command.communicate(timeout=90)
    assert bench.saved().groupby(["method", "status"]).size().to_dict() == {
        ("One", "ok"): 20,
        ("Other", "ok"): 20,
    }


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:100], lambda text: "", lambda text: text.replace('"ok"', '"skipped"')],
)
def test_a_damaged_result_is_reported_and_rerun(bench, damage):
    method = bench.method()
    first = bench.run(method)
    path = min(stored(bench))
    path.write_text(damage(path.read_text()))
    with pytest.warns(UserWarning, match=path.name):
        assert scores(bench.run(method)) == scores(first)
    assert len(bench.fits()) == 3


@pytest.mark.parametrize("file", ["store/format.json", "runs.csv"])
def test_a_newer_folder_is_refused_and_left_untouched(bench, file):
    def contents():
        return {path: path.read_bytes() for path in bench.out.rglob("*") if path.is_file()}

    method = bench.method()
    bench.run(method)
    newer = bench.saved().assign(format=99).to_csv(index=False)
    (bench.out / file).write_text(newer if file == "runs.csv" else json.dumps({"format": 99}))
    before = contents()
    with pytest.raises(InputError, match="format version 99"):
        bench.run(method, seeds=3)
    assert contents() == before


def test_a_dry_run_counts_and_fits_nothing(bench, capsys):
    method = bench.method()
    bench.run(method)
    assert main([*bench.arguments(method, seeds=5), "--dry-run"]) == 0
    assert "2 stored, 3 to run, 0 skipped. Estimated time" in capsys.readouterr().out
    assert len(bench.fits()) == len(bench.saved()) == 2
