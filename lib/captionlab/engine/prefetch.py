"""Read the next batch from the disk while the device works on this one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor


def prefetch[T](read: Callable[[list[int]], T], batches: Sequence[list[int]]) -> Iterator[T]:
    """`map(read, batches)`, one batch ahead.

    `read` runs in another thread. So it must draw no random number, and must leave its tensors on the CPU: Apple's
    GPU cannot be used from two threads.
    """
    with ThreadPoolExecutor(1) as thread:
        yield from thread.map(read, batches, buffersize=1)
