"""What plugins register. A record names its code as a string, so listing imports none of it."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Params = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Record:
    """`name` serves the command line and every table; `target` is `module:attribute`."""

    name: str
    target: str
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class Download:
    """A file of a dataset, kept at `path` below `imcbench.data_folder()`."""

    path: str
    url: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Dataset(Record):
    """Target: `load(**params)`, which returns `MultiViewData`.

    `files` are downloaded and checked before it is called. `params` are its default arguments.
    On any dataset, the parameter `views` selects views by name, `max_views` the first few, and
    `max_samples` a fixed draw of the samples, unless `load` itself takes them.
    `bibtex` holds the entries that LaTeX tables cite.
    `caveats` says what a reader of its scores should know, and `domain` is its field in a word.
    `cut_of` names a dataset with the same samples: tuning on either marks the scores on both.
    A leaderboard with `flawed` datasets has a second ranking without them. `display_name` is how
    papers write its name, for LaTeX tables.
    """

    display_name: str = ""
    credit: str = ""
    bibtex: str = ""
    terms: str = ""
    caveats: str = ""
    domain: str = ""
    cut_of: str = ""
    flawed: bool = False
    files: Sequence[Download] = ()
    params: Params = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Masking(Record):
    """Target: `hide(views, rate, rng, **params)`, which returns one array per view.

    A boolean array has one flag per row or one per entry, and True hides. A float array is the
    view with changed values. `rates` is the closed range that the masking takes. At rates above 0,
    it needs `min_views` views.
    """

    rates: tuple[float, float] = (0.0, 1.0)
    min_views: int = 1


@dataclass(frozen=True, kw_only=True)
class Metric(Record):
    """Target: `score(true, predicted)`, which returns a float.

    Attributes:
        needs: the target's arguments, in order, from `true`, `predicted`, `embedding`,
            `recovered`, `views` (with nothing hidden) and `mask` (True where hidden).
        percent, ranked: tables show it as a percentage, and rank methods by it.
        bounds: the least and the greatest possible score. Others are refused, in runs.csv too.
        one_cluster: its score if all samples share one cluster, from the largest class's share.
            In tuning, a failed fit gets that score, or else the worst of the other trials.
        default: it is shown without `--metrics`.
    """

    higher_is_better: bool = True
    needs: Sequence[str] = ("true", "predicted")
    percent: bool = True
    ranked: bool = True
    bounds: tuple[float, float] = (-math.inf, math.inf)
    one_cluster: Callable[[float], float] | None = None
    default: bool = False

    def impossible(self, score: float) -> str:
        """Why this cannot be its score, or nothing if it can."""
        least, most = self.bounds
        is_outside = score < least - 1e-6 or score > most + 1e-6  # beyond rounding
        return f"is {score:g}, but must lie between {least:g} and {most:g}" * is_outside


@dataclass(frozen=True, kw_only=True)
class Published:
    """A method's scores in a paper, as fractions by metric. Reports show them, and rank none."""

    dataset: str
    rate: float
    scores: Mapping[str, float]
    source: str
    masking: str = "view"


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """How a method was compared with its authors' code, at `address` and `commit`.

    Attributes:
        level: `A` for the same path, `B` for the same scores, or `C` if the code was only read.
        result: what was compared, and how closely it agreed.
        changes: what was turned off or set on either side for the comparison.
        speed: the original's time over this method's, on the same work and one core.
    """

    level: Literal["A", "B", "C"]
    address: str
    commit: str
    result: str = ""
    changes: str = ""
    speed: float | None = None

    @property
    def meaning(self) -> str:
        return {"A": "same path", "B": "same scores", "C": "read only"}[self.level]


@dataclass(frozen=True, kw_only=True)
class Method(Record):
    """Target: an estimator class, used as `Class(n_clusters=, random_state=).fit_predict(views)`.

    Attributes:
        display_name: how papers write its name, for LaTeX tables. The default is `name`.
        citation, bibtex: the paper in a few words, and the entries that LaTeX tables cite.
        year: that of the paper, which rankings show.
        published: its scores in papers.
        certificate: how it was compared with its authors' code.
        presets: parameters for `fast` and `paper`. An absent preset means the class's defaults.
            Those of `tuned` come on top of `fast`. A value may slide with the number of clusters,
            as in `"200..800 for K in 25..100"`.
        search: for `imcbench tune`, the values to try for each parameter. `"2K"` is twice the
            number of clusters. An empty space tries only the front. None is never tuned.
        tuning: a folder with the tuned.toml that `imcbench tune` wrote, to ship as preset `tuned`.
        keeps_front: its tuned PCA step helps on small cohorts too, so `cluster` and `estimator`
            keep it there.
        caveats: what a reader of its rank under preset `tuned` should know. Rankings show it.
        min_views, max_views: data with another number of views is skipped.
        gaps: what the method takes: any missing `entries`, whole missing `views` only, or `none`.
            The harness fills other gaps with column means, and the tables say so.
        scaled: have the harness apply `imcbench.scale`, before any filling.
        memory: bytes needed, from the number of samples and the views' widths. A run that would
            not fit is skipped before it starts.
        hopeless: why a run would take too long, or nothing, from the number of samples, the views'
            widths and whether there are gaps. Such a run is skipped before it starts, too.
        accelerated: the class takes `device` and `precision`, which the harness then sets.
        cost: rough seconds for a few thousand samples with preset `fast`. Cheap methods run first.
        tuned_on: datasets whose scores chose the method's constants. Tables say so.
        requires: optional packages, by the names that import them. Without them it is neither
            listed nor run, but reports still describe it.
        floor: others should beat it. The table that compares maskings says which do.
        default: the method that `imcbench cluster` uses.
    """

    display_name: str = ""
    citation: str = ""
    year: int | None = None
    bibtex: str = ""
    published: Sequence[Published] = ()
    certificate: Certificate | None = None
    presets: Mapping[str, Params] = field(default_factory=dict)
    search: Mapping[str, Sequence[Any]] | None = None
    tuning: Path | None = None
    keeps_front: bool = False
    caveats: str = ""
    min_views: int = 1
    max_views: int | None = None
    gaps: Literal["entries", "views", "none"] = "entries"
    scaled: bool = False
    memory: Callable[[int, Sequence[int]], float] | None = None
    hopeless: Callable[[int, Sequence[int], bool], str] | None = None
    accelerated: bool = False
    cost: float = 1.0
    tuned_on: Sequence[str] = ()
    requires: Sequence[str] = ()
    floor: bool = False
    default: bool = False


