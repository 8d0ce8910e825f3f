"""What reruns a method, and what does not."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from imcbench.benchmark.engine import method_code
from imcbench.benchmark.engine.method_code import code_hash

CODE = b"""
class A:
    def f(self, x=None):
        return f"{x!r:>{9}} # kept", 0, []
"""


def test_the_hash_of_code_is_the_same_in_every_python():
    assert code_hash(CODE) == "f76a30c6095ab4bb"


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (b"class A:", b'"""Module."""\n# note\n\n\nclass A:  # more\n    """Class."""', True),
        (b"None):", b"None,\n    ):\n        '''Method.'''", True),
        (b"# kept", b"# changed", False),
        (b" 0,", b" False,", False),
        (b" 0,", b" 0.0,", False),
        (b" 0,", b" None,", False),
        (b"x=None", b"x", False),
    ],
)
def test_comments_docstrings_and_layout_are_no_part_of_the_code(old, new, same):
    assert old in CODE and (code_hash(CODE.replace(old, new)) == code_hash(CODE)) == same


def test_a_mended_comment_reruns_nothing(bench):
    first = bench.run(bench.method(body="'''Teh docstring.'''"))
    second = bench.run(bench.method(body="# a comment\n'''The docstring.'''"))
    assert len(bench.fits()) == 2 and second.key.tolist() == first.key.tolist()


LOADERS = {
    "Searched": "sys.path.insert(0, str(HERE / 'lib')); import net; k = net.K",
    "Named": "import importlib; k = importlib.import_module('lib.net').K",
    "Executed": "import runpy; k = runpy.run_path(str(HERE / 'lib/net.py'))['K']",
    "Read": "exec(open(HERE / 'lib/net.py').read(), names := {}); k = names['K']",
    "Passing": "import lib.other; k = lib.K",
}


def test_an_edit_reruns_the_methods_that_loaded_the_file_however_they_did(bench):
    def write(k):
        for name, text in {"net": f"K = {k}", "__init__": f"K = {k}", "other": ""}.items():
            (bench.folder / f"lib/{name}.py").write_text(text + "\n" * k)

    (bench.folder / "lib").mkdir()
    methods = [bench.method(n, f"{code}\nreturn np.arange(120) % k") for n, code in LOADERS.items()]
    methods.append(bench.method("Untouched"))
    write(3)
    before = bench.run(*methods, seeds=1, jobs=2).set_index("method")
    assert "pending" not in set(bench.run(*methods, seeds=1, dry_run=True).status)
    write(2)
    shutil.copytree(bench.out, "copy", ignore=shutil.ignore_patterns("store"))
    assert (bench.run(*methods, seeds=1, dry_run=True, out="copy").status == "pending").sum() == 5
    after = bench.run(*methods, seeds=1, jobs=2).set_index("method")
    assert after.clusters_found.to_dict() == dict.fromkeys(LOADERS, 2) | {"Untouched": 3}
    assert list(after.index[after.key == before.key]) == ["Untouched"] and len(bench.fits()) == 11


READERS = {
    "Beside": "k = int((HERE / 'k.txt').read_text())",
    "Loaded": "k = int(np.loadtxt(HERE / 'k.txt'))",
    "Child": "k = int(subprocess.check_output(['cat', HERE / 'k.txt']))",
    "Shell": "k = int(subprocess.check_output('cat k.txt', shell=True, cwd=HERE))",
}


def test_an_edit_of_a_file_that_a_method_reads_reruns_it_and_no_other_file_does(bench):
    methods = [bench.method(n, f"{code}\nreturn np.arange(120) % k") for n, code in READERS.items()]
    for k, fits in (3, 4), (2, 8):
        (bench.folder / "k.txt").write_text(str(k))
        runs = bench.run(*methods, seeds=1)
        assert set(runs.clusters_found) == {k} and len(bench.fits()) == fits
    assert {*json.loads(runs.imports[0])} == {"k.txt"} and len(bench.saved()) == 4
    assert set(bench.run(*methods, seeds=1, dry_run=True).status) == {"ok"}


def test_a_file_that_a_parameter_names_counts_wherever_it_lies(bench, tmp_path_factory):
    config = tmp_path_factory.mktemp("elsewhere") / "k.json"
    (bench.folder / "reads.py").write_text(
        "class Reads:\n"
        "    def __init__(self, n_clusters, random_state, config=''): self.config = config\n"
        "    def fit_predict(self, views):\n"
        "        return [i % int(open(self.config).read()) for i in range(120)]\n"
    )
    for k in 3, 2:
        config.write_text(str(k))
        runs = bench.run("reads.py:Reads", seeds=1, params={"Reads": {"config": str(config)}})
        assert runs.clusters_found[0] == k


def test_a_timeout_is_tried_again_after_an_edit_of_what_it_had_loaded(bench):
    body = "import runpy; time.sleep(runpy.run_path(str(HERE / 'wait.py'))['SECONDS'])"
    method = bench.method(body=body)
    for seconds, status in (600, "timeout"), (0, "ok"):
        (bench.folder / "wait.py").write_text(f"SECONDS = {seconds}")
        assert bench.run(method, seeds=1, timeout=1).status.tolist() == [status]


def test_rows_of_two_versions_of_a_helper_are_not_averaged(bench):
    method = bench.method(body="import runpy; runpy.run_path(str(HERE / 'helper.py'))")
    for seed in 0, 1:
        (bench.folder / "helper.py").write_text(f"K = {seed}")
        bench.run(method, seeds=[seed])
    assert (
        len({line.split("|")[1] for line in bench.page().splitlines() if "| Plain (" in line}) == 2
    )


def test_files_that_a_fit_generates_do_not_make_it_stale(bench):
    body = """
        import runpy
        Path("made.py").write_text("K = 1"); runpy.run_path("made.py"); os.remove("made.py")
    """
    assert bench.run(bench.method(body=body)).imports.tolist() == ["", ""]


def test_a_built_in_method_is_current_in_a_copy_of_its_package_elsewhere(bench):
    import imcbench_plugins

    bench.run("mean-kmeans", seeds=1)
    shutil.rmtree(bench.out / "store")
    shutil.copytree(imcbench_plugins.__path__[0], "site-packages/imcbench_plugins")
    arguments = [*bench.arguments("mean-kmeans", seeds=1), "--dry-run"]
    elsewhere = os.environ | {"PYTHONPATH": str(bench.folder / "site-packages")}
    command = [sys.executable, "-m", "imcbench", *arguments]
    assert b"1 stored, 0 to run" in subprocess.check_output(command, env=elsewhere)


def test_imcbench_is_a_library_even_beside_the_methods_file(bench, monkeypatch):
    (bench.folder / "imcbench").mkdir()
    (bench.folder / "imcbench/__init__.py").touch()
    monkeypatch.setattr(method_code, "HARNESS", bench.folder / "imcbench")
    assert list(method_code.code_of(bench.method(body="import imcbench")).files) == ["plain.py"]
