"""Works out where a path leads on this machine. No other part of the chain looks at the disk."""

import os
from contextlib import suppress
from pathlib import Path

from ..effects.files import normal
from ..effects.paths import portable


class Disk:
    """Resolves paths from one folder, and returns them absolute, in the `portable` spelling."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(_native(folder))

    def apparent(self, path: str) -> str:
        """Return where the path seems to lead, with no link followed."""
        return portable(normal(_native(path), self._folder))

    def real(self, path: str) -> set[str]:
        """Return where it leads with links followed, both before and after `..` is resolved."""
        if path.startswith(("$", "`")):
            return {normal(path)}
        readings = (os.path.join(self._folder, _native(path)), normal(_native(path), self._folder))
        found = (os.path.realpath(one) if os.path.isabs(one) else one for one in readings)
        return {portable(one.replace(os.sep, "/")) for one in found}

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._folder, _native(path)))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(os.path.join(self._folder, _native(path)))

    def links_in(self, folder: str) -> list[str]:
        with suppress(OSError), os.scandir(_native(folder)) as entries:
            return [f"{folder}/{entry.name}" for entry in entries if entry.is_symlink()]
        return []

    def has_branch(self, folder: str, name: str) -> bool:
        """Say whether the repository round the folder plainly has this local branch."""
        start = Path(self._folder, _native(folder)).resolve()
        with suppress(OSError, StopIteration):
            git = next(up / ".git" for up in (start, *start.parents) if (up / ".git").exists())
            if ".." not in name and os.path.isfile(f"{git}/refs/heads/{name}"):
                return True
            return os.fsencode(f" refs/heads/{name}\n") in (git / "packed-refs").read_bytes()
        return False


def is_in_git_folder(path: str) -> bool:
    """Say whether a path lies in git's own files, whose folder may have any name."""
    folders = Path(path).parents if os.path.isabs(path) else ()
    return any(os.path.isfile(up / "HEAD") and os.path.isdir(up / "objects") for up in folders)


def is_within(path: str, folder: str) -> bool:
    rest = f"{path}/".removeprefix(folder.rstrip("/") + "/")
    return rest != f"{path}/" and not rest.startswith("../")


def _native(path: str) -> str:
    return os.path.expanduser(portable(path) if os.name == "nt" else path)
