"""A folder of photos that stays where the user keeps it, and is reached from the data root."""

from pathlib import Path

from captionlab.errors import CaptionlabError


def link(path: Path, folder: Path) -> None:
    """Make `path` lead to `folder`."""
    try:
        path.symlink_to(folder, target_is_directory=True)
    except OSError:  # as on Windows without Developer Mode
        link_file(path).write_text(str(folder), encoding="utf-8")


def link_file(path: Path) -> Path:
    """The text file that stands in for a symbolic link at `path`."""
    return path.with_name(f"{path.name}.link")


def follow(path: Path) -> Path:
    """Where the contents of `path` are, or would be. A link to a folder that is gone is refused."""
    if link_file(path).is_file():
        folder = Path(link_file(path).read_text(encoding="utf-8"))
        if not folder.exists():
            raise _broken(link_file(path), folder)
        return folder
    if path.is_symlink() and not path.exists():
        raise _broken(path, path.readlink())
    return path


def _broken(link: Path, folder: Path) -> CaptionlabError:
    return CaptionlabError(f"{link} is a link to {folder}, which is gone. Bring that back, or delete the link.")
