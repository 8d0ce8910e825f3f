"""The former name of `display_names`."""

from imcbench.benchmark.results.display_names import describe_params, distinct_names

__all__ = ["describe_params", "distinct_names"]
