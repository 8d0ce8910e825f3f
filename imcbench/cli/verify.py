"""Rerun a sample of a leaderboard's runs, and report the differences."""

import secrets
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from imcbench.benchmark.engine.options import resolve_options
from imcbench.cli import flags
from imcbench.errors import InputError

if TYPE_CHECKING:
    from imcbench.benchmark.commands.verifying import Comparison

_FLAGS = ["methods", "datasets", "rates", "seeds", "masks", "mask_variable"]
_FLAGS += ["timeout", "device", "jobs"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the folder with the runs.csv; it is only read")
    add("--sample", type=int, default=10, metavar="N", help="how many to rerun (default: 10)")
    add("--draw", type=int, metavar="N", help="the seed of the sample (default: a new one)")
    add(
        "--tolerance",
        type=float,
        metavar="POINTS",
        help="how far any score may differ; 0 for exact",
    )
    flags.add(parser, _FLAGS)
    parser.epilog = (
        "The flags of `imcbench run` narrow the sample here, or name files that its runs need."
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.replaying import select_runs
    from imcbench.benchmark.commands.verifying import DEVIATIONS, FLOOR, draw_sample, verify
    from imcbench.text import plain_table

    draw = secrets.randbelow(10**6) if args.draw is None else args.draw
    if args.sample < 1 or not 0 <= draw < 2**32 or not (args.tolerance or 0) >= 0:
        raise InputError("--sample must be 1 or more, --draw 0 to 2³² − 1, --tolerance 0 or more.")
    replayer, runs, obstacles = select_runs(args.folder, resolve_options(flags.given(args)))
    sample = draw_sample(runs, args.sample, draw)
    print(f"Rerunning {len(sample)} of {len(runs)} runs (--draw {draw}).", flush=True)
    for reason, count in obstacles.items():
        print(f"{count} more cannot be rerun. {reason}", flush=True)
    tolerance = None if args.tolerance is None else args.tolerance / 100
    found = list(verify(replayer, runs, sample, tolerance))
    header = ["Method", "Dataset", "Masking", "Rate", "Seed", "Metric"]
    header += ["Recorded", "Rerun", "Difference", "Tolerance", "Verdict"]
    print("", plain_table(header, list(map(_row, found)), left=3), "", sep="\n")
    for comparison in filter(lambda c: c.problem, found):
        print(f"{', '.join(_row(comparison)[:5])}: {comparison.problem}")
    if changed := sorted({c.run.method for c in found if c.code_changed}):
        print(f"The source has changed since these were recorded: {', '.join(changed)}.")
    if args.tolerance is None and any(c.tolerance for c in found):
        print(
            "Runs from another processor or other versions are judged with their cell, to "
            f"within {100 * FLOOR:g} points plus {DEVIATIONS} standard deviations of its reruns."
        )
    n = Counter(comparison.verdict for comparison in found)
    counts = n["identical"], n["within"], n["DIFFERS"]
    print("{} identical, {} within the tolerance, {} different.".format(*counts))
    return int(n["DIFFERS"] > 0)


def _row(comparison: "Comparison") -> list[str]:
    run = comparison.run
    scores = comparison.recorded, comparison.again, comparison.difference, comparison.tolerance
    return [
        *(" ".join(name.split()) for name in (run.method, run.dataset, run.masking)),
        f"{run.rate:g}",
        str(comparison.seed),
        comparison.metric.upper(),
        *("–" if comparison.problem else f"{100 * score:z.2f}" for score in scores),
        comparison.verdict,
    ]
