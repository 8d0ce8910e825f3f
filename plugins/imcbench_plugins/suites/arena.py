"""The suite that ranks all tuned methods on unseen data, under strict rules for skips."""

from imcbench import Suite
from imcbench_plugins.datasets.records import second_arena
from imcbench_plugins.methods.records import RECORDS
from imcbench_plugins.suites.published import PUBLISHED

_LARGE = ["facebook-pages", "weight-lifting", "htru2", "covertype", "dry-bean", "pbmc-multiome"]
_LARGE += ["gas-drift"]

ARENA = Suite(
    name="arena",
    summary="seventeen unseen datasets: ten at rates 0.2, 0.5 and 0.8, and seven large ones at 0.5",
    datasets=[record.name for record in second_arena.RECORDS],
    methods=[record.name for record in RECORDS],
    rates=[0.2, 0.5, 0.8],
    dataset_rates={name: [0.5] for name in _LARGE},
    preset="tuned",
    precision="float32",
    cpu_limit=200,
    memory="4G",
    strict_skips=True,
    first_seed_must_fit=True,
    runs=PUBLISHED / "arena",
)
