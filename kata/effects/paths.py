"""Tells the paths that matter from the rest."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from . import file_rules as rules

_LONGEST_GLOB = 40
_EVERYTHING = r"\*\.\*|\.?(?:\[[^\]]*+\]|\?++)?\*++"


class PathSet:
    """A table of folders and names, compiled on first use."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = table

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        groups = []
        for folders, names in self._table.items():
            tails = ("" if name == "." else _regex("/" + name) for name in names.split())
            groups.append(f"(?:{'|'.join(map(_regex, folders.split(', ')))})(?:{'|'.join(tails)})")
        return re.compile("(?:" + "|".join(groups) + r")(?=/|\Z)", re.S | re.I)

    def __contains__(self, path: str) -> bool:
        return self._pattern.fullmatch(path) is not None

    def covers(self, path: str) -> bool:
        """Say whether it holds the path, or a folder that the path lies in."""
        return self._pattern.match(path) is not None


def _regex(glob: str) -> str:
    return re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^/]*").replace(r"\?", "[^/]")


SYSTEM, HOME = PathSet(rules.SYSTEM), PathSet(rules.HOME)
CREDENTIALS, CRITICAL = PathSet(rules.CREDENTIALS), PathSet(rules.CRITICAL)
KEPT, DISKS, SCRATCH = PathSet(rules.KEPT), PathSet(rules.DISKS), PathSet(rules.SCRATCH)
ACCOUNTS, CODE = PathSet(rules.ACCOUNTS), PathSet(rules.CODE)


def portable(path: str) -> str:
    """Return one spelling for paths that Windows takes as one: `C:/x`, `/c/x`, `/mnt/c/x.`."""
    drive = re.match(r"(?:/(?:cygdrive/|mnt/)?([A-Za-z])|([A-Za-z]):)(?=/|\Z)", path)
    root = f"{(drive[1] or drive[2]).upper()}:" if drive else ""
    # Windows drops a name's last dots and blanks, and reads `name::$DATA` as `name`.
    names = path[drive.end() if drive else 0 :].split("/")
    return root + "/".join(name.partition("::$")[0].rstrip(". ") or name for name in names)


def whole(path: str) -> str:
    """Return one name for what a path covers: any home is `~`, and `build/*` is `build`."""
    parts = portable(path.replace("$(git rev-parse --show-toplevel)", ".")).split("/")
    while parts and re.fullmatch(_EVERYTHING, parts[-1]):
        parts.pop()
    path = "/".join(parts) or ("/" if path.startswith("/") else ".")
    path = re.sub(r"\A(?:~[^/]*|/root|/home/[^/]+|(?:.:)?/(?i:Users)/[^/]+)(?=/|\Z)", "~", path)
    # Three levels up from anywhere, or two from home, is taken for the root.
    path = re.sub(r"\A(?:~(?:/\.\.){2,}|\.\.(?:/\.\.){2,})(?:/|\Z)", "/", path)
    if path.startswith("/etc/*"):
        return "/etc"
    if (
        path.count("/") == 1
        and path[0] == "/"
        and len(path) < _LONGEST_GLOB
        and re.search(r"[*?\[]", path)
    ):
        matches = (name for name in rules.SYSTEM[""].split() if fnmatchcase("/" + name, path))
        return "/" + next(matches, path[1:])
    return path


def is_credential(path: str) -> bool:
    return path in CREDENTIALS and path not in SCRATCH
