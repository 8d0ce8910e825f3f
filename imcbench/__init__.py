"""A referee for incomplete multi-view clustering. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imcbench.data.container import MultiViewData
from imcbench.data.masks import hide
from imcbench.data.prepare import fill, scale
from imcbench.data.views import Array, Views, check_views, presence
from imcbench.errors import InputError, NotApplicable
from imcbench.loading.datasets import load
from imcbench.loading.download import data_folder
from imcbench.methods.hardware import choose_hardware
from imcbench.plugin.hookspecs import hookimpl
from imcbench.plugin.records import (
    Certificate,
    Dataset,
    Download,
    Layout,
    Masking,
    Method,
    Metric,
    Published,
    Study,
    Suite,
)

if TYPE_CHECKING:
    from imcbench.benchmark.commands.lab import Lab, Trace
    from imcbench.benchmark.commands.reproducing import Reproduction, reproduce
    from imcbench.benchmark.commands.running import run
    from imcbench.benchmark.commands.tuning.command import tune
    from imcbench.clustering.cluster import cluster
    from imcbench.clustering.placing.model import Model
    from imcbench.clustering.placing.model_file import load_model
    from imcbench.clustering.result import Clustering
    from imcbench.loading.inspection import Inspection, inspect
    from imcbench.methods.authors.checking import check
    from imcbench.methods.estimator import estimator

# Imported on first use, so that plugins and workers do not pay for pandas.
_LAZY = {
    "Lab": "benchmark.commands.lab",
    "Trace": "benchmark.commands.lab",
    "Reproduction": "benchmark.commands.reproducing",
    "reproduce": "benchmark.commands.reproducing",
    "run": "benchmark.commands.running",
    "tune": "benchmark.commands.tuning.command",
    "cluster": "clustering.cluster",
    "Model": "clustering.placing.model",
    "load_model": "clustering.placing.model_file",
    "Clustering": "clustering.result",
    "Inspection": "loading.inspection",
    "inspect": "loading.inspection",
    "check": "methods.authors.checking",
    "estimator": "methods.estimator",
}

__all__ = [
    "Array",
    "Certificate",
    "Clustering",
    "Dataset",
    "Download",
    "InputError",
    "Inspection",
    "Lab",
    "Layout",
    "Masking",
    "Method",
    "Metric",
    "Model",
    "MultiViewData",
    "NotApplicable",
    "Published",
    "Reproduction",
    "Study",
    "Suite",
    "Trace",
    "Views",
    "check",
    "check_views",
    "choose_hardware",
    "cluster",
    "data_folder",
    "estimator",
    "fill",
    "hide",
    "hookimpl",
    "inspect",
    "load",
    "load_model",
    "presence",
    "reproduce",
    "run",
    "scale",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'imcbench' has no attribute {name!r}")
    return getattr(import_module(f"imcbench.{_LAZY[name]}"), name)
