"""The options of a grid, each declared once. The flags, their checks and their docs follow."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine import option_values as parse
from imcbench.benchmark.engine.suites import find_suite
from imcbench.benchmark.results.schema import MAX_SEEDS
from imcbench.errors import InputError, unknown
from imcbench.methods.finding import PRESETS
from imcbench.methods.hardware import check_hardware
from imcbench.plugin import registry
from imcbench.plugin.records import Params, Suite


def _flag(
    metavar: str, meaning: str, parser: Callable[[Any], Any] = str, default: Any = None
) -> Any:
    """A flag without `metavar` is a switch. `meaning` is its help, and explains a bad value."""
    metadata = {"metavar": metavar, "help": meaning, "parser": parser}
    return field(default_factory=lambda: default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked options. `given` holds those that the user named, as they were written."""

    given: Params
    suite: Suite = _flag(
        "NAME|FILE.toml", "a suite, which gives defaults for the other flags", find_suite
    )
    methods: list[str] = _flag(
        "A,B",
        "names, all, module:Class, file.py:Class or program.toml; NAME@LABEL is a variant of one",
        parse.items,
    )
    datasets: list[str] = _flag(
        "A,B", "datasets by name, or paths of files or folders", parse.items
    )
    masking: list[str] = _flag(
        "A,B",
        "how data is hidden or damaged, as `imcbench list maskings` shows; A+B applies both",
        parse.items,
    )
    rates: list[float] = _flag(
        "0,0.5", "missing rates as fractions, separated by commas", parse.rates
    )
    masks: str | None = _flag(
        "FILE", "a .mat or .npz file with a mask per seed, or a table with one"
    )
    mask_variable: str | None = _flag("NAME", "the variable of that file that holds the masks")
    seeds: list[int] = _flag(
        "N",
        f"a count from 1 to {MAX_SEEDS} (default: 5), or a list such as 0,3 or 100-104",
        parse.seeds,
        parse.seeds(5),
    )
    metrics: list[str] = _flag(
        "A,B", "the scores to show; see `imcbench list metrics`", parse.items, []
    )
    preset: str = _flag(
        "|".join(PRESETS),
        "the methods' budget and setting (default: tuned; in a study or a check, fast)",
        default="tuned",
    )
    precision: str = _flag(
        "auto|float32|bfloat16", "the precision of neural methods", default="auto"
    )
    clusters: int | str | None = _flag(
        "K|auto",
        "a number of clusters from 1 up (default: the number of classes), or auto to let the "
        "methods that can do so find it themselves",
        parse.clusters,
    )
    timeout: float | None = _flag("SECONDS", "the time limit of one fit, above 0", parse.seconds)
    cpu_limit: float | None = _flag(
        "SECONDS", "the CPU time limit of one fit, above 0", parse.seconds
    )
    memory: int | None = _flag("SIZE", "the memory limit of one fit, such as 4G", parse.size)
    device: str = _flag("auto|cpu|cuda", "where neural methods run", default="auto")
    jobs: int = _flag(
        "N",
        "how many fits run at a time: 1 or more, or -1 for one per core (default)",
        parse.jobs,
        parse.jobs(-1),
    )
    shard: tuple[int, int] = _flag(
        "I/N", "which of N parts of the grid to run, counted from 0 or from 1", parse.shard, (0, 1)
    )
    scheduler: str | None = _flag("tcp://HOST:PORT", "the Dask scheduler to send the runs to")
    refit: bool = _flag("", "fit every run again, and reuse no result", bool, False)
    replace: bool = _flag(
        "", "drop the rows of these runs that had other data, files or parameters", bool, False
    )
    debug: bool = _flag("", "fit in this process, so that breakpoints and prints work", bool, False)
    out: Path = _flag(
        "DIR",
        "the folder to write to (default: leaderboards/local)",
        parse.folder,
        Path("leaderboards/local"),
    )
    params: Mapping[str, Params] = _flag(
        "NAME.KEY=VALUE",
        "a parameter of a method, variant, dataset or masking; in Python, {NAME: {KEY: VALUE}}",
        parse.params,
        {},
    )
    reading: Params = _flag("", "the options of `imcbench.load` for a path", dict, {})

    def params_of(self, name: str, dataset: str | None = None) -> dict[str, Any]:
        """The parameters of a method, dataset or masking, with a suite's for this dataset.

        A variant's come on top of those of the method that it varies.
        """
        own_preset = self.suite.preset in (None, self.preset)
        per_dataset = self.suite.dataset_params.get(dataset or "", {}) if own_preset else {}
        layers = self.suite.params, per_dataset, self.params
        return merged(layer.get(owner, {}) for owner in param_owners(name) for layer in layers)

    def rates_of(self, dataset: str) -> list[float]:
        own = None if "rates" in self.given else self.suite.dataset_rates.get(dataset)
        return self.rates if own is None else parse_options({"rates": own})["rates"]


FLAGS = {option.name: option.metadata for option in fields(Options) if option.metadata}


def merged(layers: Iterable[Params]) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in layer.items()}


def param_owners(name: str) -> list[str]:
    """The names whose parameters reach this one: `a` and `a@b` for the variant `a@b`."""
    return list(accumulate(name.split("@"), "{}@{}".format))


def resolve_options(given: Params) -> Options:
    """Check what was given, and complete it from the suite and then from the default suite."""
    if strays := given.keys() - FLAGS.keys():
        raise unknown("option", min(strays), FLAGS)
    given = {name: value for name, value in given.items() if value is not None}
    values = parse_options(given)
    default = registry.default(Suite)
    if "datasets" in given:  # with no suite named, they all get the same rates
        default = replace(default, dataset_rates={})
    for suite in values.setdefault("suite", default), default:
        named = FLAGS.keys() & vars(suite).keys() - values.keys() - {"params"}
        values |= parse_options({n: v for n in named if (v := getattr(suite, n)) is not None})
    options = Options(given=given, **values)
    if options.preset not in PRESETS:
        raise unknown("preset", options.preset, PRESETS)
    check_hardware(options.device, options.precision)
    if clash := "masks" in given and {"masking", "rates"} & given.keys():
        raise InputError(f"--masks brings its own masks, so --{min(clash)} cannot go with it.")
    if options.debug and options.scheduler:
        raise InputError("--debug runs in this process, so --scheduler cannot go with it.")
    return options


def parse_options(given: Params) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        try:
            values[name] = FLAGS[name]["parser"](value)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError) as error:
            flag, meaning = name.replace("_", "-"), FLAGS[name]["help"]
            raise InputError(f"--{flag} takes {meaning}; got {value!r}.") from error
    return values
