"""Where tasks run: in this process, or on the workers of the Dask scheduler that `CAPTIONLAB_SCHEDULER` names."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import cache
from typing import Any

from captionlab.errors import CaptionlabError
from captionlab.paths import roots

_ONE_AT_A_TIME = threading.Lock()  # PyTorch's random numbers are shared by a process's threads


class InProcess(Executor):
    """Does each task at once."""

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task(*arguments, **options))
        return future

    def map(self, fn: Callable[..., Any], *iterables: Iterable[Any], **_: Any) -> Iterator[Any]:
        return map(fn, *iterables, strict=False)


class Cluster(Executor):
    """Workers must see this machine's data and cache folders under the same paths."""

    def __init__(self, address: str) -> None:
        from captionlab.optional import require

        require("A scheduler", "distributed", extra="dask")
        from distributed import Client

        try:
            self.client = Client(address, timeout=15, set_as_default=False)
            self.workers = self.client.get_executor(pure=False)
        except OSError, ValueError:
            raise CaptionlabError(f"No Dask scheduler answers at {address}. Give it as tcp://HOST:PORT.") from None

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        from captionlab.hardware import precision

        # Features are kept under their precision, so a worker must compute in the one that this process looks for.
        environment = roots() | {"CAPTIONLAB_PRECISION": str(precision()).removeprefix("torch.")}
        return self.workers.submit(_on_worker, environment, task, arguments, options)

    def shutdown(self, wait: bool = True, **_: Any) -> None:
        self.workers.shutdown(wait)
        self.client.close()


def _on_worker(environment: dict[str, str], task: Callable[..., Any], arguments: Any, options: Any) -> Any:
    with _ONE_AT_A_TIME:
        os.environ.update(environment)
        os.environ["CAPTIONLAB_SCHEDULER"] = ""  # a task that waited for other tasks could wait for ever
        return task(*arguments, **options)


def executor() -> Executor:
    return _connect(os.environ.get("CAPTIONLAB_SCHEDULER", ""))


@cache
def _connect(address: str) -> Executor:
    return Cluster(address) if address else InProcess()
