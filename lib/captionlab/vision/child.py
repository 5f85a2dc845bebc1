"""A function that lives in a process of its own, so that its libraries never meet ours.

The child reads pickled requests on its standard input and ends when that closes, so it cannot outlive its parent.
The pools built on `multiprocessing` would not do. A cluster's workers are daemons, which it forbids to have children,
and its children import the user's main script, and so PyTorch, again.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import Any

from captionlab.errors import CaptionlabError


class Child:
    """Calling it calls, in the child, the function that `build()` returns there. The first call starts the child."""

    def __init__(self, title: str, build: Callable[[], Callable[[Any], Any]], environment: dict[str, str]) -> None:
        self.title, self.build, self.environment = title, build, environment
        self.process: Any = None
        self._lock = threading.Lock()
        self._resources = ExitStack()
        weakref.finalize(self, self._resources.close)

    def __call__(self, request: Any) -> Any:
        with self._lock:
            try:
                if self.process is None:
                    self._start()
                return self._ask(request)
            except BaseException:  # after an interruption, the next call would get this one's answer
                self.close()
                raise

    def close(self) -> None:
        """End the child and free its memory. A later call starts another."""
        self._resources.close()
        self.process = None

    def _start(self) -> None:
        self._log = self._resources.enter_context(TemporaryFile())  # noqa: SIM115
        self._resources.enter_context(suppress(BrokenPipeError))  # from closing a pipe to a dead child
        self.process = self._resources.enter_context(
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=os.environ | self.environment,
            )
        )
        self._resources.callback(self.process.kill)
        self._ask(self.build)

    def _ask(self, request: Any) -> Any:
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            status = self.process.wait()
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CaptionlabError(
                f"The process of {self.title} died with status {status} (-9 often means too little memory). "
                f"Run the command again to go on. Its last output: {last or 'none'}"
            ) from None
        if isinstance(answer, Exception):
            raise CaptionlabError(f"{self.title} failed: {answer}")
        return answer


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the answers
    requests, function = os.fdopen(0, "rb"), None
    while requests.peek(1):
        try:
            request = pickle.load(requests)
            function, answer = (request(), None) if function is None else (function, function(request))
        except Exception as error:  # sent as text, since unpickling a library's error would import the library
            kind = "" if isinstance(error, CaptionlabError) else f"{type(error).__name__}: "
            answer = Exception(kind + " ".join(str(error).split()))
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
