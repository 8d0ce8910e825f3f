"""The built-in methods: one module each, their records in `records`, common parts in `shared`."""

import imcbench


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    # Imported here because a run's key covers every module that the method imports, this one too.
    from imcbench_plugins.methods.records import ALL_RECORDS

    return list(ALL_RECORDS)
