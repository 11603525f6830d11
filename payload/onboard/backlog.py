"""A bounded queue between two threads, in which the giver never waits."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Backlog(Generic[Item]):
    """An item counts against the limit until its taker is done with it."""

    def __init__(self) -> None:
        self.cost = 0
        self._items: deque[tuple[Item, int]] = deque()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._items)

    def offer(self, item: Item, cost: int, limit: float) -> bool:
        with self._lock:
            if self.cost + cost > limit:
                return False
            self._items.append((item, cost))
            self.cost += cost
        return True

    def oldest(self, count: int) -> list[Item]:
        with self._lock:
            return [self._items[index][0] for index in range(min(count, len(self._items)))]

    def done(self, count: int) -> None:
        with self._lock:
            self.cost -= sum(self._items.popleft()[1] for _ in range(count))
