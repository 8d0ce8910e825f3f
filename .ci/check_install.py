"""Installs the project as users do, from a wheel and from a git URL, and runs it elsewhere."""

import csv
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def call(*command: str | Path, cwd: Path) -> None:
    print("$", *command, flush=True)
    subprocess.run(command, cwd=cwd, check=True)


def repository_of(sdist: Path, scratch: Path) -> str:
    """The URL of a new repository with these sources, so that uncommitted edits count too."""
    shutil.unpack_archive(sdist, scratch / "sources")
    [folder] = (scratch / "sources").iterdir()
    author = "-c", "user.name=check", "-c", "user.email=check@example.invalid"
    for command in ["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-qm", "Sources"]:
        call("git", *command, cwd=folder)
    return f"git+{folder.as_uri()}"


def small_run(programs: Path, scratch: Path, methods: list[str], out: str, *flags: str) -> None:
    grid = "--methods", ",".join(methods), "--datasets", "wine", "--rates", "0.5", "--seeds", "1"
    call(programs / "imcbench", "run", *grid, *flags, "--out", out, cwd=scratch)
    with (scratch / out / "runs.csv").open() as file:
        accuracies = {row["method"]: float(row["acc"]) for row in csv.DictReader(file)}
    assert accuracies.keys() == set(methods) and min(accuracies.values()) > 0.6, accuracies


def shipped_files_are_there(programs: Path, scratch: Path) -> None:
    """In the checkout they are links, which a build must follow."""
    code = "import imcbench_plugins; print(imcbench_plugins.__path__[0])"
    folder = subprocess.check_output([programs / "python", "-c", code], cwd=scratch, text=True)
    sources = CHECKOUT / "plugins/imcbench_plugins"
    for link in sources / "methods/records/tuned.toml", *sources.glob("suites/published/*/*.csv"):
        assert Path(folder.strip(), link.relative_to(sources)).read_bytes() == link.read_bytes()


def main(scratch: Path) -> None:
    call(sys.executable, "-m", "build", "--outdir", scratch / "dist", cwd=CHECKOUT)
    [wheel], [sdist] = (list((scratch / "dist").glob(name)) for name in ("*.whl", "*.tar.gz"))
    venv.create(scratch / "venv", with_pip=True)
    programs = scratch / "venv" / "bin"
    pip = programs / "pip", "--quiet"
    call(*pip, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel, cwd=scratch)
    small_code = "--param=completer.latent_size=6"  # the preset's 64 splits so few samples apart
    small_run(programs, scratch, ["mean-kmeans", "completer"], "from-wheel", small_code)
    shipped_files_are_there(programs, scratch)
    call(*pip, "uninstall", "--yes", "imcbench", cwd=scratch)
    call(*pip, "install", repository_of(sdist, scratch), cwd=scratch)
    small_run(programs, scratch, ["fusion-penalty"], "from-git")
    shipped_files_are_there(programs, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
