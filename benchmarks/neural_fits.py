"""Times each neural method under preset `fast`: against DIVIDE, and on six views against two.

    python benchmarks/neural_fits.py [METHOD ...]

The data is Scene-15, and Handwritten with all its views or its first two, at rate 0.5. Times are
CPU seconds on one thread. Exits with 1 if a target is missed.
"""

import sys
import time

import torch
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.methods.records.neural import RECORDS

MAX_OVER_DIVIDE, MAX_SIX_OVER_TWO = 2, 4


def seconds(method, views, n_clusters, **params):
    params = {"random_state": 100, "device": "cpu", "precision": "float32", **params}
    model = imcbench.estimator(method, preset="fast", n_clusters=n_clusters, **params)
    masked = hidden(views)
    started = time.process_time()
    model.fit_predict(masked)
    return time.process_time() - started


def hidden(views):
    return imcbench.hide(views, "view", 0.5, seed=100)


def main(names):
    scenes, digits = (imcbench.load(name).views for name in ("scene-15", "handwritten"))
    seconds("divide", scenes, 15, max_steps=1)  # torch loads some of its parts on first use
    divide, missed = seconds("divide", scenes, 15), False
    print(f"{'':10} {'Scene-15':>9} {'÷ DIVIDE':>9} {'2 views':>9} {'6 views':>9} {'ratio':>6}")
    for method in (record for record in RECORDS if record.name in names or not names):
        own = divide if method.name == "divide" else seconds(method.name, scenes, 15)
        line = f"{method.name:10} {own:7.1f} s {own / divide:9.2f}"
        missed |= own > MAX_OVER_DIVIDE * divide
        if method.max_views is None:
            two, six = (seconds(method.name, digits[:count], 10) for count in (2, 6))
            line += f" {two:7.1f} s {six:7.1f} s {six / two:6.2f}"
            missed |= six > MAX_SIX_OVER_TWO * two
        print(line, flush=True)
    return missed


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        sys.exit(main(sys.argv[1:]))
