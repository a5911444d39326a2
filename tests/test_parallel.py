import threading

import pytest

from aqlib import parallel


@pytest.mark.parametrize("n_threads", [1, 2, 8])
def test_nested_maps_keep_their_order_and_share_one_bound(monkeypatch, n_threads):
    monkeypatch.setattr(parallel, "THREADS", n_threads)
    all_busy = threading.Barrier(n_threads, timeout=60)

    def file(number):
        taken, results, most_ahead = [], [], 0
        all_busy.wait()
        for result in parallel.map_batches(abs, (taken.append(n) or -n for n in range(40))):
            most_ahead = max(most_ahead, len(taken) - len(results))
            results.append(result)
        all_busy.wait()
        return number, results, most_ahead

    found = list(parallel.map_batches(file, range(n_threads)))
    assert found == [(number, list(range(40)), 1) for number in range(n_threads)]


def test_a_lone_batch_s_own_map_gets_the_free_cores(monkeypatch):
    monkeypatch.setattr(parallel, "THREADS", 4)
    together = threading.Barrier(4, timeout=60)

    def file(_):
        return sorted(parallel.map_batches(lambda _: together.wait(), range(4)))

    assert list(parallel.map_batches(file, [0])) == [[0, 1, 2, 3]]
