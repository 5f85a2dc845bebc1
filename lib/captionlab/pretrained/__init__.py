"""The trained models that ship in the package: one folder each, with its card."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from captionlab.discovery import paper_names
from captionlab.errors import CaptionlabError, check_choice

if TYPE_CHECKING:
    from captionlab.inference import Pipeline

FOLDER = Path(__file__).parent
DEFAULT = "captionlab"
HUB_PREFIX = "hf:"
NAMES = sorted(name for name in (DEFAULT, *paper_names()) if (FOLDER / name / "model.json").is_file())


def load(name_or_dir: str | Path = DEFAULT) -> Pipeline | Any:
    """A shipped model by its name, or any model folder, as a `Pipeline`; or "hf:ORG/NAME", as a `HubCaptioner`.

    `load().caption([photo, ...])` gives captions.
    """
    if isinstance(name_or_dir, str) and name_or_dir.startswith(HUB_PREFIX):
        from captionlab.pretrained.hub_captioner import HubCaptioner

        return HubCaptioner(name_or_dir.removeprefix(HUB_PREFIX))
    folder = FOLDER / name_or_dir if name_or_dir in NAMES else Path(name_or_dir)
    if not folder.is_dir():
        check_choice("model (or folder)", str(name_or_dir), NAMES)
    if not (folder / "model.json").is_file():
        raise CaptionlabError(f"{folder} is not a model folder: it has no model.json.")

    from captionlab.inference import Pipeline

    return Pipeline.open(folder)
