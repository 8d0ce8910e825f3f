"""The options of a benchmark: what was given, over what the suite says."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict

import joblib

from imcbench import registry
from imcbench.errors import InputError, unknown
from imcbench.hardware import check_hardware
from imcbench.methods import PRESETS
from imcbench.records import Params, Suite

MAX_SEEDS = 100_000
DEFAULT_OUT = "leaderboards/local"


class Given(TypedDict, total=False):
    """The keyword arguments of `imcbench.run`. Each is the flag of that name; None is not given."""

    suite: str | Path | None
    methods: str | Sequence[str] | None
    datasets: str | Path | Sequence[str | Path] | None
    masking: str | None
    masks: str | Path | None
    mask_variable: str | None
    rates: str | float | Sequence[float] | None
    seeds: str | int | Iterable[int] | None
    metrics: str | Sequence[str] | None
    preset: str | None
    params: Mapping[str, Params] | None
    reading: Params | None
    clusters: int | None
    jobs: int | None
    timeout: float | None
    memory: str | float | None
    device: str | None
    precision: str | None
    shard: str | None
    scheduler: str | None
    out: str | Path | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked options. `given` tells what the user asked for from the suite's defaults."""

    given: Params
    suite: Suite
    methods: list[str]
    datasets: list[str]
    masking: str
    rates: list[float]
    seeds: list[int]
    metrics: list[str] = field(default_factory=list)
    preset: str = "fast"
    params: Mapping[str, Params] = field(default_factory=dict)
    reading: Params = field(default_factory=dict)
    masks: str | None = None
    mask_variable: str | None = None
    clusters: int | None = None
    jobs: int = field(default_factory=joblib.cpu_count)
    timeout: float | None = None
    memory: int | None = None
    device: str = "auto"
    precision: str = "auto"
    shard: tuple[int, int] = (0, 1)
    scheduler: str | None = None
    out: Path = Path(DEFAULT_OUT)

    def params_of(self, name: str, dataset: str) -> dict[str, Any]:
        """The parameters of a method, dataset or masking on one dataset."""
        own_preset = self.preset == (self.suite.preset or "fast")
        per_dataset = self.suite.dataset_params.get(dataset, {}) if own_preset else {}
        layers = self.suite.params, per_dataset, self.params
        return {key: value for layer in layers for key, value in layer.get(name, {}).items()}


def settle(given: Params) -> Options:
    """Check what was given, and complete it from the suite and then from the default suite."""
    for name in given.keys() - Given.__annotations__.keys():
        raise unknown("option", name, Given.__annotations__)
    given = {name: value for name, value in given.items() if value is not None}
    default = registry.default(Suite)
    suite = _find_suite(str(given["suite"])) if "suite" in given else default
    values: dict[str, Any] = {"seeds": 5}
    for layer in (vars(default), vars(suite)):
        values |= {name: layer[name] for name in _FROM_SUITE if layer[name] is not None}
    values |= {name: value for name, value in given.items() if name != "suite"}
    for name, value in values.items():
        if name in _READERS:
            read, allowed = _READERS[name]
            try:
                values[name] = read(value)
            except (TypeError, ValueError) as error:
                raise InputError(f"--{name} must be {allowed}; got {value!r}.") from error
    options = Options(given=given, suite=suite, **values)
    if options.preset not in PRESETS:
        raise unknown("preset", str(options.preset), PRESETS)
    check_hardware(options.device, options.precision)
    if clash := "masks" in given and {"masking", "rates"} & given.keys():
        raise InputError(f"--masks brings its own masks, so --{min(clash)} cannot go with it.")
    return options


def _find_suite(suite: str) -> Suite:
    if not suite.endswith(".toml"):
        return registry.find(Suite, suite)
    try:
        table = tomllib.loads(Path(suite).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the suite {suite}: {error}") from error
    keys = {key.name for key in fields(Suite)} - {"default", "runs"}
    for key in table.keys() - keys:
        raise unknown(f"key in {suite}:", key, keys)
    try:
        for params in (table.get("params", {}), *table.get("dataset_params", {}).values()):
            _params(params)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"In {suite}, write parameters as NAME.KEY = VALUE.") from error
    return Suite(**{"name": Path(suite).stem, **table})


def _that(holds: object, value: Any) -> Any:
    if not holds:
        raise ValueError
    return value


def _items(value: Any) -> list[str]:
    """A list, one item or comma-separated text, as a list of text without repeats."""
    if isinstance(value, str):
        value = [value] if Path(value).suffix and Path(value).exists() else value.split(",")
    items = [str(item).strip() for item in (value if isinstance(value, Iterable) else [value])]
    return _that(any(items), list(dict.fromkeys(filter(None, items))))


def _rates(value: Any) -> list[float]:
    return list(dict.fromkeys(float(item) + 0.0 for item in _items(value)))


def _seeds(value: Any) -> list[int]:
    if isinstance(value, Integral) or (isinstance(value, str) and value.strip().isdigit()):
        value = f"0-{int(value) - 1}"
    seeds: list[int] = []
    for item in _items(value):
        first, dash, last = item.partition("-")
        span = range(int(first), int(last if dash else first) + 1)
        seeds += _that(span and span.stop <= 2**32 and len(seeds) + len(span) <= MAX_SEEDS, span)
    return list(dict.fromkeys(seeds))


def _count(value: Any) -> int:
    return _that(int(value) >= 1 and int(value) == float(value), int(value))


def _bytes(value: Any) -> int:
    match = re.fullmatch(r"([\d.]+) *(?:([kmgt])(?:i?b)?)?", str(value).lower())
    number, unit = _that(match, match).groups()
    return _count(round(float(number) * 1024 ** (1 + "kmgt".index(unit or "m"))))


def _shard(value: Any) -> tuple[int, int]:
    index, count = map(int, str(value).split("/"))
    return _that(0 <= index <= _count(count), (index % count, count))


def _params(value: Any) -> Mapping[str, Params]:
    return _that(all(isinstance(params, Mapping) for params in dict(value).values()), value)


_FROM_SUITE = ["methods", "datasets", "masking", "rates", "seeds", "metrics", "preset"]
_FROM_SUITE += ["precision", "timeout"]
_READERS: dict[str, tuple[Any, str]] = {
    "methods": (_items, "names with commas between"),
    "datasets": (_items, "names or paths with commas between"),
    "metrics": (_items, "names with commas between"),
    "rates": (_rates, "fractions with commas between, such as 0,0.5"),
    "seeds": (_seeds, f"a count from 1 to {MAX_SEEDS}, or a list such as 0,3 or 100-104"),
    "params": (_params, "a mapping such as {'NAME': {'KEY': VALUE}}"),
    "masks": (str, "a path"),
    "clusters": (_count, "a whole number from 1 up"),
    "jobs": (
        lambda n: joblib.cpu_count() if int(n) == -1 else _count(n),
        "1 or more, or -1 for all",
    ),
    "timeout": (lambda seconds: _that(float(seconds) > 0, float(seconds)), "seconds, above 0"),
    "memory": (_bytes, "a size such as 500M or 4G"),
    "shard": (_shard, "I/N, with I from 1 to N or from 0 to N-1"),
    "out": (lambda path: Path(path).expanduser(), "a folder"),
}
