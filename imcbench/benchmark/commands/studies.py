"""`imcbench study`: runs a study, and writes its table and figure."""

import shlex
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from imcbench.benchmark.commands.lab import Lab, layered
from imcbench.benchmark.engine.command_line import flags_of
from imcbench.benchmark.engine.options import FLAGS, resolve_options
from imcbench.benchmark.report.figures import saved
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.errors import unknown
from imcbench.files import check_writable, write_atomically
from imcbench.methods.finding import find_methods, split_variant
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking, Method, Params, Study
from imcbench.plugin.targets import check_params, resolve
from imcbench.text import markdown_safe, plain_table, spreadsheet_safe

MAX_PRINTED_ROWS = 40


def study(name: str, given: Params) -> bool:
    """Write NAME.csv, .md, .png and .pdf to `out`, and a copy that no other study replaces.

    Returns whether all the runs finished.
    """
    record = registry.find(Study, name)
    options = layered(record.options, given)
    asked = resolve_options(options)
    params = options["params"].pop(name, {})
    if "methods" not in given and "datasets" not in given:
        owners = {name}.union(*(registry.records(kind) for kind in (Method, Dataset, Masking)))
        if strays := options["params"].keys() - owners:
            raise unknown("name in --param:", min(strays), owners)
    function, out = resolve(record.target), asked.out
    check_params(name, function, params, reserved=["lab"])
    check_writable(out)
    lab = Lab(**options)
    table, figure = function(lab, **params)
    unnamed = dict.fromkeys(FLAGS.keys() - asked.given.keys())
    methods = find_methods(asked.methods).values() if "methods" in asked.given else []
    kept = _describe(record, out, [m.name for m in methods], flags_of(asked, **unnamed), figure)
    percentages = [*lab.percentages, *(f"{metric}_sd" for metric in lab.percentages)]
    texts = _texts(table, {*percentages, *table.attrs.get("percentages", ())})
    for suffix, content in _files(table, texts, figure).items():
        for path in out / f"{name}.{suffix}", kept.path(suffix):
            write_atomically(path, content)
    kept.save()
    if len(table) <= MAX_PRINTED_ROWS:
        print(_formatted(texts), end="\n\n")
    print(f"Table: {out / name}.csv and .md\nFigure: {out / name}.png and .pdf")
    print(f"Kept as: {kept.path('*')}")
    for problem in dict.fromkeys(lab.problems):
        warnings.warn(problem, stacklevel=1)
    return not lab.problems


def _describe(
    record: Study, out: Path, methods: list[str], flags: list[str], figure: Figure
) -> KeptStudy:
    about = record.summary.partition(": --")[0]
    return KeptStudy(
        folder=out,
        name=record.name,
        methods=list(dict.fromkeys([*methods, *(split_variant(name)[0] for name in methods)])),
        command=shlex.join(["imcbench", "study", record.name, *flags]),
        caption=f"Study {record.name}{f': {about}' * bool(about)}.",
        inches=figure.get_figheight(),
    )


def _files(table: pd.DataFrame, texts: list[list[str]], figure: Figure) -> dict[str, bytes]:
    """By suffix. The CSV file keeps scores as fractions, like runs.csv."""
    details = {"details.csv": _csv(table.attrs["details"])} if "details" in table.attrs else {}
    return {
        **details,
        "csv": _csv(table),
        "md": f"{_formatted(texts, form='pipe', escape=markdown_safe)}\n".encode(),
        "png": saved(figure, "png", dpi=110),
        "pdf": saved(figure, "pdf"),
    }


def _csv(table: pd.DataFrame) -> bytes:
    safe = table.map(lambda value: spreadsheet_safe(value) if isinstance(value, str) else value)
    return safe.to_csv(index=False).encode()


def _texts(table: pd.DataFrame, percentages: Collection[str]) -> list[list[str]]:
    """The header and the rows, as people read them."""

    def text(column: str, value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        if pd.isna(value):
            return "–"
        return f"{100 * value:z.2f}" if column in percentages else f"{value:.4g}"

    header = [f"{name} (%)" if name in percentages else str(name) for name in table.columns]
    return [header, *(list(map(text, table.columns, row)) for row in table.itertuples(index=False))]


def _formatted(texts: list[list[str]], **style: Any) -> str:
    return plain_table(texts[0], texts[1:], **style) if texts[1:] else "The table is empty."
