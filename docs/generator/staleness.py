"""Which rows of a leaderboard today's code would fit again. It needs no data."""

import json
from dataclasses import replace
from functools import cache

from imcbench.benchmark.commands.tuned_presets import changes_since
from imcbench.benchmark.engine.job import Job
from imcbench.benchmark.engine.method_code import code_of
from imcbench.methods.finding import preset_params
from imcbench.methods.search import class_arguments
from imcbench.methods.tunings import shipped_tuning
from imcbench_plugins.methods.records import ALL_RECORDS

BUILT_IN = {method.name: method for method in ALL_RECORDS}
cached_code_of = cache(code_of)


def stale_methods(rows):
    fitted = (row for row in rows if row.status == "ok" and row.base_method in BUILT_IN)
    # A submission's rows have no key to go by.
    return sorted({row.method for row in fitted if not (row.run_by or is_current(row))})


def has_current_tuning(method):
    tuning = shipped_tuning(method)
    return bool(tuning) and not changes_since(method, tuning)


def is_current(row):
    method = BUILT_IN[row.base_method]
    common = arguments(method.name, row.common_params, row.n_clusters)
    if row.preset == "tuned" and common != tuned_arguments(method.name, row.n_clusters):
        return False
    code = cached_code_of(method.target)
    params, components = arguments(method.name, row.params, row.n_clusters)
    params = {"n_clusters": row.n_clusters, "random_state": row.seed, **params}
    params |= {"precision": row.precision} if method.accelerated else {}
    job = Job(method=method, params=params, device=row.device, code=code)
    job = replace(job, components=components, filled=bool(row.filled))
    same_key = job.key(row.data_hash, row.mask_hash) == row.store_key
    # After `pip install --target`, a row also lists the libraries beside the package.
    loaded = json.loads(row.imports or "{}")
    own = {file: loaded[file] for file in loaded if file.startswith("imcbench_plugins/")}
    return same_key and code.is_current(own)


@cache
def tuned_arguments(name, n_clusters):
    return class_arguments(BUILT_IN[name], preset_params(BUILT_IN[name], "tuned"), n_clusters)


@cache
def arguments(name, params, n_clusters):
    return class_arguments(BUILT_IN[name], json.loads(params or "{}"), n_clusters)
