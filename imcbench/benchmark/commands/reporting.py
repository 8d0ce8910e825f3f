"""`imcbench report`: a leaderboard from the runs.csv of one folder or of several."""

from collections.abc import Sequence
from pathlib import Path

from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.tuning.trials import TRIALS
from imcbench.benchmark.engine.options import parse_options
from imcbench.benchmark.report.kept_studies import kept_studies
from imcbench.benchmark.report.output import PAGE, WEB_PAGE, Report
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import distinct_names
from imcbench.benchmark.results.merging import pool
from imcbench.benchmark.results.partial import is_partial
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError, unknown
from imcbench.files import check_writable
from imcbench.plugin.records import Params

_PAGES: dict[str | None, str] = {"markdown": PAGE, "html": WEB_PAGE}
_COLUMNS = {"methods": ["method", "base_method"], "datasets": ["dataset"], "rates": ["rate"]}


def report(
    folders: Sequence[Path],
    out: Path | None,
    form: str | None = None,
    focus: str | None = None,
    selection: Params | None = None,
) -> None:
    """Pool the folders' runs and print their summary. With `out`, its own runs join them.

    Args:
        form: the format to write to `out`. By default, Markdown and HTML.
        focus: the method that the paired tests set against the rest.
        selection: the `methods`, `datasets` and `rates` to take. `out` keeps all its own runs.
    """
    board = Board(out) if out else None
    own = {board.folder: board.records} if board else {}
    rows = {folder: own.get(folder) or runs_file.read_existing(folder) for folder in folders} | own
    records = _selected(pool(rows), selection or {})
    if focus and focus not in (names := {*distinct_names(runs_file.to_frame(records))["method"]}):
        raise unknown("method in these runs:", focus, names)
    if board:
        check_writable(board.folder)
        board.add(records if len(rows) > 1 else [], focus=focus, form=form)
        selected = board.report_of(records, focus)
    else:
        selected = Report(runs_file.to_frame(records), is_partial(records), focus)
    print(selected.summary(focus, tested=focus is not None), end="\n\n")
    if out is None:
        print("Nothing was written; --out DIR saves this.")
        return
    print(f"Leaderboard: {out / _PAGES.get(form, f'{PAGE} and {WEB_PAGE}')}")
    if form == "site":
        print("Site:", selected.write_site(out))
    if form == "latex":
        _write_paper(selected, records, list(rows), out)


def _write_paper(
    selected: Report, records: Sequence[RunRecord], folders: Sequence[Path], out: Path
) -> None:
    """With the studies and the tuning of its methods that these folders have."""
    methods = {name for record in records for name in (record.method, record.base_method)}
    studies = {s.stem: s for folder in folders for s in kept_studies(folder, methods)}
    tuned = any(record.preset == "tuned" for record in records)
    trials = [trial for folder in folders if tuned for trial in runs_file.read(folder / TRIALS)]
    tuning = [trial.command for trial in trials if trial.base_method in methods]
    selected.write_latex(out, [*studies.values()], tuning)
    print("LaTeX:", out / "leaderboard.tex", out / "leaderboard.bib")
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
