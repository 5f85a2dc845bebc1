"""Photos under open licences that scikit-image ships, for published examples. `docs/data.md` credits them."""

from importlib.resources import files
from pathlib import Path

from captionlab.optional import require


def open_photos() -> list[Path]:
    require("Showing the sample photos", "skimage")
    names = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg"]
    return [Path(str(files("skimage.data") / name)) for name in names]
