"""Match a caption file's images with the references' images, or with the photos in a folder."""

from collections.abc import Mapping
from pathlib import Path

from captionlab.data.custom.caption_files import CaptionFile
from captionlab.data.custom.names import Names, is_photo, name_parts
from captionlab.data.custom.splits import refuse
from captionlab.errors import CaptionlabError


def match_predictions(predictions: CaptionFile, references: CaptionFile) -> dict[str, str]:
    """One caption for each image, under the name that the references give it."""
    names = Names((alias, name) for name, image in references.images.items() for alias in (name, *image.aliases))
    matched = {}
    for name, caption in predictions.predictions().items():
        image, subject = predictions.images[name], f"{predictions.path}: image {name!r:.100}"
        is_plain = name in references.images and not image.aliases
        fitting = [name] if is_plain else _agreed(names, [name, *image.aliases])
        if fitting is None:
            raise CaptionlabError(
                f"{subject} is also named {image.aliases[0]!r:.100}, and in {references.path} those are not one image. "
                f"Name the column to go by with {predictions.wanted.flags[0]}."
            )
        if name in fitting:
            fitting = [name]
        if len(fitting) != 1:
            problem = f"fits {len(fitting)} images, such as {fitting[0]!r} and {fitting[1]!r}," if fitting else "is not"
            example = next(iter(references.images))
            raise CaptionlabError(
                f"{subject} {problem} in {references.path}, which names images like {example!r:.100}."
            )
        if fitting[0] in matched:
            raise CaptionlabError(f"{subject} has a caption under another name too.")
        matched[fitting[0]] = caption

    _check_left_out(matched, references)
    _check_not_copied(matched, predictions, references)
    usable = references.captions()
    return {name: caption for name, caption in matched.items() if name in usable}


def _check_left_out(matched: Mapping[str, str], references: CaptionFile) -> None:
    """References under A.JPG or ./a.jpg would be lost to the prediction for a.jpg."""
    if left_out := {name_parts(name.casefold()): name for name in references.images if name not in matched}:
        twins = [f"{name!r} and {twin!r}" for name in matched if (twin := left_out.get(name_parts(name.casefold())))]
        refuse(references.path, "names that may be one image", twins, "Spell them alike, or predict for both.")


def _check_not_copied(matched: Mapping[str, str], predictions: CaptionFile, references: CaptionFile) -> None:
    """A table of results may hold the people's captions beside the model's."""
    rivals = [column for column in predictions.other_sentences if column not in references.columns["captions"]]
    is_copy = all(caption in references.images[name].captions for name, caption in matched.items())
    if is_copy and rivals and not predictions.wanted.captions:
        raise CaptionlabError(
            f"{predictions.path}: its column {predictions.columns['captions'][0]!r} holds the references themselves. "
            f"Name the predictions' column, such as {rivals[0]!r}, with {predictions.wanted.flags[1]}."
        )


def _agreed(names: Names, spellings: list[str]) -> list[str] | None:
    """The images that fit all of one image's names, or None if the names contradict each other."""
    fits = {spelling: set(names.find(spelling)) for spelling in spellings}
    if not any(fits.values()):
        return []
    agreed = set.intersection(*filter(None, fits.values()))
    file_fits = [images for spelling, images in fits.items() if is_photo(spelling)]
    if file_fits and not any(file_fits):  # the id is known, but it must not belong to another file
        agreed -= names.with_files
    return sorted(agreed) or None


def match_photos(written: Mapping[str, str], folder: Path, source: Path, places: Mapping[str, str]) -> dict[str, str]:
    """Each image's path inside the folder. `written` gives the name to look for, and `places` where it stands."""
    from captionlab.data.images import find_photos

    if not folder.is_dir():
        raise CaptionlabError(f"{folder} is not a folder. Name the folder that holds the photos.")
    # If the folder is cats/ and some names are like cats/0.jpg, then dogs/0.jpg is not one of its photos.
    top = folder.resolve().name
    photos = [photo.relative_to(folder).as_posix() for photo in find_photos([folder])]
    is_named = any(name_parts(name)[-2:-1] == (top,) for name in written.values())
    prefix = f"{top}/" if is_named and not any("/" in photo for photo in photos) else ""
    names = Names((prefix + photo, photo) for photo in photos)
    files: dict[str, str] = {}
    claims: dict[tuple[str, str], tuple[str, str]] = {}
    missing, ambiguous = [], []
    for image, name in written.items():
        subject = f"{name!r:.100} ({places[image]})" if image in places else f"{name!r:.100}"
        fitting = names.find(name)
        if not fitting:
            missing.append(subject)
        elif len(fitting) > 1:
            ambiguous.append(f"{subject} is {fitting[0]!r} or {fitting[1]!r}")
        else:
            files[image] = fitting[0]
            # Two names may mean one photo, but not if they give it two folders, or are 7.jpg and 007.jpg.
            *folders, file = name_parts(name.casefold())
            for part, value in {"folder": "".join(folders[-1:]), "file": file if is_photo(file) else ""}.items():
                if value and (claim := claims.setdefault((fitting[0], part), (value, name)))[0] != value:
                    ambiguous.append(f"{claim[1]!r} and {subject} are both {fitting[0]!r}")
    refuse(source, f"photos missing from {folder}", missing, "Add them, or remove their captions.")
    refuse(source, "ambiguous names", ambiguous, "Give each photo's folder and suffix as they are on the disk.")
    return files
