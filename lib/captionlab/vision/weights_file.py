"""Backbones whose weights are one file at their makers' address, and the optional extras that some of them need.

Downloads and child processes are imported on first use, since captioning with any other backbone needs neither.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from captionlab import hardware
from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root
from captionlab.vision.extractor import Extractor

Network = Callable[[np.ndarray], np.ndarray]

MODULES = {"tensorflow": ["tensorflow", "yolov4", "cv2"], "ultralytics": ["ultralytics"]}
"""What each extra installs."""


def weights_folder() -> Path:
    return cache_root() / "backbones"


@dataclass(frozen=True)
class WeightsFileExtractor(Extractor):
    """`weights` names a file under the address `origin`. One that is already in `weights_folder()` is used as it is."""

    sha256: str | None
    origin: ClassVar[str]
    extra: ClassVar[str | None] = None

    def ensure(self) -> Path:
        """The weights file. Nothing is downloaded for a backbone whose extra is missing."""
        from captionlab.data.datasets.downloads import Download
        from captionlab.optional import require

        if self.extra:
            require(self.title, *MODULES[self.extra], extra=self.extra)
        download = Download(f"{self.origin}/{self.weights}", self.sha256, self.weights)
        try:
            return download.ensure(weights_folder())
        except CaptionlabError as error:  # whose advice is about the data root
            raise CaptionlabError(
                f"Cannot get the weights of {self.title}: {download.url} {error.__cause__ or error}. "
                f"Run again, or put {self.weights} in {weights_folder()}."
            ) from error

    def in_child(self, name: str, *options: object) -> Network:
        """The network that `child_networks.<name>(weights file, *options)` builds, in a process of its own."""
        from captionlab.vision import child_networks
        from captionlab.vision.child import Child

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
        return Child(self.title, partial(getattr(child_networks, name), self.ensure(), *options), environment)
