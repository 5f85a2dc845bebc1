"""Run one of pycocoevalcap's jars as a child that cannot hang its caller or outlive it."""

import contextlib
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from captionlab.errors import CaptionlabError

# The jars read and write numbers and text by the machine's locale unless they are told otherwise.
_OPTIONS = ("-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8", "-XX:+UseSerialGC")
TIME_LIMIT_VARIABLE = "CAPTIONLAB_JAVA_TIMEOUT"
_SECONDS_TO_END = 20


class JavaError(CaptionlabError):
    """Why a Java metric has no score. The message holds no path, because records keep it."""


def find_java() -> str:
    """The environment's own Java, even if the environment is not activated; else the one on PATH."""
    for folder in (Path(sys.prefix, "bin"), Path(sys.prefix, "Library", "bin"), None):
        if java := shutil.which("java", path=folder):
            return str(Path(java).absolute())
    raise JavaError("Java was not found: install it, for example with `conda install openjdk=11`.")


def find_jar(folder: str, name: str) -> Path:
    """A jar that pycocoevalcap ships. None of that package's code is run."""
    package = find_spec("pycocoevalcap")
    for root in (package and package.submodule_search_locations) or ():
        if (jar := Path(root, folder, name)).is_file():
            return jar
    raise JavaError(f"{name} was not found: install it with `pip install pycocoevalcap`.")


def time_limit(default: float) -> float:
    """The seconds to wait for Java: the user's setting if there is one."""
    setting = os.environ.get(TIME_LIMIT_VARIABLE)
    if not setting:
        return default
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", setting) or float(setting) == 0:
        raise JavaError(f"{TIME_LIMIT_VARIABLE} must be a positive number of seconds.")
    return float(setting)


class JavaProcess:
    """A running Java. Threads serve its pipes, so that the caller only ever waits with a time limit."""

    def __init__(self, arguments: Sequence[str], folder: Path | None = None) -> None:
        command = [find_java(), *_OPTIONS, *arguments]
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise JavaError(f"Java could not be started: {error.strerror}.") from error
        self._owner = os.getpid()
        self._requests: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._complaints: deque[str | None] = deque(maxlen=200)
        # `stop` runs once: when it is called, when this object is dropped or when Python exits.
        self.stop = weakref.finalize(self, _stop, self._process, self._requests, self._owner)
        self._threads = [
            threading.Thread(target=_write, args=(self._process.stdin, self._requests), daemon=True),
            threading.Thread(target=_read, args=(self._process.stdout, self._answers.put), daemon=True),
            threading.Thread(target=_read, args=(self._process.stderr, self._complaints.append), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def is_usable(self) -> bool:
        """Whether it still runs and is ours: a forked worker must not share its parent's pipes."""
        return self._owner == os.getpid() and self._process.poll() is None

    def send(self, line: str) -> None:
        self._requests.put(line)

    def receive(self, seconds: float) -> str:
        """The next line of output."""
        try:
            line = self._answers.get(timeout=seconds)
        except queue.Empty:
            raise _silence(seconds) from None
        if line is None:
            raise self._death()
        return line

    def finish(self, seconds: float) -> None:
        """Wait for a successful exit."""
        try:
            if self._process.wait(seconds) != 0:
                raise self._death()
        except subprocess.TimeoutExpired:
            raise _silence(seconds) from None

    def standard_error(self) -> list[str]:
        """End the process, and give the last lines that it wrote there."""
        self.stop()
        self._threads[-1].join(_SECONDS_TO_END)
        return [line for line in list(self._complaints) if line and not line.startswith("Picked up")]

    def _death(self) -> JavaError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        lines = self.standard_error()
        telling = [line for line in lines if re.search("Error|Exception", line)] or lines[-1:]
        cause = f": {without_paths(telling[0])}" if telling else ""
        return JavaError(f"Java stopped with status {self._process.returncode}{cause}.")


def java_version(seconds: float) -> int | None:
    """The major version, if Java tells it. Java 8 calls itself 1.8."""
    process = JavaProcess(["-version"])
    try:
        process.finish(seconds)
    finally:
        lines = process.standard_error()
    version = re.search(r'version "(?:1\.)?(\d+)', "\n".join(lines))
    return int(version[1]) if version else None


def without_paths(message: str) -> str:
    """A message from Java, shortened and cut off where a path begins (a path may hold spaces)."""
    return re.split(r"\S*[/\\]", message, maxsplit=1)[0][:120].rstrip(" .:")


def _silence(seconds: float) -> JavaError:
    return JavaError(f"Java gave no answer in {seconds:g} s; {TIME_LIMIT_VARIABLE} sets this limit.")


def _write(stream: IO[bytes], requests: queue.SimpleQueue[str | None]) -> None:
    with contextlib.suppress(OSError), stream:  # a dead child is noticed by the reader
        while (line := requests.get()) is not None:
            stream.write(line.encode(errors="replace") + b"\n")
            stream.flush()


def _read(stream: IO[bytes], keep: Callable[[str | None], None]) -> None:
    with stream:
        for line in stream:
            keep(line.decode(errors="replace").strip())
    keep(None)


def _stop(process: subprocess.Popen[bytes], requests: queue.SimpleQueue[str | None], owner: int) -> None:
    if owner != os.getpid():
        return
    if sys.platform != "win32":  # `java` may be a script, so end its whole process group
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    requests.put(None)
