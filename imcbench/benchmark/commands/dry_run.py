"""What a grid would do."""

from collections import Counter, defaultdict

from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.progress import duration
from imcbench.benchmark.engine.session import Session
from imcbench.text import plain_table

_STATES = ["stored", "to run", "skipped"]


def _row_of(run: Run) -> tuple[str, str]:
    """A method's trials share their rows."""
    return run.job.method.name if run.setup.trial else run.setup.method, run.setup.dataset


def describe_plan(session: Session, calibration: float = 0) -> str:
    """Per method and dataset, how many runs are stored, to run and skipped, and for how long.

    `calibration` is the most seconds that timing the rivals of `--against` takes.
    """
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for run in session.runs:
        state = "to run" if session.record(run).status == "pending" else "stored"
        counts[_row_of(run)]["skipped" if run.skipped else state] += 1
    for run in session.pending:
        seconds[_row_of(run)] += session.forecast.seconds(
            run.setup.method, run.setup.dataset, run.cost
        )
    rows = [
        [*names, *(str(count[state]) for state in _STATES), duration(seconds[names])]
        for names, count in counts.items()
    ]
    total = sum(counts.values(), Counter[str]())
    jobs = max(1, min(session.execution.jobs, len(session.pending)))
    estimate = duration(sum(seconds.values()) / jobs + calibration)
    rivals = f"That includes at most {calibration:g} s, once, to time the rivals on this machine.\n"
    return (
        plain_table(["Method", "Dataset", *map(str.capitalize, _STATES), "Estimate"], rows, left=2)
        + f"\n\n{', '.join(f'{total[state]} {state}' for state in _STATES)}. "
        + f"Estimated time: {estimate} with --jobs {jobs}.\n"
        + rivals * bool(calibration)
        + "Estimates come from this folder's runs, or else roughly from each method's record."
    )
