"""A rate limiter, so that one sender cannot use up a shared resource."""

import time
from collections import OrderedDict
from collections.abc import Hashable


class Allowance:
    """Allows `count` uses per key in a period. It is kept in memory, so no key is stored."""

    def __init__(self, count: int, seconds: float) -> None:
        self._count = count
        self._seconds = seconds
        self._periods: OrderedDict[Hashable, tuple[float, int]] = OrderedDict()

    def take(self, key: Hashable) -> bool:
        used = self.used(key)
        self._periods[key] = self._periods.get(key, (time.monotonic(), 0))[0], used + 1
        return used < self._count

    def used(self, key: Hashable) -> int:
        start = time.monotonic() - self._seconds
        while self._periods and next(iter(self._periods.values()))[0] < start:
            self._periods.popitem(last=False)
        return self._periods.get(key, (0, 0))[1]

    def give_back(self, key: Hashable) -> None:
        if key in self._periods:
            began, used = self._periods[key]
            self._periods[key] = began, used - 1
