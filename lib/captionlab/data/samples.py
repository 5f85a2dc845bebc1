"""Photos under open licences that scikit-image ships, for published examples. `docs/data.md` credits them."""

from importlib.resources import files
from pathlib import Path

from captionlab.optional import require

OPEN_PHOTOS = {  # each file, and what it shows
    "astronaut.png": "an astronaut's portrait",
    "camera.png": "a man with a camera on a tripod",
    "chelsea.png": "a cat's face",
    "coffee.png": "a cup of coffee",
    "rocket.jpg": "a rocket on its pad",
}


def open_photos() -> list[Path]:
    require("Showing the sample photos", "skimage")
    return [Path(str(files("skimage.data") / name)) for name in OPEN_PHOTOS]
