"""Place new samples in the clusters of a model that `cluster --save` wrote."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import reading

_OLD_MODEL = (
    "This model is from before imcbench 0.3, and cannot tell other units, or samples that are like "
    "no cluster. For those checks, cluster again and save a new one."
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the saved model")
    add("path", metavar="PATH", help="the new samples, with any of the model's views")
    add("--out", required=True, type=Path, metavar="FILE", help="the labels: .csv, .tsv or .xlsx")
    add("--covariates", type=Path, metavar="FILE", help="a table with the new samples' batches")
    add("--same-units", action="store_true", help="take values that seem to be on another scale")
    reading.add_arguments(parser)


def execute(args: Namespace) -> int:
    from imcbench.clustering.output.files import Outputs, spreadsheet_advice, write_table
    from imcbench.clustering.output.summary import describe_confidence
    from imcbench.clustering.placing.model_file import load_model
    from imcbench.loading.datasets import find_dataset
    from imcbench.text import counted

    model = load_model(args.model)
    Outputs(labels=args.out).check(
        find_dataset(args.path), [], *filter(None, [args.model, args.covariates])
    )
    table = model.predict(
        args.path, same_units=args.same_units, covariates=args.covariates, **reading.options(args)
    )
    write_table(args.out, table)
    if offsets := model.reader.offsets:
        print(offsets.describe(named=bool(args.covariates)))
    placed = table.dropna(subset="cluster")
    of_all = f" of {len(table):,}" if len(placed) < len(table) else ""
    print(f"Placed {len(placed):,}{of_all} samples. {describe_confidence(placed)}")
    for cluster, size in table.groupby("cluster").size().items():
        print(f"Cluster {cluster}: {counted(size, 'sample')}")
    if of_all:
        unplaced = counted(len(table) - len(placed), "sample")
        print(f"No cluster: {unplaced}. The column `reason` says why.")
    if not model.scales:
        print(_OLD_MODEL)
    print(f"\nWrote {args.out}.{spreadsheet_advice(args.out, table['id'])}")
    return 0
