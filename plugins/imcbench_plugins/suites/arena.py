"""The suite that ranks all tuned methods, under strict rules for skips."""

from imcbench import Suite
from imcbench_plugins.datasets.records import first_arena
from imcbench_plugins.methods.records import RECORDS
from imcbench_plugins.suites.published import PUBLISHED

ARENA = Suite(
    name="arena",
    summary="the sixteen datasets of the first arena, at rates 0, 0.5 and 0.8",
    datasets=[record.name for record in first_arena.RECORDS if record.name != "tcga-brca"],
    methods=[record.name for record in RECORDS],
    rates=[0, 0.5, 0.8],
    preset="tuned",
    precision="float32",
    cpu_limit=600,
    strict_skips=True,
    runs=PUBLISHED / "arena",
)
