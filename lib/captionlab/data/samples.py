"""Photos under open licences that scikit-image ships, for examples that may be published."""

from importlib.resources import files
from pathlib import Path

CREDITS = {
    "astronaut.png": "NASA, public domain",
    "camera.png": "Lav Varshney, CC0",
    "chelsea.png": "Stefan van der Walt, CC0",
    "coffee.png": "Rachel Michetti, CC0",
    "rocket.jpg": "SpaceX, public domain",
}


def open_photos() -> list[Path]:
    return [Path(str(files("skimage.data") / name)) for name in CREDITS]
