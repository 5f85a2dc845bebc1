"""The scenes as a data set, with their pictures on disk."""

from hashlib import sha256
from pathlib import Path
from random import Random

from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.scenes import arabic, drawing, english, layout
from captionlab.errors import CaptionlabError, check_choice
from captionlab.paths import replacing

VARIANTS = {
    "factual": english.factual,
    "arabic": arabic.arabic,
    "romantic": english.romantic,
    "humorous": english.humorous,
}

# Of every 20 scenes, 3 validate and 3 test. A scene keeps its split however many are loaded.
HELD_OUT = {1: "val", 8: "val", 15: "val", 2: "test", 9: "test", 16: "test"}


def scene_captions(index: int, variant: str = "factual") -> tuple[Caption, ...]:
    """The captions of `scene(index)`."""
    check_choice("variant of the scenes", variant, VARIANTS)
    return VARIANTS[variant](layout.scene(index), Random(f"{variant} {index}"))


def load_scenes(folder: Path, photos: int, variant: str = "factual") -> Dataset:
    """Scenes 0 to `photos` - 1, split 70/15/15. Pictures that are not yet under `folder` are drawn."""
    if photos < 3:
        raise CaptionlabError(f"Three splits need at least 3 scenes, not {photos}. Ask for more.")
    folder = folder / _source_hash()
    splits: dict[str, list[Photo]] = {"train": [], "val": [], "test": []}
    for index in range(photos):
        photo = Photo(folder / f"scene_{index:05d}.png", scene_captions(index, variant))
        if not photo.path.exists():
            with replacing(photo.path) as temporary:
                drawing.draw(layout.scene(index)).save(temporary)
        splits[HELD_OUT.get(index % 20, "train")].append(photo)
    return Dataset(
        name="scenes" if variant == "factual" else f"scenes_{variant}",
        language="ar" if variant == "arabic" else "en",
        **{split: tuple(members) for split, members in splits.items()},
    )


def _source_hash() -> str:
    """Changes with the code that decides the pixels, so that an edit never meets old pictures."""
    source = b"".join(Path(str(module.__file__)).read_bytes() for module in (layout, drawing))
    return sha256(source).hexdigest()[:12]
