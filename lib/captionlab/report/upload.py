"""An upload button for files of any size.

`ipywidgets.FileUpload` sends a file as one message, and a Jupyter server drops the connection at 10 MB.
This one sends it in pieces, which the kernel appends to a temporary file.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anywidget import AnyWidget
from traitlets import Int


class Upload(AnyWidget):
    """Calls `on_start(name, size)` as a file begins to arrive, and `on_file(path)` once it is whole."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    max_bytes = Int(500 * 10**6).tag(sync=True)
    """Of a larger file, only the start is announced."""

    def __init__(self, on_start: Callable[[str, int], None], on_file: Callable[[Path], None]) -> None:
        super().__init__()
        self._on_start, self._on_file = on_start, on_file
        self._folder = TemporaryDirectory()  # holds the latest file, and goes with the widget
        self.file = Path(self._folder.name) / "upload"
        self.on_msg(self.receive)

    def receive(self, _widget: Any, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        if piece["offset"] == 0:
            self.file.unlink(missing_ok=True)
            self.file = self.file.with_name("upload" + Path(piece["name"]).suffix[:12])
            self._on_start(piece["name"], piece["size"])
        if piece["size"] > self.max_bytes:
            return
        with self.file.open("ab") as file:
            file.writelines(buffers)
        if self.file.stat().st_size == piece["size"]:
            self._on_file(self.file)
