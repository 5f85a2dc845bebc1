"""Backbones whose makers release one weights file, and the optional extras that some of them need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import torch

from captionlab import hardware
from captionlab.data.datasets.downloads import Download
from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root
from captionlab.vision.child import Child
from captionlab.vision.extractor import Extractor

MODULES = {"tensorflow": ["tensorflow", "yolov4", "cv2"], "ultralytics": ["ultralytics"]}
"""What each extra installs."""


def weights_folder() -> Path:
    return cache_root() / "backbones"


@dataclass(frozen=True)
class Released(Extractor):
    """`weights` names a file under the address `origin`. One that is already in `weights_folder()` is used as it is."""

    sha256: str | None
    origin: ClassVar[str]
    extra: ClassVar[str | None] = None

    @property
    def download(self) -> Download:
        return Download(f"{self.origin}/{self.weights}", self.sha256, self.weights)

    def ensure(self) -> Path:
        """The weights file. Nothing is downloaded for a backbone whose extra is missing."""
        if self.extra and not all(map(find_spec, MODULES[self.extra])):
            raise CaptionlabError(
                f"{self.title} needs the optional extra {self.extra}. "
                f'In the checkout, run `pip install --editable ".[{self.extra}]"`.'
            )
        try:
            return self.download.ensure(weights_folder())
        except CaptionlabError as error:  # whose advice is about the data root
            raise CaptionlabError(
                f"Cannot get the weights of {self.title}: {self.download.url} {error.__cause__ or error}. "
                f"Run again, or put {self.weights} in {weights_folder()}."
            ) from error

    def in_child(self, build: Callable[..., Any], *options: object) -> Child:
        """The network that `build(weights file, *options)` makes, in a process of its own."""
        threads = str(torch.get_num_threads())
        environment = {
            "OMP_NUM_THREADS": threads,
            "KERAS_BACKEND": "tensorflow",
            "TF_NUM_INTRAOP_THREADS": threads,
            "TF_NUM_INTEROP_THREADS": "1",
            "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # or TensorFlow takes the whole card from PyTorch
            "YOLO_OFFLINE": "1",  # no analytics
            "YOLO_AUTOINSTALL": "False",
            "YOLO_CONFIG_DIR": str(weights_folder()),
            "YOLO_VERBOSE": "False",
            "ULTRALYTICS_SAFE_LOAD": "1",  # a checkpoint may name only Ultralytics' own classes
        }
        if hardware.device().type == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = "-1"
        return Child(self.title, partial(build, self.ensure(), *options), environment)
