"""A referee for incomplete multi-view clustering. The names in `__all__` are the public API."""

from imcbench.data.container import MultiViewData
from imcbench.data.download import data_folder
from imcbench.data.loading import load
from imcbench.data.masks import hide
from imcbench.data.prepare import fill, scale
from imcbench.data.views import Array, Views, check_views, presence
from imcbench.errors import InputError, NotApplicable
from imcbench.hardware import choose_hardware
from imcbench.hookspecs import hookimpl
from imcbench.records import Dataset, Download, Masking, Method, Metric, Study, Suite

__all__ = [
    "Array",
    "Dataset",
    "Download",
    "InputError",
    "Masking",
    "Method",
    "Metric",
    "MultiViewData",
    "NotApplicable",
    "Study",
    "Suite",
    "Views",
    "check_views",
    "choose_hardware",
    "data_folder",
    "fill",
    "hide",
    "hookimpl",
    "load",
    "presence",
    "scale",
]
