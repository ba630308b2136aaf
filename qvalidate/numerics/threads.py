"""Spreading the blocks of one large case over the cores that nothing else is using."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from functools import cache
from time import perf_counter
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# In seconds. Less work does not repay starting threads, and shorter items fight over the GIL.
_LEAST_WORK, _SHORTEST_ITEM = 0.02, 0.0003


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _threads_of_blas() -> int:
    return min((library["num_threads"] for library in _blas().info()), default=1)


# Says how many threads there may be now. The worker of a pool sets it to its share of the cores.
THREADS: ContextVar[Callable[[], int]] = ContextVar("threads", default=_threads_of_blas)


def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, which on several threads runs only a few items ahead of its reader.

    The first item runs alone. That shows whether threads pay, and fills any cache that all share.
    """
    if len(items) < 3:
        yield from map(function, items)
        return
    start, first = perf_counter(), function(items[0])
    seconds = perf_counter() - start
    yield first
    pays = seconds > max(_SHORTEST_ITEM, _LEAST_WORK / len(items))
    threads = THREADS.get()() if pays else 1
    yield from (
        _on_threads(function, items[1:], threads) if threads > 1 else map(function, items[1:])
    )


def each(function: Callable[[Item], object], items: Sequence[Item]) -> None:
    """For a function that writes its result in place."""
    deque(spread(function, items), maxlen=0)


def _on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    # It carries NumPy's error state to the threads, which must start none of their own.
    context, running = copy_context(), deque[Future[Result]]()
    context.run(THREADS.set, lambda: 1)
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(context.copy().run, function, item))
            if len(running) >= 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
