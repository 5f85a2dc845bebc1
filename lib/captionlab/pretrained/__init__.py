"""The trained models that ship in the package: one folder each, with its card."""

from pathlib import Path
from typing import TYPE_CHECKING

from captionlab.discovery import paper_names
from captionlab.errors import CaptionlabError, check_choice

if TYPE_CHECKING:
    from captionlab.inference import Pipeline

FOLDER = Path(__file__).parent
DEFAULT = "captionlab"
NAMES = sorted(name for name in (DEFAULT, *paper_names()) if (FOLDER / name / "model.json").is_file())


def load(name_or_dir: str | Path = DEFAULT) -> Pipeline:
    """A shipped model by its name, or any model folder. `load().caption([photo, ...])` gives captions."""
    folder = FOLDER / name_or_dir if name_or_dir in NAMES else Path(name_or_dir)
    if not folder.is_dir():
        check_choice("model (or folder)", str(name_or_dir), NAMES)
    if not (folder / "model.json").is_file():
        raise CaptionlabError(f"{folder} is not a model folder: it has no model.json.")

    from captionlab.inference import Pipeline

    return Pipeline.open(folder)
