"""Read the next batch from the disk while the device works on this one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class ReadAhead[T]:
    """Gives what `read` gives. `read` runs in another thread, so it must draw no random number."""

    def __init__(self, read: Callable[[list[int]], T]) -> None:
        self.read, self.thread = read, ThreadPoolExecutor(1)
        self.started: dict[tuple[int, ...], Future[T]] = {}

    def expect(self, examples: list[int]) -> None:
        self.started[tuple(examples)] = self.thread.submit(self.read, examples)

    def __call__(self, examples: list[int]) -> T:
        started = self.started.pop(tuple(examples), None)
        return started.result() if started else self.read(examples)
