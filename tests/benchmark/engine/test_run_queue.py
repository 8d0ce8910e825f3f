from imcbench.benchmark.engine.workers.run_queue import RunQueue


def test_threads_keep_to_their_own_methods_until_none_is_free():
    queue = RunQueue((run[0], run) for run in ["a1", "b1", "c1", "a2", "b2", "c2", "c3", "c4"])
    taken = [queue.take(thread) for thread in (0, 1, 0, 0, 1, 1, 0, 1)]
    assert taken == ["a1", "b1", "a2", "c1", "b2", "c2", "c3", "c4"]
