"""What was read, and the pattern of its gaps."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.masks import missing_shares
from imcbench.data.views import presence
from imcbench.loading.source import Source, as_data
from imcbench.text import plain_table

_MAX_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """Plain values, as `inspect --json` prints them. `str()` gives the summary for people.

    Attributes:
        n_samples: the number of samples.
        n_classes: the number of true classes, or None without labels.
        class_sizes: the number of samples in each class.
        first_ids: the IDs of the first three samples, if they have any.
        view_names: each view's name.
        view_dims: each view's number of features.
        observed_per_view: samples with at least one value in the view.
        missing_entries_per_view: gaps among those samples' values.
        n_complete: samples that have every view.
        missing: the shares of samples with a gap, of absent views and of absent entries.
        patterns: each combination of observed `views`, with its `n_samples`; commonest first.
        notes: how the files were understood.
    """

    n_samples: int
    n_classes: int | None
    class_sizes: dict[str, int]
    first_ids: list[str]
    view_names: list[str]
    view_dims: list[int]
    observed_per_view: list[int]
    missing_entries_per_view: list[int]
    n_complete: int
    missing: dict[str, float]
    patterns: list[dict[str, Any]]
    notes: list[str]

    def views(self) -> pd.DataFrame:
        """A row per view, with its numbers of features, of samples and of gaps."""
        columns = {
            "view": self.view_names,
            "features": self.view_dims,
            "samples with it": self.observed_per_view,
            "without": [self.n_samples - observed for observed in self.observed_per_view],
            "gaps within": self.missing_entries_per_view,
        }
        return pd.DataFrame(columns)

    def __str__(self) -> str:
        table = plain_table(list(views := self.views()), views.to_numpy().tolist())
        notes = ["\n  ".join(["Read as:", *self.notes])] if self.notes else []
        return "\n\n".join([self._summary(), table, self._gaps(), *notes])

    def _summary(self) -> str:
        lines = [f"Samples: {self.n_samples:,}"]
        if self.first_ids:
            more = ", …" if self.n_samples > len(self.first_ids) else ""
            lines[0] += f" ({', '.join(self.first_ids)}{more})"
        sizes = [f"{name}: {size:,}" for name, size in self.class_sizes.items()]
        listed = ", ".join(sizes[:_MAX_LISTED]) + (", …" if len(sizes) > _MAX_LISTED else "")
        lines.append(f"Classes: {self.n_classes} ({listed})" if sizes else "Classes: no labels")
        return "\n".join(lines)

    def _gaps(self) -> str:
        if not self.missing["entries"]:
            return "No value is missing."
        rows = [
            [p["n_samples"], *("#" if name in p["views"] else "." for name in self.view_names)]
            for p in self.patterns[:_MAX_LISTED]
        ]
        table = plain_table(["samples", *self.view_names], rows, left=0)
        if rest := self.patterns[_MAX_LISTED:]:
            table += f"\nand {sum(p['n_samples'] for p in rest):,} in {len(rest):,} rarer patterns"
        return (
            f"{self.n_complete:,} samples have every view, and {self.missing['samples']:.1%} have "
            f"a gap. {self.missing['views']:.1%} of views and {self.missing['entries']:.1%} of "
            f"values are missing.\nPatterns (# observed, . missing):\n\n{table}"
        )


def inspect(source: Source, /, **options: Any) -> Inspection:
    """Describe data and the pattern of its gaps.

    Args:
        source: a dataset's name, a file, a folder, a `MultiViewData` or a list of views.
        options: the keyword arguments of `load`, for a name or a path.

    Returns:
        An `Inspection`, which prints as the summary of `imcbench inspect`.

    Example:
        >>> inspect([[[1], [2], [3]], [[4], [np.nan], [6]]]).observed_per_view
        [3, 2]
    """
    data = as_data(source, **options)
    present = presence(data.views)
    names = np.array(data.view_names)
    classes = Counter([] if data.labels is None else data.labels.tolist())
    return Inspection(
        n_samples=data.n_samples,
        n_classes=data.n_classes,
        class_sizes={str(name): classes[name] for name in sorted(classes)},
        first_ids=[] if data.ids is None else [str(name) for name in data.ids[:3]],
        view_names=names.tolist(),
        view_dims=data.view_dims,
        observed_per_view=present.sum(axis=0).tolist(),
        missing_entries_per_view=[
            int(np.isnan(view).sum(axis=1)[rows].sum())
            for view, rows in zip(data.views, present.T, strict=True)
        ],
        n_complete=int(present.all(axis=1).sum()),
        missing=missing_shares(data.views),
        patterns=[
            {"views": names[list(pattern)].tolist(), "n_samples": count}
            for pattern, count in Counter(map(tuple, present.tolist())).most_common()
        ],
        notes=list(data.notes),
    )