@dataclass(frozen=True, kw_only=True)
class Study(Record):
    """Target: `study(lab, **params)`, which takes a `Lab` and returns a table and a figure.

    `options` are the study's defaults for the options of `imcbench.run`.
    """

    options: Params = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Suite:
    """Defaults for the options of `imcbench.run`. What a suite leaves out, the default one gives.

    Attributes:
        params: by a method, dataset or masking, its parameters.
        dataset_params: by a dataset, more of the same, for values that a paper sets per dataset.
            If the suite names a preset, they hold only under that.
        dataset_rates: by a dataset, what stands there in the place of `rates`.
        strict_skips: only the number of views excuses a skip, and any other loses its games.
        first_seed_must_fit: if a cell's first seed exceeds a limit of time or memory, its other
            seeds are not tried, and it loses.
        runs: a folder with its published runs.csv, for `--against`.
        for_tuning: it is the default of `imcbench tune`.
        first_round: in tuning, all trials meet these datasets, and only the best the others.
    """

    name: str
    summary: str = ""
    datasets: Sequence[str] | None = None
    methods: Sequence[str] | None = None
    masking: str | Sequence[str] | None = None
    rates: Sequence[float] | None = None
    seeds: int | Sequence[int] | None = None
    metrics: Sequence[str] | None = None
    preset: str | None = None
    clusters: int | str | None = None
    precision: str | None = None
    timeout: float | None = None
    cpu_limit: float | None = None
    memory: str | int | None = None
    strict_skips: bool = False
    first_seed_must_fit: bool = False
    runs: Path | None = None
    params: Mapping[str, Params] = field(default_factory=dict)
    dataset_params: Mapping[str, Mapping[str, Params]] = field(default_factory=dict)
    dataset_rates: Mapping[str, Sequence[float]] = field(default_factory=dict)
    first_round: Sequence[str] = ()
    default: bool = False
    for_tuning: bool = False


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How an instrument or archive lays out its files. Its patterns are regular expressions.

    A line is matched from its start, with tabs between its cells and no quotes. The name of a file,
    column or row is matched in full. In the header, case does not matter.

    Attributes:
        header: the line of column names, by which a table is recognised. Lines above are skipped.
        marker: a line among a text file's first or last, by which it is recognised too.
        suffixes: the endings of its text files, if they are not those of any table.
        companions: the files beside it that hold no view.
        copies: the part of a file's name that marks another form of the same values. Of the files
            whose names agree without it, only the one with the shortest name is read.
        comments: the lines to skip, besides those that start with `#`.
        samples_in: which way the samples run.
        id_column: the column that names the rows. The default is the first.
        annotations: the columns that hold no values.
        values: the columns of each quantity. The first quantity that a file has is read, unless
            `--layer` names another. A group in the pattern is the sample's name. A column under
            two headers is called by both, with a tab between them.
        rows: the rows that hold values. The first pattern that matches any row counts.
        flags: the columns in which an entry marks a row to leave out.
        kind: what the values are. If it is empty, they are judged by themselves.
        zeros: `gaps` if 0 stands for a missing value, or `unlisted` if a file omits its zeros.
        per_sample: files with one column of values are a sample each, and one view together.
        is_view: false for a table that is not clustered unless `--views` names it.
        adapt: a function from an iterator over a file's lines to the fields that depend on them.
        files, target: for what is no table, the file's name and `read(path)`. That returns
            `{view: (matrix, ids, features)}`, where the matrix is samples × features and may be
            sparse; or an empty dict for a file of another kind.
    """

    name: str
    summary: str = ""
    header: str = ""
    marker: str = ""
    suffixes: Sequence[str] = ()
    companions: str = ""
    copies: str = ""
    comments: str = ""
    samples_in: Literal["rows", "columns"] = "columns"
    id_column: str = ""
    annotations: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    rows: Sequence[str] = ()
    flags: str = ""
    kind: Literal["counts", "intensities", "neither", ""] = ""
    zeros: Literal["data", "gaps", "unlisted"] = "data"
    per_sample: bool = False
    is_view: bool = True
    adapt: Callable[[Iterator[str]], Params] | None = None
    files: str = ""
    target: str = ""

    def __post_init__(self) -> None:
        lines = [self.header, self.marker, self.comments, self.copies]
        names = [self.files, self.companions, self.id_column, self.annotations, self.flags]
        for pattern in [*lines, *names, *self.rows, *self.values.values()]:
            re.compile(pattern)  # so that a faulty one breaks its plugin, and not every reading
