"""Worker processes that can be killed and replaced, so that one bad run costs one run.

    command ── pool ── supervisor ═══ keeper ── worker ── whatever the method starts

The supervisor sends jobs and enforces limits. The keeper kills everything below it as soon as the
worker or the command is gone. Under Dask, each Dask worker has such a pool.
"""
