"""The standard datasets, each with an unrelated view appended."""

from dataclasses import replace

from imcbench import Dataset

# Each kind serves a dataset of many samples or classes, and one of few.
KIND_OF = {
    "scene-15": "category",
    "landuse-21": "clinical",
    "handwritten": "feature",
    "100leaves": "events",
    "caltech101-20-3v": "noise",
    "mnist-usps": "category",
    "bbcsport": "category",
    "ngs": "clinical",
    "prokaryotic": "feature",
    "msrc-v1": "events",
    "cub": "noise",
}


def records(clean: list[Dataset]) -> list[Dataset]:
    """Each keeps the files, credit and terms of its clean dataset."""
    return [
        replace(
            record,
            name=f"{record.name}+nuisance",
            cut_of=record.name,
            target="imcbench_plugins.datasets.unrelated_view:with_nuisance",
            summary=f"{record.name} and an unrelated view, of kind {KIND_OF[record.name]}",
            params={"dataset": record.name, "kind": KIND_OF[record.name]},
        )
        for record in clean
        if record.name in KIND_OF
    ]
