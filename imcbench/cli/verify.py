"""Rerun a sample of a leaderboard's runs, or repeat every check of a submission."""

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
_SAMPLE = 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the folder with the runs.csv; it is only read")
    add(
        "--sample",
        type=int,
        metavar="N",
        help=f"how many to rerun (default: {_SAMPLE}; of a submission, 2 per cell and all trials)",
    )
    add("--draw", type=int, metavar="N", help="the seed of the sample (default: a new one)")
    add(
        "--tolerance",
        type=float,
        metavar="POINTS",
        help="how far any score may differ; 0 for exact",
    )
    add(
        "--against", metavar="NAME", help="a submission's leaderboard (default: the one it lies in)"
    )
    flags.add(parser, _FLAGS)
    parser.epilog = (
        "The flags of `imcbench run` narrow the sample here, or name files that its runs need."
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.submissions.files import Refused, is_submission
    from imcbench.benchmark.commands.submissions.reviewing import Scrutiny, verify_submission
    from imcbench.benchmark.results.runs_file import folder_of

    draw = secrets.randbelow(10**6) if args.draw is None else args.draw
    is_empty = args.sample is not None and args.sample < 1
    if is_empty or not 0 <= draw < 2**32 or not (args.tolerance or 0) >= 0:
        raise InputError("--sample must be 1 or more, --draw 0 to 2³² − 1, --tolerance 0 or more.")
    tolerance = None if args.tolerance is None else args.tolerance / 100
    if not (args.against or is_submission(folder_of(args.folder))):
        return _verify_leaderboard(args, draw, tolerance)
    print(f"Checking the submission {args.folder} (--draw {draw}).", flush=True)
    try:
        asked = Scrutiny(draw, args.sample, tolerance, flags.given(args))
        verify_submission(folder_of(args.folder), args.against, asked)
    except Refused as reason:
        print(f"REFUSED  {reason}")
        return 1
    return 0


def _verify_leaderboard(args: Namespace, draw: int, tolerance: float | None) -> int:
    from imcbench.benchmark.commands.replaying import select_runs
    from imcbench.benchmark.commands.verifying import draw_sample, verify_leaderboard
    from imcbench.text import plain_table

    replayer, runs, obstacles = select_runs(args.folder, resolve_options(flags.given(args)))
    finished, unfinished = (
        draw_sample([run for run in runs if run.status in statuses], args.sample or _SAMPLE, draw)
        for statuses in (["ok"], ["skipped", "failed"])
    )
    if not (sample := finished + unfinished):
        raise InputError(f"The runs in {args.folder} are all time-outs, which are not rerun.")
    print(f"Rerunning {len(sample)} of {len(runs)} runs (--draw {draw}).", flush=True)
    for reason, count in obstacles.items():
        print(f"{count} more cannot be rerun. {reason}", flush=True)
    found = verify_leaderboard(replayer, runs, sample, tolerance)
    header = ["Method", "Dataset", "Masking", "Rate", "Seed", "Metric"]
    header += ["Recorded", "Rerun", "Difference", "Tolerance", "Verdict"]
    shown = [c for c in found.comparisons if c.metric or c.problem]
    print("", plain_table(header, list(map(_row, shown)), left=3), "", sep="\n")
    for line in [*(c for c in shown if c.problem), *found.shifts]:
        print(line)
    if changed := found.changed_methods:
        print(f"The source has changed since these were recorded: {', '.join(changed)}.")
    if tolerance is None and any(c.tolerance for c in shown):
        print("Where refits differ, the tolerance follows from their spread over seeds.")
    if count := len(found.comparisons) - len(shown):
        print(f"{count} skipped or failed runs do not finish here either.")
    n = Counter(comparison.verdict for comparison in shown)
    counts = n["identical"], n["within"], n["DIFFERS"]
    print("{} identical, {} within the tolerance, {} different.".format(*counts))
    return int(bool(found.faults))


def _row(comparison: "Comparison") -> list[str]:
    run = comparison.run
    scores = comparison.recorded, comparison.again, comparison.difference, comparison.tolerance
    return [
        *(" ".join(name.split()) for name in (run.method, run.dataset, run.masking)),
        f"{run.rate:g}",
        str(comparison.seed),
        comparison.metric.upper(),
        *(f"{100 * score:z.2f}" if comparison.metric else "–" for score in scores),
        comparison.verdict,
    ]
