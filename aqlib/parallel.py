"""Map one function over independent batches, on threads or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

from aqlib.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# A batch system may allow a job only some of a machine's cores.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Each thread holds a batch in memory, so more cores must not mean unbounded memory.
THREADS = min(_CORES or 1, 8)
CLUSTER_BATCHES_IN_FLIGHT = 256
# The threads that are working on a batch of an outermost map.
_at_work: set[int] = set()


def map_batches(
    function: Callable[[Batch], Result], batches: Iterable[Batch], executor: Executor | None = None
) -> Iterator[Result]:
    """Yield `function(batch)` in order, taking batches only as fast as results are used.

    Without an executor the work runs on local threads, and maps inside it share the cores that it
    leaves free. For a cluster, the function and the batches must be picklable.
    """
    is_nested = threading.get_ident() in _at_work
    task = function if executor or is_nested else partial(_counted, function)

    def most_pending() -> int:
        if executor:
            return CLUSTER_BATCHES_IN_FLIGHT
        share = THREADS // len(_at_work) if is_nested else THREADS
        return 2 * share if share > 1 else 0

    pending: deque[Future[Result]] = deque()
    with nullcontext(executor) if executor else ThreadPoolExecutor(THREADS) as pool:
        try:
            for batch in batches:
                if most := most_pending():
                    pending.append(pool.submit(task, batch))
                while pending and len(pending) >= most:
                    yield pending.popleft().result()
                if not most:  # No core is free, and handing it over would only cool its cache.
                    yield task(batch)
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def lumps(items: Iterable[Batch], size: Callable[[Batch], int], least: int) -> list[list[Batch]]:
    """Join neighbours until their sizes reach `least`, since each batch has a fixed cost.

    >>> lumps([1, 2, 3, 9, 1], int, 3)
    [[1, 2], [3], [9], [1]]
    """
    joined: list[list[Batch]] = []
    total = least
    for item in items:
        if total >= least:
            joined.append([])
            total = 0
        joined[-1].append(item)
        total += size(item)
    return joined


def _counted(function: Callable[[Batch], Result], batch: Batch) -> Result:
    _at_work.add(threading.get_ident())
    try:
        return function(batch)
    finally:
        _at_work.discard(threading.get_ident())


def cluster_executor(address: str) -> Executor:
    """Connect to a Dask scheduler whose workers see the workspace at the same path."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. Run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    executor: Executor = client.get_executor(pure=False)
    return executor
