"""Threads that work ahead of a consumer, but only a little, so that a slow disk cannot fill the memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

TASKS_AHEAD_PER_THREAD = 3


def thread_count(wanted: int | None, most: int) -> int:
    """As `wanted`, or else one per core up to `most`."""
    return wanted or min(os.cpu_count() or 1, most)


@dataclass(frozen=True)
class Workers:
    threads: int

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results, in the order of the tasks."""
        if self.threads == 1:
            yield from map(work, tasks)
            return
        coming: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(self.threads) as pool:
            for task in tasks:
                coming.append(pool.submit(work, task))
                if len(coming) > TASKS_AHEAD_PER_THREAD * self.threads:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
