"""Cluster a file, folder or dataset, and say how far the clusters can be trusted."""

import shlex
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import flags, reading
from imcbench.cli.values import params_of, parse_value

_OUTPUTS = {
    "embedding": ("FILE", "also write each sample's coordinates, as a table"),
    "filled": ("DIR", "also write the views with their gaps filled, a table each"),
    "plot": ("FILE", "also draw the clusters and their gaps: .png, .svg or .pdf"),
    "markers": ("FILE", "also write every feature's difference between clusters, as a table"),
    "report": ("FILE.html", "also write a report with figures, as one page that works offline"),
    "save": ("MODEL", "also write a model, with which `imcbench assign` places new samples"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a file, a folder of tables or a dataset")
    add("--clusters", required=True, type=parse_value, metavar="K|auto", help="how many")
    add("--out", required=True, type=Path, metavar="FILE", help="the labels: .csv, .tsv or .xlsx")
    add("--covariates", type=Path, metavar="FILE", help="a table to test the clusters against")
    add("--survival", metavar="TIME,EVENT", help="the two covariates that hold survival")
    add("--adjust", metavar="COVARIATE,…", help="also give hazard ratios adjusted for these")
    add(
        "--batch",
        metavar="COVARIATE|none",
        help="take these batches' offsets off (default: a covariate called batch)",
    )
    for name, (metavar, text) in _OUTPUTS.items():
        add(f"--{name}", type=Path, metavar=metavar, help=text)
    add("--report-ids", action="store_true", help="let the report name samples")
    add(
        "--method",
        metavar="NAME,…",
        help="a name, module:Class or file.py:Class; several give their consensus",
    )
    flags.add(parser, ["preset", "params"])
    add("--seed", type=int, default=0, metavar="N", help="of the method and the subsamples")
    add(
        "--subsamples",
        type=int,
        default=10,
        metavar="N",
        help="how many test the clusters (default: 10); 0 skips stability and separation",
    )
    reading.add_arguments(parser)


def execute(args: Namespace) -> int:
    from imcbench.clustering.cluster import cluster
    from imcbench.clustering.fitting import choose_methods
    from imcbench.clustering.inputs import Inputs
    from imcbench.clustering.output.files import Outputs, spreadsheet_advice
    from imcbench.clustering.output.request import Request
    from imcbench.loading.datasets import find_dataset

    dataset, names = find_dataset(args.path), [m.name for m in choose_methods(args.method)]
    params = params_of([dataset.name, *names], args.param)
    options = reading.options(args) | params[dataset.name]
    inputs = Inputs.read(args.path, args.covariates, args.survival, options).adjusted(args.adjust)
    outputs = Outputs(labels=args.out, **{name: getattr(args, name) for name in _OUTPUTS})
    outputs.check(dataset, inputs.data.view_names, *filter(None, [args.covariates]))
    result = cluster(
        inputs,
        args.clusters,
        method=args.method,
        preset=args.preset,
        params=params[names[0]] if len(names) == 1 else {name: params[name] for name in names},
        seed=args.seed,
        subsamples=args.subsamples,
        batch=args.batch,
    )
    request = Request(
        command=_command(args), seed=args.seed, subsamples=args.subsamples, show_ids=args.report_ids
    )
    written = ", ".join(map(str, outputs.write(result, request)))
    print(f"{result}\n\nWrote {written}.{spreadsheet_advice(args.out, result.ids)}", flush=True)
    if args.filled and not result.recovers:
        print(f"{names[0]} does not fill these gaps itself, so they hold their cluster's mean.")
    for doubt in result.doubts:
        warnings.warn(doubt, stacklevel=1)
    return 0


def _command(args: Namespace) -> str:
    """As it was typed. But what `--drop` names may be samples, which only `--report-ids` shows."""
    words = ["imcbench", *args.argv]
    for place, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if args.drop and not args.report_ids and name in ("--dr", "--dro", "--drop"):
            words[place + (not equals)] = f"{name}=…" if equals else "…"
    return shlex.join(words)
