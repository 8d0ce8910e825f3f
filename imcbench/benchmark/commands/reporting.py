"""`imcbench report`: a leaderboard from the runs.csv of one folder or of several."""

from collections.abc import Sequence
from pathlib import Path

from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.tuning import TRIALS
from imcbench.benchmark.engine.options import parse_options
from imcbench.benchmark.report.kept_studies import kept_studies
from imcbench.benchmark.report.output import PAGE, WEB_PAGE, summary, write_latex, write_site
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import distinct_names
from imcbench.benchmark.results.merging import pool
from imcbench.benchmark.results.partial import is_partial
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError, unknown
from imcbench.files import check_writable
from imcbench.plugin.records import Params

_COLUMNS = {"methods": ["method", "base_method"], "datasets": ["dataset"], "rates": ["rate"]}


def report(
    folders: Sequence[Path],
    out: Path | None,
    focus: str | None = None,
    selection: Params | None = None,
) -> tuple[list[RunRecord], bool]:
    """Pool the folders' runs. With `out`, its own runs join them and its files are written.

    Args:
        focus: the method that the paired tests set against the rest.
        selection: the `methods`, `datasets` and `rates` to take. `out` keeps all its own runs.

    Returns:
        The selected runs, and whether their leaderboard is partial.
    """
    rows = {folder: runs_file.read_existing(folder) for folder in folders}
    if out is not None:
        rows[out] = (board := Board(out)).records
    records = _selected(pool(rows), selection or {})
    if focus and focus not in (names := {*distinct_names(runs_file.to_frame(records))["method"]}):
        raise unknown("method in these runs:", focus, names)
    if out is not None:
        check_writable(out)
        board.add(records if len(rows) > 1 else [], focus=focus)
    return records, is_partial(board.records if out else records)


def publish(
    records: Sequence[RunRecord],
    partial: bool,
    folders: Sequence[Path],
    out: Path | None,
    form: str | None,
    focus: str | None,
) -> None:
    """Print the summary, and write the format `latex` or `site` if it is asked for."""
    runs = runs_file.to_frame(records)
    print(summary(runs, partial, focus, tested=focus is not None), end="\n\n")
    if out is None:
        print("Nothing was written; --out DIR saves this.")
        return
    print(f"Leaderboard: {out / PAGE} and {WEB_PAGE}")
    if form == "site":
        print("Site:", write_site(out, runs, partial, focus))
    if form == "latex":
        methods, sources = {*runs["method"], *runs["base_method"]}, dict.fromkeys([*folders, out])
        studies = {s.stem: s for folder in sources for s in kept_studies(folder, methods)}
        trials = [r for folder in sources for r in runs_file.read(folder / TRIALS)]
        tuning = [trial.command for trial in trials if trial.base_method in methods]
        earlier = tuning if "tuned" in set(runs["preset"]) else []
        print("LaTeX:", *write_latex(out, runs, partial, focus, [*studies.values()], earlier)[:2])
        if not studies:
            print(f"`imcbench study sweep|convergence|embedding --out {out}` adds figures to it.")


def _selected(records: list[RunRecord], selection: Params) -> list[RunRecord]:
    """A method's name selects its variants too."""
    everything = records
    for flag, wanted in parse_options(selection).items():
        known = {getattr(record, column) for record in everything for column in _COLUMNS[flag]}
        if flag == "methods" and "all" in wanted:
            continue
        if absent := [value for value in wanted if value not in known]:
            raise unknown(f"{flag[:-1]} in these runs:", str(absent[0]), map(str, known))
        records = [r for r in records if any(getattr(r, c) in wanted for c in _COLUMNS[flag])]
    if not records:
        raise InputError("No run has all of these methods, datasets and rates.")
    return records
