"""Place new samples in the clusters of a model that `cluster --save` wrote."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import reading


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the saved model")
    add("path", metavar="PATH", help="the new samples, with any of the model's views")
    add("--out", required=True, type=Path, metavar="FILE", help="the labels: .csv, .tsv or .xlsx")
    reading.add_arguments(parser)


def execute(args: Namespace) -> int:
    from imcbench.clustering.output.files import Outputs, spreadsheet_advice, write_table
    from imcbench.clustering.output.summary import describe_confidence
    from imcbench.clustering.placing.model_file import load_model
    from imcbench.loading.datasets import find_dataset

    model = load_model(args.model)
    Outputs(labels=args.out).check(find_dataset(args.path), [], args.model)
    table = model.predict(args.path, **reading.options(args))
    write_table(args.out, table)
    print(f"Placed {len(table):,} samples. {describe_confidence(table)}")
    for cluster, size in table.groupby("cluster").size().items():
        print(f"Cluster {cluster}: {size:,} samples")
    print(f"\nWrote {args.out}.{spreadsheet_advice(args.out, table['id'])}")
    return 0
