"""Overlaps the steps of a stream of work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def ahead(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map` on a thread of its own, which works on one item while the caller makes the next."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[Outcome]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)
