"""The command line. Each command is a module with `add_arguments(parser)` and `execute(args)`.

Commands import the heavy parts only when they execute, so that `--help` is quick.
"""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from imcbench.errors import InputError, Notice, unknown

COMMANDS = ["run", "tune", "list", "report", "verify", "study", "inspect", "cluster"]
COMMANDS += ["assign", "new-plugin", "check", "masks", "score", "submit"]
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 some run failed, 2 bad usage or input, 130 interrupted."""
    if argv is None:
        argv = sys.argv[1:]
        # Libraries make so many objects that searching them for garbage, also at exit, is slow.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        if argv and not argv[0].startswith("-") and argv[0] not in COMMANDS:
            raise unknown("command", argv[0], COMMANDS)
        args = _parser().parse_args(argv, argparse.Namespace(argv=argv))
        with _as_a_program():
            return int(args.execute(args))
    except InputError as error:
        return _fail(f"error: {error}", 2)
    except KeyboardInterrupt:
        has_runs = "cluster" not in argv[:1] and "assign" not in argv[:1]
        advice = " Finished runs are kept; the same command resumes." if has_runs else ""
        return _fail(f"interrupted.{advice}", INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " The disk is full. Make room, and the same command resumes." if full else ""
        return _fail(f"error: {error}.{advice}", 1)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="imcbench", description="A referee for incomplete multi-view clustering.")
    parser.add_argument("--version", action="version", version=f"imcbench {version('imcbench')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        about = module.__doc__
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


@contextmanager
def _as_a_program() -> Iterator[None]:
    """Plain warnings, SIGTERM as Ctrl-C, and `module:Class` found in the working folder."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ± or the user's letters
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    if adds_folder := (folder := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(folder)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        if adds_folder:
            sys.path.remove(folder)
        signal.signal(signal.SIGTERM, previous)


def _show_warning(message: object, category: type[Warning], *_: object, **__: object) -> None:
    _say(f"{'note' if category is Notice else 'warning'}: {message}")


def _say(message: str) -> None:
    print(f"imcbench: {message}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    _say(message)
    return status
