"""The networks of the optional extras. These functions run in a child process, and nowhere else."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np  # before TensorFlow, which would load the system's C++ library in place of conda's newer one
from PIL import Image

from captionlab.vision.darknet import read_weights, yolov4_configuration

Network = Callable[[np.ndarray], np.ndarray]


def xception(weights: Path) -> Network:
    """From [photos, height, width, 3] bytes to the last map, [photos, rows, columns, 2048]."""
    import keras

    network = keras.applications.Xception(include_top=False, weights=str(weights))
    return lambda pixels: network.predict_on_batch(pixels.astype(np.float32) / 127.5 - 1)


def yolov4(weights: Path, size: int, threshold: float, upsampling: str) -> Network:
    """From one photo's [height, width, 3] bytes to rows of left, top, right, bottom, label and score."""
    import keras
    from yolov4.tf import YOLOv4

    yolo = YOLOv4()
    with TemporaryDirectory() as folder:
        configuration = Path(folder) / "yolov4.cfg"
        configuration.write_text(yolov4_configuration(size))
        yolo.config.parse_cfg(configuration)
    yolo.make_model()
    for layer in yolo.model.layers:
        if isinstance(layer, keras.layers.UpSampling2D):
            layer.interpolation = upsampling

    # The package's own reader calls functions that Keras 3 and NumPy 2 removed.
    convolutions = [layer for layer in yolo.model.layers if layer.metalayer.type == "convolutional"]
    shapes = [[tuple(array.shape) for array in layer.weights] for layer in convolutions]
    for layer, arrays in zip(convolutions, read_weights(weights, shapes), strict=True):
        layer.set_weights(arrays)

    def find(photo: np.ndarray) -> np.ndarray:
        centre, extent, rest = np.hsplit(yolo.predict(photo, threshold), 3)
        return np.hstack([centre - extent / 2, centre + extent / 2, rest])

    return find


def yolo(weights: Path, size: int, threshold: float, slots: int, device: str) -> Network:
    """Like `yolov4`, for an Ultralytics detector."""
    import torch
    from ultralytics import YOLO

    network = YOLO(weights, task="detect")

    def find(photo: np.ndarray) -> np.ndarray:
        # A Pillow image is read as RGB, where an array would be read as BGR.
        [result] = network.predict(
            Image.fromarray(photo), imgsz=size, conf=threshold, max_det=slots, device=torch.device(device)
        )
        return torch.column_stack([result.boxes.xyxyn, result.boxes.cls, result.boxes.conf]).cpu().numpy()

    return find
