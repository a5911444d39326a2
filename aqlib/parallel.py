"""Map one function over independent batches, on threads or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypeVar

from aqlib.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Each thread holds a batch in memory, so more cores must not mean unbounded memory.
THREADS = min(os.cpu_count() or 1, 8)
CLUSTER_BATCHES_IN_FLIGHT = 256
# The threads that are working on a batch of an outermost map.
_at_work: set[int] = set()


def map_batches(
    function: Callable[[Batch], Result], batches: Iterable[Batch], executor: Executor | None = None
) -> Iterator[Result]:
    """Yield `function(batch)` in order, taking batches only as fast as results are used.

    Without an executor the work runs on local threads. For a cluster, the function and the
    batches must be picklable.
    """
    in_flight = CLUSTER_BATCHES_IN_FLIGHT if executor else 2 * THREADS
    pending: deque[Future[Result]] = deque()
    is_nested = threading.get_ident() in _at_work

    def counted(batch: Batch) -> Result:
        _at_work.add(threading.get_ident())
        try:
            return function(batch)
        finally:
            _at_work.discard(threading.get_ident())

    with nullcontext(executor) if executor else ThreadPoolExecutor(THREADS) as pool:
        try:
            for batch in batches:
                if executor or not is_nested or len(_at_work) < THREADS:
                    pending.append(
                        pool.submit(function if executor or is_nested else counted, batch)
                    )
                else:  # No core is free, and handing a batch over would only cool its cache.
                    while pending:
                        yield pending.popleft().result()
                    yield function(batch)
                if len(pending) >= in_flight:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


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
